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
  detail/logbook.cpp
  detail/multigrid/axis.cpp
  detail/multigrid/hierarchy.cpp
  detail/multigrid/iteration.cpp
  detail/multigrid/layout.cpp
  detail/multigrid/steps.cu
  detail/multigrid/steps_cpu.cpp
  detail/multigrid/tier.cpp
  detail/problem_data.cpp
  detail/stencil.cpp
  detail/sweeper.cpp
  detail/synchronous_iteration.cpp
  detail/validation.cpp)
target_link_libraries(halostep_obstacle PUBLIC halostep_comm PRIVATE hwy::hwy)
# Otherwise the compiler keeps a branch wherever the value not chosen might raise a flag.
set_source_files_properties(detail/multigrid/steps_cpu.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

if(HALOSTEP_PETSC)
  target_sources(halostep_obstacle PRIVATE
    detail/petsc/iteration.cpp detail/petsc/library.cpp detail/petsc/stage.cpp)
  target_link_libraries(halostep_obstacle PRIVATE PkgConfig::PETSC)
else()
  target_sources(halostep_obstacle PRIVATE detail/petsc/absent.cpp)
endif()
