# The choices that make "./dev demo" quick to build, for this machine alone. They stay out of the
# cache, so they end when the folder is next configured, for an installation perhaps.
if(NOT DEFINED ENV{HALOSTEP_DEMO})
  return()
endif()

if("$ENV{HALOSTEP_DEMO}" STREQUAL "cpu")
  set(HALOSTEP_CUDA OFF)
elseif(NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES native)
endif()

# Of the x86 instruction sets, only this processor's best is compiled. Highway's scalar code stays,
# so the program still runs on any other processor.
file(STRINGS /proc/cpuinfo features REGEX "^flags" LIMIT_COUNT 1)
if(features MATCHES " avx512bw")
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX2)")
elseif(features MATCHES " avx2")
  add_compile_definitions("HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3)")
endif()

set(HALOSTEP_PYTHON_PACKAGE OFF)
set(HALOSTEP_COLD_FLAGS -O1)
# A layer compiled as one file is the least work, which is what counts on few cores.
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
