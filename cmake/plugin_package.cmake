# berth::plugin, which a plugin in a shared object is built with, and the package that gives it to other projects.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/berth)
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/berth)

# It links no part of berth: the program that loads the plugin supplies those symbols.
add_library(berth_plugin INTERFACE)
add_library(berth::plugin ALIAS berth_plugin)
set_target_properties(berth_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(berth_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                           $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/generated>
                           $<INSTALL_INTERFACE:${header_folder}>)
target_link_libraries(berth_plugin INTERFACE fmt::fmt)
target_compile_features(berth_plugin INTERFACE cxx_std_20)

# The build folder is a package too, for -Dberth_DIR.
configure_file(cmake/berth-config.cmake . COPYONLY)
write_basic_package_version_file(berth-config-version.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
export(TARGETS berth_plugin NAMESPACE berth:: FILE berth-targets.cmake)

install(TARGETS berth_plugin EXPORT berth-targets)
install(EXPORT berth-targets NAMESPACE berth:: DESTINATION ${package_folder})
install(FILES cmake/berth-config.cmake ${PROJECT_BINARY_DIR}/berth-config-version.cmake DESTINATION ${package_folder})
install(FILES ${base_headers} DESTINATION ${header_folder}/base)
install(FILES ${core_headers} ${PROJECT_BINARY_DIR}/generated/core/build_id.h DESTINATION ${header_folder}/core)
