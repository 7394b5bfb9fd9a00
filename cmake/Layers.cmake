# The compiler settings of every target, and the rule that makes a folder a layer.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON) # the layers also make up the shared library
# Files compile in groups, since most of the time goes on the headers that they share.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

# Contraction is off so that a value rounds alike in every loop that computes it, and so on every
# rank count. Fused multiply-adds are written out where they are wanted.
set(host_flags -Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno -fno-semantic-interposition)
set(device_flags --extended-lambda --expt-relaxed-constexpr --fmad=false -lineinfo)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  list(APPEND host_flags -Wno-restrict) # g++ 12 warns of its own std::string
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_UNITY_BUILD)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>) # it takes the files for headers
endif()
if(HALOSTEP_WERROR)
  list(APPEND host_flags -Werror)
  list(APPEND device_flags --Werror=all-warnings)
endif()
string(JOIN "," forwarded_flags ${host_flags} ${OpenMP_CXX_FLAGS})
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:${host_flags};-Wpedantic;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${device_flags};-Xcompiler=${forwarded_flags}>")

# Adds sources to a target. Without CUDA, a *_cuda.* file is left out and any other *.cu is C++.
function(halostep_sources target)
  foreach(source IN LISTS ARGN)
    if(NOT HALOSTEP_CUDA AND source MATCHES "_cuda\\.(cu|cpp)$")
      continue()
    elseif(NOT HALOSTEP_CUDA AND source MATCHES "\\.cu$")
      set_source_files_properties(${source} PROPERTIES LANGUAGE CXX)
    endif()
    if(source MATCHES "(_cpu\\.cpp|\\.cu)$") # Highway has a *_cpu.cpp include itself
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
    target_sources(${target} PRIVATE ${source})
  endforeach()
endfunction()

# Makes the current folder the library halostep_NAME. Its include path holds only a link to that
# folder, so <halostep/FOLDER/...> is found only by the targets that link to it.
function(halostep_layer name)
  add_library(halostep_${name} STATIC)
  halostep_sources(halostep_${name} ${ARGN})
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(root ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(SET link ${root}/halostep/${folder})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${link} SYMBOLIC)
  target_include_directories(halostep_${name} PUBLIC ${root})
  target_compile_features(halostep_${name} INTERFACE cxx_std_20)
  target_link_libraries(halostep_${name} PRIVATE fmt::fmt OpenMP::OpenMP_CXX)
endfunction()
