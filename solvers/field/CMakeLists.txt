halostep_layer(field
  solver.cpp
  detail/error_sample.cpp
  detail/evaluation.cu
  detail/frame.cpp
  detail/interactions.cpp
  detail/octree.cpp
  detail/order.cpp
  detail/plan.cpp
  detail/sources.cpp
  detail/sums_cpu.cpp
  detail/sums_cuda.cu
  detail/targets.cpp
  detail/transfers.cu
  detail/validation.cpp)
target_link_libraries(halostep_field PUBLIC halostep_comm PRIVATE hwy::hwy)
