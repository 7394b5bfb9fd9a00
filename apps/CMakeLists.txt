file(GLOB sources CONFIGURE_DEPENDS */*.cpp commands/*/*.cpp commands/*/*/*.cpp)
halostep_layer(apps ${sources} run_command.cpp)
target_link_libraries(halostep_apps
  PUBLIC halostep_io halostep_automaton halostep_corners halostep_field halostep_gradient
         halostep_obstacle halostep_option halostep_particles halostep_replicate halostep_solvation
         halostep_spgemm halostep_tissue halostep_tsp fmt::fmt
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json)
target_compile_options(halostep_apps PRIVATE ${HALOSTEP_COLD_FLAGS})

add_executable(halostep main.cpp)
target_link_libraries(halostep PRIVATE halostep_apps)

add_subdirectory(python)
