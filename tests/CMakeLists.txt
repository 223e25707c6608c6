find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# A folder is one test program, linked with `ARGN` alone so that it builds without the rest.
function(berth_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  berth_unity(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock_main rapidcheck)
  target_compile_definitions(${folder}_tests PRIVATE BERTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising GoogleTest's macros takes longer than the tests run.
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

berth_test(core berth_core)
berth_test(models berth_models)
berth_test(db berth_db)
target_sources(db_tests PRIVATE support/faulty_vfs.cpp)

berth_test(plugins berth_core)
berth_link_plugins(plugins_tests)
set(BERTH_SOURCE ${PROJECT_SOURCE_DIR})
set(BERTH_BUILD ${PROJECT_BINARY_DIR})
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/memory_spread ${PROJECT_BINARY_DIR}/examples/memory_spread)
add_dependencies(plugins_tests memory_spread)
target_compile_definitions(plugins_tests PRIVATE BERTH_EXAMPLE_PLUGIN="$<TARGET_FILE:memory_spread>"
                                                 BERTH_FAULTY_PLUGINS="${CMAKE_CURRENT_BINARY_DIR}")
foreach(fault duplicate_name no_plugin other_build)
  add_library(${fault} MODULE plugins/libraries/${fault}.cpp)
  target_include_directories(${fault} PRIVATE $<TARGET_PROPERTY:berth_core,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(${fault} PRIVATE -O0)
  add_dependencies(plugins_tests ${fault})
endforeach()
