halostep_layer(io
  csv_file.cpp
  csv_numbers.cpp
  dataset_reader.cpp
  hdf5_points.cpp
  field_writer.cpp
  hdf5.cpp
  ini_file.cpp
  input_table.cpp
  pending_file.cpp
  point_file.cpp
  pqr_file.cpp
  result_file.cpp
  text_file.cpp
  text_results.cpp
  vtk_links.cpp
  xdmf.cpp)
target_link_libraries(halostep_io PUBLIC halostep_comm hdf5::hdf5 hdf5::hdf5_hl)
