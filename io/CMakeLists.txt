halostep_layer(io
  dataset_reader.cpp
  grid_fields.cpp
  hdf5.cpp
  ini_file.cpp
  pending_file.cpp
  result_file.cpp
  text_file.cpp
  xdmf.cpp)
target_link_libraries(halostep_io PUBLIC halostep_comm hdf5::hdf5 hdf5::hdf5_hl)
