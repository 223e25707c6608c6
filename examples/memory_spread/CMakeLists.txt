# On its own: cmake -S . -B build -DBERTH_SOURCE=/path/to/berth -DBERTH_BUILD=/path/to/berth/build
cmake_minimum_required(VERSION 3.24)
project(memory_spread LANGUAGES CXX)

if(NOT BERTH_SOURCE OR NOT BERTH_BUILD)
  message(FATAL_ERROR "Set BERTH_SOURCE to berth's checkout and BERTH_BUILD to its build folder, as absolute paths.")
endif()
find_package(fmt REQUIRED)

# It links no part of berth: the program that loads it supplies those symbols.
add_library(memory_spread MODULE memory_spread.cpp)
target_include_directories(memory_spread PRIVATE ${BERTH_SOURCE} ${BERTH_BUILD}/generated)
target_link_libraries(memory_spread PRIVATE fmt::fmt)
target_compile_features(memory_spread PRIVATE cxx_std_20)
set_target_properties(memory_spread PROPERTIES PREFIX "")
