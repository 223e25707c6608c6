find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# A folder is one test program, linked with `ARGN` alone so that it builds without the rest.
set(db_launcher /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/support/postgres.py)
function(berth_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  berth_unity(${folder}_tests)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock_main rapidcheck)
  target_compile_definitions(${folder}_tests PRIVATE BERTH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising GoogleTest's macros takes longer than the tests run.
  target_compile_options(${folder}_tests PRIVATE -O0)
  add_test(NAME ${folder} COMMAND ${${folder}_launcher} $<TARGET_FILE:${folder}_tests>)
endfunction()

berth_test(base berth_base)
berth_test(core berth_core)
berth_test(models berth_models)
berth_test(agent berth_agent)
berth_test(db berth_db)
target_sources(db_tests PRIVATE support/faulty_vfs.cpp)

berth_test(http berth_http)
target_sources(http_tests PRIVATE support/certificates.cpp)
berth_test(service berth_service berth_db)
target_sources(service_tests PRIVATE support/faulty_vfs.cpp)
berth_link_plugins(service_tests service)
if(BERTH_SANITIZE)
  # These would take three minutes, and run the same code as the planner's other property tests.
  set_tests_properties(service PROPERTIES ENVIRONMENT GTEST_FILTER=-NoPlan.*)
endif()

berth_test(plugins berth_core)
berth_link_plugins(plugins_tests)
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/memory_spread ${PROJECT_BINARY_DIR}/examples/memory_spread)
add_dependencies(plugins_tests memory_spread)
target_compile_definitions(plugins_tests PRIVATE BERTH_EXAMPLE_PLUGIN="$<TARGET_FILE:memory_spread>"
                                                 BERTH_FAULTY_PLUGINS="${CMAKE_CURRENT_BINARY_DIR}")
foreach(library duplicate_name no_plugin other_build site_rules)
  add_library(${library} MODULE plugins/libraries/${library}.cpp)
  target_include_directories(${library} PRIVATE $<TARGET_PROPERTY:berth_core,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_options(${library} PRIVATE -O0)
  add_dependencies(plugins_tests ${library})
endforeach()

# These drive the built program from outside, as users do. A file is one test; status 77 says that it was skipped.
function(berth_outside_tests folder)
  file(GLOB files CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/test_*.py)
  foreach(file ${files})
    get_filename_component(name ${file} NAME_WE)
    string(REPLACE test_ ${folder}. name ${name})
    add_test(NAME ${name} COMMAND /usr/bin/python3 -B ${file} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${name} PROPERTIES LABELS ${folder} SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT
                         "BERTH=$<TARGET_FILE:berth>;PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support")
  endforeach()
endfunction()

berth_outside_tests(e2e)
berth_outside_tests(kit)
berth_outside_tests(cloud)
berth_outside_tests(clone)
set_tests_properties(cloud.nova PROPERTIES TIMEOUT 2400)
# It is by far the longest, so the others run beside it.
set_tests_properties(kit.quality PROPERTIES COST 1000)

# scripts/fuzz builds these. They are named here so that scripts/lint finds them.
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/targets/*.cpp)
add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
berth_unity(fuzz_targets)
target_link_libraries(fuzz_targets PRIVATE berth_api)

add_executable(bench_plumbing EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/bench/plumbing.cpp)
target_link_libraries(bench_plumbing PRIVATE berth_base)
