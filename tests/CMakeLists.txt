# Links between ranks that can be slowed down, for the tests and the benchmarks.
add_library(halostep_delays OBJECT support/delays.cpp)
target_include_directories(halostep_delays PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(halostep_delays PUBLIC MPI::MPI_CXX)

# OpenCV is the oracle and the peer of the corners. Its own CMake files come only with all its parts.
find_path(OPENCV_HEADERS opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OPENCV_CORE opencv_core REQUIRED)
find_library(OPENCV_IMGPROC opencv_imgproc REQUIRED)
add_library(halostep_opencv INTERFACE)
target_include_directories(halostep_opencv SYSTEM INTERFACE ${OPENCV_HEADERS})
target_link_libraries(halostep_opencv INTERFACE ${OPENCV_IMGPROC} ${OPENCV_CORE})

if(HALOSTEP_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(NOT HALOSTEP_TESTS)
  return()
endif()

find_package(GTest CONFIG REQUIRED)
add_library(halostep_test_main STATIC support/main.cpp)
target_include_directories(halostep_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(halostep_test_main PUBLIC halostep_comm GTest::gmock)

# More ranks and threads than cores, and root in a container, are both usual for tests.
set(launcher_environment
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)

# Builds the program test_NAME, and runs it once for each count of RANKS.
function(halostep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "RANKS;LIBRARIES;SOURCES")
  add_executable(test_${name})
  halostep_sources(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE halostep_test_main OpenMP::OpenMP_CXX ${test_LIBRARIES})
  foreach(ranks IN LISTS test_RANKS)
    add_test(NAME ${name}.${ranks}
             COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_${name}>
                     --gtest_brief=1)
    set_tests_properties(${name}.${ranks} PROPERTIES
      TIMEOUT 300 PROCESSORS ${ranks} ENVIRONMENT "${launcher_environment}")
  endforeach()
endfunction()

halostep_test(core RANKS 1
  SOURCES core/boxes_test.cpp core/cublas_cuda.cpp core/formula_test.cpp core/loops_test.cu
          core/random_test.cpp core/warp_test.cu)
target_link_libraries(test_core PRIVATE $<TARGET_NAME_IF_EXISTS:CUDA::toolkit>)
halostep_test(comm RANKS 1 2 3 4 7 LIBRARIES halostep_delays
  SOURCES comm/chunk_store_test.cpp comm/communicator_test.cpp comm/decomposition_test.cpp
          comm/halo_test.cpp)
halostep_test(io RANKS 1 3 4 LIBRARIES halostep_io fmt::fmt
  SOURCES io/cities_test.cpp io/ini_file_test.cpp io/result_file_test.cpp io/tables_test.cpp)
halostep_test(obstacle RANKS 1 3 4 LIBRARIES halostep_obstacle halostep_delays hwy::hwy
  SOURCES solvers/obstacle/accuracy_test.cpp solvers/obstacle/asynchronous_test.cpp
          solvers/obstacle/multigrid_test.cpp solvers/obstacle/petsc_test.cpp
          solvers/obstacle/resume_test.cpp solvers/obstacle/stopping_test.cpp
          solvers/obstacle/sweep_test.cpp)
halostep_test(option RANKS 1 3 LIBRARIES halostep_option SOURCES solvers/option/prices_test.cpp)
halostep_test(field RANKS 1 3 LIBRARIES halostep_field hwy::hwy
  SOURCES solvers/field/direct_test.cpp solvers/field/fast_test.cpp)
halostep_test(particles RANKS 1 2 3 LIBRARIES halostep_particles
  SOURCES solvers/particles/motion_test.cpp)
halostep_test(tsp RANKS 1 3 LIBRARIES halostep_tsp
  SOURCES solvers/tsp/colonies_test.cpp solvers/tsp/parts_test.cpp solvers/tsp/tours_test.cpp)
halostep_test(cells RANKS 1 3 4
  LIBRARIES halostep_automaton halostep_field halostep_replicate halostep_tissue hwy::hwy
  SOURCES solvers/automaton/automaton_test.cpp solvers/replicate/replicate_test.cu
          solvers/tissue/tissue_test.cpp)
set_target_properties(test_cells PROPERTIES UNITY_BUILD OFF) # each file uses another namespace
target_link_libraries(test_cells PRIVATE $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
halostep_test(corners RANKS 1 2 3 5 LIBRARIES halostep_corners halostep_io halostep_opencv hwy::hwy
  SOURCES solvers/corners/detector_test.cpp solvers/corners/solver_test.cpp)
halostep_test(irregular RANKS 1 2 3 5 LIBRARIES halostep_gradient halostep_spgemm hwy::hwy
  SOURCES solvers/gradient/gradient_test.cpp solvers/spgemm/product_test.cpp)
if(HALOSTEP_PETSC)
  target_sources(test_irregular PRIVATE solvers/spgemm/petsc_test.cpp)
  target_link_libraries(test_irregular PRIVATE halostep_io halostep_obstacle PkgConfig::PETSC)
endif()

# The program as users run it.
add_library(full_disk MODULE support/full_disk.cpp)
file(GLOB scripts CONFIGURE_DEPENDS apps/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "program." name ${name})
  add_test(NAME ${name} COMMAND ${HALOSTEP_PYTHON} -B -m pytest -q -ra -p no:cacheprovider ${script})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "${launcher_environment};MPIEXEC=${MPIEXEC_EXECUTABLE};HALOSTEP_BUILD=${PROJECT_BINARY_DIR};FULL_DISK_LIBRARY=$<TARGET_FILE:full_disk>"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
