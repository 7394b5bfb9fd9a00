halostep_layer(solvation
  solver.cpp
  detail/charge_sum.cpp
  detail/equations.cu
  detail/face_values.cpp
  detail/medium.cu
  detail/point_values.cpp
  detail/potential.cu
  detail/surface/arcs.cu
  detail/surface/ball_cells.cu
  detail/surface/surface.cpp
  detail/validation.cpp)
target_link_libraries(halostep_solvation PUBLIC halostep_field PRIVATE halostep_nbody halostep_obstacle)
