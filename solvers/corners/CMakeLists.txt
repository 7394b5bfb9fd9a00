halostep_layer(corners
  detector.cpp
  solver.cpp
  detail/batch.cpp
  detail/response.cpp
  detail/response_cpu.cpp
  detail/response_cuda.cu
  detail/selection.cpp
  detail/selection_cpu.cpp
  detail/selection_cuda.cu
  detail/split_image.cpp
  detail/validation.cpp
  detail/workspace.cpp)
target_link_libraries(halostep_corners PUBLIC halostep_comm PRIVATE hwy::hwy hwy::hwy_contrib)
