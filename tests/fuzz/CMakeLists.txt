# A project of its own, since it needs clang and only the parsers. scripts/fuzz builds and runs it.
cmake_minimum_required(VERSION 3.24)
project(berth_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()
find_package(fmt REQUIRED)
find_package(ICU REQUIRED uc)
find_package(CURL REQUIRED)
find_package(date REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

get_filename_component(root ${PROJECT_SOURCE_DIR}/../.. ABSOLUTE)
file(GLOB targets RELATIVE ${root} CONFIGURE_DEPENDS targets/*.cpp)
add_executable(berth_fuzz)
set_target_properties(berth_fuzz PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# The files of one call compile as one unit.
function(fuzz_unit name)
  list(TRANSFORM ARGN PREPEND ${root}/)
  target_sources(berth_fuzz PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${name})
endfunction()

fuzz_unit(targets ${targets})
fuzz_unit(core base/csv.cpp base/csv_numbers.cpp base/csv_record.cpp base/dates.cpp base/ini.cpp base/secrecy.cpp
          base/encoding.cpp base/json.cpp base/json_writer.cpp base/csv_totals.cpp core/matrix.cpp
          base/clock.cpp base/workbook.cpp
          base/options.cpp core/standard_names.cpp base/symbol.cpp base/text.cpp base/uuid.cpp db/change_codec.cpp
          agent/host/host_probe.cpp agent/host/kernel_file.cpp agent/host/node_exporter.cpp)
fuzz_unit(service api/call.cpp service/kubernetes/quantity.cpp api/placement/filters.cpp api/placement/schema.cpp
          api/route.cpp http/url.cpp service/config/networks.cpp service/auth/policy_rule.cpp
          service/input/node_csv.cpp service/matrix/matrices.cpp service/input/names.cpp service/input/resource_table.cpp
          service/input/exports.cpp service/telemetry/wire.cpp)
fuzz_unit(models models/ml/boosted_trees.cpp models/iada/classifier.cpp models/iada/kmeans.cpp models/iada/svm.cpp
          models/iada/thresholds.cpp models/iada/trace_csv.cpp models/iada/training.cpp models/ml/model_file.cpp
          models/qoe/kind.cpp
          models/qoe/lstm.cpp models/qoe/member.cpp models/qoe/model.cpp models/qoe/scaling.cpp models/qoe/table.cpp
          models/qoe/timeline.cpp models/qoe/window.cpp models/nova/spec_match.cpp models/ts_dtw/dtw.cpp
          models/ts_dtw/pair_model.cpp models/ts_dtw/sketch.cpp service/ts_dtw/counter_table.cpp
          service/ts_dtw/slowdown_kind.cpp)

set(BERTH_BUILD_ID fuzz)
configure_file(${root}/core/build_id.h.in generated/core/build_id.h)
target_include_directories(berth_fuzz PRIVATE ${root} ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(berth_fuzz PRIVATE BERTH_SANITIZED _GLIBCXX_ASSERTIONS)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=null,alignment,vptr,pointer-overflow,object-size)
target_compile_options(berth_fuzz PRIVATE ${sanitizers} -fno-sanitize-recover=all -gline-tables-only
                                          -Wno-deprecated-declarations)
# These files also call trainers and the service, which no target reaches. Building those would take minutes.
target_link_options(berth_fuzz PRIVATE ${sanitizers} -fuse-ld=lld -Wl,-z,lazy,--unresolved-symbols=ignore-all)
target_link_libraries(berth_fuzz PRIVATE fmt::fmt Eigen3::Eigen ICU::uc CURL::libcurl csv date::date-tz zip pugixml)
