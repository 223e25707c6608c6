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
