# Where the Python package goes: into a wheel under pip, and otherwise below the prefix.
if(NOT halostep_has_python_package)
  return()
endif()
set_target_properties(halostep_native PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set(HALOSTEP_PYTHON_FOLDER "" CACHE STRING
    "Where the Python package is installed, below the prefix (default: where Python looks)")

set(component "")
if(SKBUILD)
  set(component COMPONENT wheel)
  set(folder halostep)
  install(TARGETS halostep RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} ${component})
elseif(HALOSTEP_PYTHON_FOLDER)
  set(folder ${HALOSTEP_PYTHON_FOLDER}/halostep)
else()
  # Debian's Python has other folders below /usr and /usr/local, and "cmake --install --prefix" and
  # CPack choose the prefix only when they install.
  set(python python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
  install(CODE "set(python_folder lib/${python}/site-packages)")
  if(Python_SITEARCH MATCHES "dist-packages$")
    install(CODE "
      if(CMAKE_INSTALL_PREFIX MATCHES \"/usr/?$\")
        set(python_folder lib/python3/dist-packages)
      elseif(CMAKE_INSTALL_PREFIX MATCHES \"/usr/local/?$\")
        set(python_folder lib/${python}/dist-packages)
      endif()")
  endif()
  set(folder "\${python_folder}/halostep")
endif()

install(TARGETS halostep_native LIBRARY DESTINATION ${folder} ${component})
install(DIRECTORY apps/python/halostep/ DESTINATION ${folder} ${component} PATTERN __pycache__ EXCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/python/halostep/__init__.pyi DESTINATION ${folder} ${component})
