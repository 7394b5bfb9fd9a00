set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
find_package(fmt 9 REQUIRED)
find_package(hwy 1.0 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is serial; set HDF5_ROOT to a parallel one")
endif()

find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET PETSc>=3.18)
endif()
option(HALOSTEP_PETSC "Build the method petsc" ${PETSC_FOUND})
if(HALOSTEP_PETSC AND NOT PETSC_FOUND)
  message(FATAL_ERROR "HALOSTEP_PETSC is on, but pkg-config finds no PETSc 3.18 or later")
endif()

# Several Pythons are often installed: take the first that can run the plotting script.
function(halostep_can_plot result python)
  execute_process(COMMAND ${python} -c "import h5py, matplotlib"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(HALOSTEP_PYTHON python3 VALIDATOR halostep_can_plot
             DOC "A Python with h5py and matplotlib")
