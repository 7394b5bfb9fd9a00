# cmake -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build && mpirun -n 3 build/three_jobs
cmake_minimum_required(VERSION 3.25)
project(three_jobs LANGUAGES CXX)

find_package(halostep 0.1 REQUIRED)
add_executable(three_jobs three_jobs.cpp)
target_link_libraries(three_jobs PRIVATE halostep::halostep)
