cmake_minimum_required(VERSION 3.24)
project(berth VERSION 0.1.0 LANGUAGES CXX)

option(BERTH_TESTS "Build the tests" OFF)
set(BERTH_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_FLAGS_SANITIZE "-O0 -g1")

find_program(CCACHE ccache)
if(CCACHE)
  # Without these two it would cache nothing that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()
find_program(LLD ld.lld)
if(LLD)
  add_link_options(-fuse-ld=lld)
endif()
# Without this a loop that chooses between two floats does not vectorise. Nothing here reads the exception flags.
add_compile_options(-fno-trapping-math -fno-math-errno -ffp-contract=fast)
# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-subobject-linkage)  # It takes the files of a unity build for headers.
  add_compile_options(-Wno-psabi)  # A note on aligned arguments, about GCC 4.6.
  add_compile_options(--param=ggc-min-heapsize=524288)  # Fewer collections of the compiler's own garbage.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_compile_options(-Wno-deprecated-declarations)  # GCC 12's stable_sort calls a deprecated function.
  add_compile_definitions(BOOST_ASIO_HAS_CO_AWAIT BOOST_ASIO_HAS_STD_COROUTINE)  # Boost 1.74 does not know that it has.
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 misreads std::string concatenation (its bug 105329).
endif()
if(BERTH_SANITIZE)
  add_compile_options(-fsanitize=${BERTH_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # Checking every `this` costs more compile time than all the rest, and a null one crashes anyway.
  add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow)
  if(BERTH_SANITIZE STREQUAL thread AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    add_compile_options(-Wno-tsan)  # Asio has fences, which it cannot follow.
  endif()
  add_compile_definitions(BERTH_SANITIZED _GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${BERTH_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(prometheus-cpp REQUIRED)
find_package(CLI11 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(ICU REQUIRED uc)
find_package(CURL 7.84 REQUIRED)
find_package(date REQUIRED)
find_package(pugixml REQUIRED)
find_library(LIBZIP zip REQUIRED)
find_library(LIBCSV csv REQUIRED)
find_library(LIBSVM svm REQUIRED)
find_library(XGBOOST xgboost REQUIRED)
find_library(ZSTD zstd REQUIRED)

# A plugin from a shared object must have been compiled against these very headers.
file(GLOB core_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/core/*.h)
# Of base/, plugins get these alone.
set(base_names cause cow csv csv_cell encoding error json json_fields json_writer memo options persistent_map setting symbol text
               timestamp uuid)
list(TRANSFORM base_names REPLACE .+ ${PROJECT_SOURCE_DIR}/base/\\0.h OUTPUT_VARIABLE base_headers)
set(plugin_headers ${base_headers} ${core_headers})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plugin_headers})
set(digests "${BERTH_SANITIZE}")
foreach(header ${plugin_headers})
  file(SHA256 ${header} digest)
  string(APPEND digests ${digest})
endforeach()
string(SHA256 digest "${digests}")
string(SUBSTRING ${digest} 0 16 BERTH_BUILD_ID)
configure_file(core/build_id.h.in generated/core/build_id.h)

# Each subfolder compiles as one unit: most of a small file's time goes on library headers.
function(berth_unity target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(folder ${folder} NAME)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Clang's builds go without the precompiled header, so CI still finds a missing include.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
  add_library(common_headers OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
  target_include_directories(common_headers PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(common_headers PRIVATE fmt::fmt)
  target_precompile_headers(common_headers PRIVATE cmake/common_headers.h)
endif()

function(berth_part target kind sources)
  add_library(${target} ${kind} ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(${target} PUBLIC ${ARGN})
  if(TARGET common_headers)
    target_precompile_headers(${target} REUSE_FROM common_headers)
  endif()
  # Plugins are written alone, so each is a unit.
  if(sources AND NOT target MATCHES "filters|weighers")
    berth_unity(${target})
  endif()
endfunction()

# This code spends its time waiting for others, or runs seldom. Optimised lightly, it compiles in two thirds of the time.
set(light_folders cli agent "sim/(boost|iada|qoe|ts_dtw)" "connectors/(keystone|kubernetes|nova|placement)" api/openapi
                  "service/(answers|auth|cloud|config|executor|iada|kubernetes|plans|settings|ts_dtw)")
string(JOIN | light_pattern ${light_folders})

# A folder is a library of every source file in it, so a new plugin or route needs no edit here.
function(berth_library folder)
  file(GLOB_RECURSE sources RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(REMOVE_ITEM sources cli/allocator.cpp)
  set(light ${sources})
  list(FILTER light INCLUDE REGEX "^(${light_pattern})/")
  list(FILTER sources EXCLUDE REGEX "^(${light_pattern})/")
  berth_part(berth_${folder} STATIC "${sources}" ${ARGN})
  if(light)
    berth_part(berth_${folder}_light OBJECT "${light}" ${ARGN})
    # At this level GCC takes a moved variant for uninitialised.
    target_compile_options(berth_${folder}_light PRIVATE $<$<CONFIG:Release>:-Og>
                           $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
    target_sources(berth_${folder} PRIVATE $<TARGET_OBJECTS:berth_${folder}_light>)
  endif()
endfunction()

berth_library(base ${ZSTD} fmt::fmt Threads::Threads OpenSSL::Crypto spdlog::spdlog prometheus-cpp::core ICU::uc Boost::headers
              ${LIBCSV} date::date-tz ${LIBZIP} pugixml::pugixml)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  target_compile_options(berth_base PRIVATE -Wno-maybe-uninitialized)  # It misreads the date library's parser.
endif()
berth_library(core berth_base ${CMAKE_DL_LIBS})
berth_library(models berth_core Boost::headers Eigen3::Eigen ${LIBSVM} ${XGBOOST})
berth_library(filters berth_models)
berth_library(weighers berth_models)
berth_library(service berth_models yaml-cpp)
berth_library(sim berth_service)
berth_library(agent berth_models)
berth_library(http berth_base CURL::libcurl OpenSSL::SSL Boost::headers)
berth_library(api berth_service berth_http)
berth_library(connectors berth_service berth_http)

file(GLOB embedded RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS api/openapi/*.json api/dashboard/files/*
     etc/example/*.csv)
string(JOIN , embedded_list ${embedded})
add_custom_command(OUTPUT generated/embedded.cpp DEPENDS ${embedded} cmake/embed.cmake
                   COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=generated/embedded.cpp
                           -DFILES=${embedded_list} -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
target_sources(berth_api PRIVATE ${PROJECT_BINARY_DIR}/generated/embedded.cpp)
berth_library(db berth_core SQLite::SQLite3 PostgreSQL::PostgreSQL)

# Nothing refers to a plugin, a goal, a job or a route, and a shared object may refer to anything in base, core and
# models. So all of those are kept, and all of the further folders in `ARGN`.
function(berth_link_plugins target)
  target_link_libraries(${target} PRIVATE berth_filters berth_weighers)
  # As objects rather than whole archives: CMake may name an archive twice, which would define every symbol twice.
  foreach(folder base core models filters weighers ${ARGN})
    target_link_libraries(${target} PRIVATE $<TARGET_OBJECTS:berth_${folder}>)
  endforeach()
  # These come last, since the linker keeps the first copy of each template, which should be a fully optimised one.
  foreach(folder ${ARGN})
    target_link_libraries(${target} PRIVATE $<TARGET_OBJECTS:berth_${folder}_light>)
  endforeach()
  set_target_properties(${target} PROPERTIES ENABLE_EXPORTS ON)
endfunction()

berth_library(cli berth_agent berth_api berth_connectors berth_db berth_sim CLI11::CLI11)
# CLI11 is slow to compile, so it is kept apart from the files that change.
set_source_files_properties(cli/main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_executable(berth cli/allocator.cpp)
berth_link_plugins(berth service connectors api)
target_link_libraries(berth PRIVATE berth_cli)
# Most of a request's memory is freed by another thread than took it, at which glibc is slow. Sanitizers bring their own.
if(NOT BERTH_SANITIZE)
  find_library(JEMALLOC jemalloc REQUIRED)
  target_link_libraries(berth PRIVATE ${JEMALLOC})
endif()

include(cmake/install.cmake)

if(BERTH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
