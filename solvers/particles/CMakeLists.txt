halostep_layer(particles
  solver.cpp
  validation.cpp
  detail/initial_particles.cu
  detail/motion_monitor.cpp
  detail/mutual_forces.cpp
  detail/pair_sums_cpu.cpp
  detail/pair_sums_cuda.cu
  detail/particle_state.cu
  detail/step_batch_cuda.cu
  detail/trajectory_recorder.cpp
  detail/validate_problem.cpp)
target_link_libraries(halostep_particles PUBLIC halostep_comm PRIVATE hwy::hwy)
