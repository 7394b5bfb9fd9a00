# The Python package, which is put together in the build's folder python/, and halostep-plot.
file(GLOB_RECURSE python_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} halostep/*.py)
set(here ${CMAKE_CURRENT_BINARY_DIR})

# halostep-plot is one file: a line that names Python, and then a zip archive of the package without
# its native module, which pictures do not need.
set(interpreter "/usr/bin/env python3")
if(HALOSTEP_PYTHON)
  set(interpreter ${HALOSTEP_PYTHON})
endif()
file(GENERATE OUTPUT ${here}/first_line CONTENT "#!${interpreter}\n")
set(script ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/halostep-plot)
add_custom_command(OUTPUT ${script}
  COMMAND ${CMAKE_COMMAND} -E tar cf ${here}/sources.zip --format=zip __main__.py ${python_files}
  COMMAND ${CMAKE_COMMAND} -E cat ${here}/first_line ${here}/sources.zip > ${script}
  COMMAND chmod +x ${script}
  DEPENDS __main__.py ${python_files} ${here}/first_line
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
add_custom_target(halostep_plot ALL DEPENDS ${script})

if(NOT halostep_has_python_package)
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/halostep)
file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
Python_add_library(halostep_native MODULE WITH_SOABI ${sources})
target_link_libraries(halostep_native PRIVATE halostep_apps pybind11::headers OpenMP::OpenMP_CXX)
target_compile_options(halostep_native PRIVATE ${HALOSTEP_COLD_FLAGS})
# Only the module's entry is exported, so its CUDA runtime cannot meet that of CuPy or PyTorch.
target_link_options(halostep_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(halostep_native PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} CXX_VISIBILITY_PRESET hidden)

set(copies "")
foreach(file IN LISTS python_files ITEMS halostep/_core.pyi halostep/py.typed)
  add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/python/${file} DEPENDS ${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/python/${file}
    VERBATIM)
  list(APPEND copies ${PROJECT_BINARY_DIR}/python/${file})
endforeach()
add_custom_command(OUTPUT ${package}/__init__.pyi DEPENDS write_stub.py halostep_native ${copies}
  COMMAND Python::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stub.py ${package} VERBATIM)
add_custom_target(halostep_python ALL DEPENDS ${package}/__init__.pyi)
