halostep_layer(gradient
  solver.cpp
  detail/hilbert_order.cpp
  detail/layout.cpp
  detail/slopes.cu
  detail/sweep.cpp
  detail/validation.cpp)
target_link_libraries(halostep_gradient PUBLIC halostep_comm PRIVATE hwy::hwy hwy::hwy_contrib)
