halostep_layer(apps
  alarm.cpp
  checkpoints.cpp
  command_line.cpp
  field_command.cpp
  field_input.cpp
  grid_options.cpp
  info_command.cpp
  obstacle_command.cpp
  obstacle_report.cpp
  option_command.cpp
  output.cpp
  particles_command.cpp
  placement_advice.cpp
  progress.cpp
  run_loop.cpp
  settings.cpp
  summary.cpp
  tsp_command.cpp
  tsp_options.cpp)
target_link_libraries(halostep_apps
  PUBLIC halostep_io halostep_field halostep_obstacle halostep_option halostep_particles halostep_tsp
  PRIVATE Boost::program_options nlohmann_json::nlohmann_json)

add_executable(halostep main.cpp)
target_link_libraries(halostep PRIVATE halostep_apps)

set(plot_script ${CMAKE_CURRENT_SOURCE_DIR}/halostep_plot.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plot_script})
file(READ ${plot_script} plot_text)
if(HALOSTEP_PYTHON)
  string(REPLACE "#!/usr/bin/env python3" "#!${HALOSTEP_PYTHON}" plot_text "${plot_text}")
endif()
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/halostep-plot CONTENT "${plot_text}"
     FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
