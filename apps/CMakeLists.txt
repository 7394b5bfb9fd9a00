halostep_layer(apps
  alarm.cpp
  automaton_command.cpp
  automaton_input.cpp
  automaton_rule.cpp
  cache_options.cpp
  checkpoints.cpp
  command_line.cpp
  corners_command.cpp
  corners_report.cpp
  dataset_path.cpp
  field_command.cpp
  field_input.cpp
  gradient_command.cpp
  grid_options.cpp
  info_command.cpp
  obstacle_command.cpp
  obstacle_report.cpp
  option_command.cpp
  output.cpp
  particles_command.cpp
  placement_advice.cpp
  progress.cpp
  replicate_command.cpp
  run_loop.cpp
  setting.cpp
  settings.cpp
  spgemm_command.cpp
  summary.cpp
  tissue_command.cpp
  tissue_model.cpp
  tsp_command.cpp
  tsp_options.cpp)
target_link_libraries(halostep_apps
  PUBLIC halostep_io halostep_automaton halostep_corners halostep_field halostep_gradient
         halostep_obstacle halostep_option halostep_particles halostep_replicate halostep_spgemm
         halostep_tissue halostep_tsp
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json)

add_executable(halostep main.cpp)
target_link_libraries(halostep PRIVATE halostep_apps)

add_subdirectory(plot)
