halostep_layer(particles
  solver.cpp
  detail/forces_cpu.cpp
  detail/forces_cuda.cu
  detail/mutual_forces.cpp
  detail/path_recorder.cpp
  detail/swarm.cu
  detail/validation.cpp)
target_link_libraries(halostep_particles PUBLIC halostep_comm PRIVATE hwy::hwy)
