halostep_layer(spgemm
  solver.cpp
  detail/accumulator_cpu.cpp
  detail/cpu_multiplier.cpp
  detail/dealing.cpp
  detail/gpu_multiplier_cuda.cpp
  detail/gpu_panel_cuda.cpp
  detail/overlong_row.cpp
  detail/pieces_cuda.cu
  detail/planner.cpp
  detail/stored_matrix.cpp
  detail/validation.cpp)
target_link_libraries(halostep_spgemm PUBLIC halostep_comm PRIVATE hwy::hwy hwy::hwy_contrib)
