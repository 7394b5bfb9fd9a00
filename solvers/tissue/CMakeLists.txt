halostep_layer(tissue
  solver.cpp
  detail/cells.cu
  detail/gaussians.cpp
  detail/product_cpu.cpp
  detail/product_cuda.cu
  detail/program.cpp
  detail/signal_field.cu
  detail/validation.cpp)
target_link_libraries(halostep_tissue PUBLIC halostep_comm PRIVATE hwy::hwy)
