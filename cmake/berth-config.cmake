# find_package(berth) gives the target berth::plugin.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
include("${CMAKE_CURRENT_LIST_DIR}/berth-targets.cmake")
