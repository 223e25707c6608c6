# With berth installed: cmake -S . -B build && cmake --build build
cmake_minimum_required(VERSION 3.24)
project(memory_spread LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# berth's own tests build this as a subfolder, where the target is there already.
if(NOT TARGET berth::plugin)
  find_package(berth 0.1 REQUIRED)
endif()

add_library(memory_spread MODULE memory_spread.cpp)
target_link_libraries(memory_spread PRIVATE berth::plugin)
set_target_properties(memory_spread PROPERTIES PREFIX "")
