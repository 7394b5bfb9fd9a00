find_package(benchmark REQUIRED)
add_executable(halostep-bench)
halostep_sources(halostep-bench
  ceilings.cpp
  harness.cpp
  obstacle_baselines_cuda.cu
  obstacle_ranks.cpp
  obstacle_sweeps.cpp)
target_link_libraries(halostep-bench PRIVATE
  halostep_obstacle halostep_delays benchmark::benchmark OpenMP::OpenMP_CXX hwy::hwy)
if(HALOSTEP_CUDA)
  target_link_libraries(halostep-bench PRIVATE CUDA::cublas)
endif()
