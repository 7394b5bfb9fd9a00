# halostep-plot is one file: a line that names Python, and then a zip archive of these sources.
set(python "/usr/bin/env python3")
if(HALOSTEP_PYTHON)
  set(python ${HALOSTEP_PYTHON})
endif()
set(here ${CMAKE_CURRENT_BINARY_DIR})
file(GENERATE OUTPUT ${here}/first_line CONTENT "#!${python}\n")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.py)

set(script ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/halostep-plot)
add_custom_command(OUTPUT ${script}
  COMMAND ${CMAKE_COMMAND} -E tar cf ${here}/sources.zip --format=zip ${sources}
  COMMAND ${CMAKE_COMMAND} -E cat ${here}/first_line ${here}/sources.zip > ${script}
  COMMAND chmod +x ${script}
  DEPENDS ${sources} ${here}/first_line
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
add_custom_target(halostep_plot ALL DEPENDS ${script})
