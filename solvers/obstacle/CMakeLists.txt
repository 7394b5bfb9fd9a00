halostep_layer(obstacle
  solver.cpp
  detail/asynchronous_iteration.cpp
  detail/check_schedule.cpp
  detail/data_checks.cu
  detail/fields.cu
  detail/judge.cpp
  detail/kernels.cu
  detail/kernels_cpu.cpp
  detail/kernels_cuda.cu
  detail/level.cpp
  detail/problem_data.cpp
  detail/stencil.cpp
  detail/synchronous_iteration.cpp
  detail/validation.cpp)
target_link_libraries(halostep_obstacle PUBLIC halostep_comm PRIVATE hwy::hwy)
