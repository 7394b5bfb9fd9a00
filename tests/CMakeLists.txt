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
target_link_libraries(halostep_test_main PUBLIC halostep_comm halostep_solver_details GTest::gmock)

# More ranks and threads than cores, and root in a container, are both usual for tests.
set(launcher_environment
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 OMP_WAIT_POLICY=passive
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)

# Adds a command to ctest, which shows it as skipped if it prints that all its tests were.
function(halostep_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "TIMEOUT;PROCESSORS" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  # A job of Open MPI 4 that ends can remove the temporary folder in which another is starting.
  list(APPEND test_ENVIRONMENT OMPI_MCA_orte_tmpdir_base=${CMAKE_CURRENT_BINARY_DIR}/mpi/${name})
  set_tests_properties(${name} PROPERTIES
    TIMEOUT ${test_TIMEOUT} PROCESSORS ${test_PROCESSORS}
    SKIP_REGULAR_EXPRESSION "Every test was skipped"
    ENVIRONMENT "${launcher_environment};${test_ENVIRONMENT}"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endfunction()

function(halostep_add_gtest name program ranks filter)
  halostep_add_test(${name} TIMEOUT 300 PROCESSORS ${ranks}
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:${program}>
            --gtest_brief=1 --gtest_filter=${filter})
endfunction()

# Builds the program test_NAME, and runs it on each count N of RANKS as up to three ctest entries:
#   NAME.N              the tests that run everywhere
#   NAME.N.cuda         those that need a GPU, unless the program is CPU_ONLY
#   NAME.N.public_data  those that match the filter PUBLIC_DATA, and need HALOSTEP_TEST_DATA
# The tests that match a filter of SLOW would take minutes under a sanitizer. On CPUs they run on
# 3 ranks only, and they are left out unless HALOSTEP_SLOW_TESTS is on.
function(halostep_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test CPU_ONLY PUBLIC_DATA "RANKS;SLOW;LIBRARIES;SOURCES")
  set(excluded ${test_PUBLIC_DATA})
  if(NOT HALOSTEP_SLOW_TESTS)
    list(APPEND excluded ${test_SLOW})
  endif()
  list(JOIN excluded : excluded)
  add_executable(test_${name})
  halostep_sources(test_${name} ${test_SOURCES})
  target_link_libraries(test_${name} PRIVATE halostep_test_main OpenMP::OpenMP_CXX ${test_LIBRARIES})
  foreach(ranks IN LISTS test_RANKS)
    set(slow "")
    if(NOT ranks EQUAL 3)
      list(JOIN test_SLOW : slow)
    endif()
    halostep_add_gtest(${name}.${ranks} test_${name} ${ranks} "-*cuda*:${excluded}:${slow}")
    if(NOT test_CPU_ONLY)
      halostep_add_gtest(${name}.${ranks}.cuda test_${name} ${ranks} "*cuda*-${excluded}")
    endif()
    if(test_PUBLIC_DATA)
      halostep_add_gtest(${name}.${ranks}.public_data test_${name} ${ranks} ${test_PUBLIC_DATA})
    endif()
  endforeach()
endfunction()

halostep_test(core RANKS 1
  SOURCES core/boxes_test.cpp core/cublas_cuda.cpp core/formula_test.cpp core/loops_test.cu
          core/random_test.cpp core/warp_test.cu)
target_link_libraries(test_core PRIVATE $<TARGET_NAME_IF_EXISTS:CUDA::toolkit>)
halostep_test(comm RANKS 1 2 3 4 7 LIBRARIES halostep_delays
  SOURCES comm/chunk_store_test.cpp comm/communicator_test.cpp comm/cuda_support_test.cpp
          comm/decomposition_test.cpp comm/halo_test.cpp)
file(GLOB io_tests CONFIGURE_DEPENDS io/*_test.cpp)
halostep_test(io RANKS 1 3 4 CPU_ONLY LIBRARIES halostep_io fmt::fmt SOURCES ${io_tests})
halostep_test(obstacle RANKS 1 3 4 LIBRARIES halostep_obstacle halostep_delays hwy::hwy
  SLOW Accuracy.* Asynchronous.HundredsOfSteps* Asynchronous.ARankTwenty* ErrorEstimate.LiesBetween*
       ErrorEstimate.SweepsThatCannot* Multigrid.CyclesDoNotGrow* Petsc.GridSequencing*
       Domains.ABallHas* Domains.ThePores* Domains.ANearlyBalanced* Varying.TheHardCases*
       Varying.AStalledGeometric* Varying.TheEstimate* Varying.AWeakReaction* Varying.PetscFinds*
  SOURCES solvers/obstacle/accuracy_test.cpp solvers/obstacle/asynchronous_test.cpp
          solvers/obstacle/error_test.cpp solvers/obstacle/singular_test.cpp
          solvers/obstacle/multigrid_test.cpp solvers/obstacle/petsc_test.cpp
          solvers/obstacle/resume_test.cpp solvers/obstacle/stopping_test.cpp
          solvers/obstacle/sweep_test.cpp solvers/obstacle/domain_test.cpp
          solvers/obstacle/varying_test.cpp solvers/obstacle/device_view_test.cpp)
halostep_test(option RANKS 1 3 LIBRARIES halostep_option
  SLOW Prices.OneAssetIs* Prices.GeometricPuts* Prices.MaxCalls* Prices.ABasket*
       Prices.AStrongDrift* Prices.DatesThat* Payoffs.An* Payoffs.Minima* Payoffs.Spreads* Payoffs.Digitals*
       Sensitivities.SeveralAssets* Sensitivities.AnAmericanPut* Markets.An*
  SOURCES solvers/option/boundary_test.cpp solvers/option/greeks_test.cpp
          solvers/option/market_test.cpp solvers/option/payoffs_test.cpp
          solvers/option/prices_test.cpp solvers/option/step_test.cpp)
halostep_test(field RANKS 1 3 LIBRARIES halostep_field halostep_solvation hwy::hwy
  SLOW Fast.MeetsTheTolerance* Fast.FollowsASteepDecay* Fast.ReachesTenDigits*
  SOURCES solvers/field/direct_test.cpp solvers/field/fast_test.cpp
          solvers/field/periodic_test.cpp solvers/field/shares_test.cpp
          solvers/solvation/molecules_test.cpp solvers/solvation/spheres_test.cpp
          solvers/solvation/surface_test.cpp)
halostep_test(particles RANKS 1 2 3 LIBRARIES halostep_particles
  SLOW PairForces.LargeSystems* FastForces.APlummerSphere* FastForces.AreChosen*
  SOURCES solvers/particles/encounters_test.cpp solvers/particles/forces_test.cpp
          solvers/particles/input_test.cpp solvers/particles/orbits_test.cpp
          solvers/particles/relativity_test.cpp solvers/particles/stepping_test.cpp
          solvers/particles/uniform_fields_test.cpp solvers/particles/varying_fields_test.cpp
          solvers/particles/fast_test.cpp)
halostep_add_gtest(particles.7 test_particles 7 FastForces.MatchDirectSums*/cpu)
halostep_test(tsp RANKS 1 3 LIBRARIES halostep_tsp
  SLOW Colonies.TheBestTourReaches* Tours.SmallProblems*
  SOURCES solvers/tsp/bound_test.cpp solvers/tsp/breeding_test.cpp solvers/tsp/colonies_test.cpp
          solvers/tsp/parts_test.cpp solvers/tsp/roads_test.cpp solvers/tsp/tours_test.cpp)
halostep_test(cells RANKS 1 3 4
  LIBRARIES halostep_automaton halostep_field halostep_replicate halostep_tissue hwy::hwy
  SLOW Automaton.ABoxOfManyTiles* Replicate.IntervalsCover*
  SOURCES solvers/automaton/automaton_test.cpp solvers/replicate/replicate_test.cu
          solvers/tissue/tissue_test.cpp)
set_target_properties(test_cells PROPERTIES UNITY_BUILD OFF) # each file uses another namespace
target_link_libraries(test_cells PRIVATE $<TARGET_NAME_IF_EXISTS:CUDA::cudart_static>)
halostep_test(corners RANKS 1 2 3 5 LIBRARIES halostep_corners halostep_io halostep_opencv hwy::hwy
  PUBLIC_DATA Corners.PublicImages*
  SOURCES solvers/corners/detector_test.cpp solvers/corners/solver_test.cpp)
halostep_test(irregular RANKS 1 2 3 5 LIBRARIES halostep_gradient halostep_spgemm hwy::hwy
  PUBLIC_DATA AgainstPetsc.PublishedMatrices*
  SOURCES solvers/gradient/gradient_test.cpp solvers/spgemm/product_test.cpp)
if(HALOSTEP_PETSC)
  target_sources(test_irregular PRIVATE solvers/spgemm/petsc_test.cpp)
  target_link_libraries(test_irregular PRIVATE halostep_io halostep_obstacle PkgConfig::PETSC)
endif()

halostep_test(commands RANKS 1 3 CPU_ONLY LIBRARIES halostep_apps
  SOURCES apps/commands_test.cpp apps/identity_test.cpp)

# The other programs spend their time in reference solutions, which need the optimiser.
foreach(name IN ITEMS comm commands core corners io irregular particles tsp)
  target_compile_options(test_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${HALOSTEP_COLD_FLAGS}>)
endforeach()

# The program as users run it.
add_library(full_disk MODULE support/full_disk.cpp)
set(python_path ${PROJECT_SOURCE_DIR}/apps/python) # enough for pictures
if(halostep_has_python_package)
  set(python_path ${PROJECT_BINARY_DIR}/python)
endif()
function(halostep_add_pytest name timeout markers path)
  halostep_add_test(program.${name} TIMEOUT ${timeout} PROCESSORS 1
    COMMAND ${HALOSTEP_PYTHON} -B -m pytest -q -ra -p no:cacheprovider -m ${markers} ${path}
    ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE} HALOSTEP_BUILD=${PROJECT_BINARY_DIR}
                FULL_DISK_LIBRARY=$<TARGET_FILE:full_disk> PYTHONPATH=${python_path})
endfunction()
file(GLOB scripts CONFIGURE_DEPENDS apps/test_*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  string(REPLACE "test_" "" name ${name})
  if(halostep_has_python_package OR NOT name MATCHES "^python")
    halostep_add_pytest(${name} 600 "not cuda and not public_data" ${script})
  endif()
endforeach()
halostep_add_pytest(cuda 1800 "cuda and not public_data" ${CMAKE_CURRENT_SOURCE_DIR}/apps)
halostep_add_pytest(public_data 900 public_data ${CMAKE_CURRENT_SOURCE_DIR}/apps)
