file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
halostep_layer(io ${sources})
target_link_libraries(halostep_io PUBLIC halostep_comm hdf5::hdf5 hdf5::hdf5_hl
  PRIVATE Iconv::Iconv JPEG::JPEG nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB)
target_compile_options(halostep_io PRIVATE ${HALOSTEP_COLD_FLAGS})
