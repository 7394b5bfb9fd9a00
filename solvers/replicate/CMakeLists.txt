halostep_layer(replicate
  models.cu
  solver.cpp
  detail/runner.cpp
  detail/statistics.cpp)
target_link_libraries(halostep_replicate PUBLIC halostep_comm PRIVATE Boost::headers)
