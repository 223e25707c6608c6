# What `cmake --install` and the Debian package carry.
include(GNUInstallDirs)
include(cmake/plugin_package.cmake)

install(TARGETS berth)
install(DIRECTORY etc examples integrations DESTINATION ${CMAKE_INSTALL_DATADIR}/berth
        REGEX "/(__pycache__|build|[^/]*\\.egg-info)$" EXCLUDE)
install(FILES packaging/berth.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME berth)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# The prefix is known only at install time, since --prefix may change it.
install(CODE "
  set(source [[${PROJECT_SOURCE_DIR}]])
  set(build [[${PROJECT_BINARY_DIR}]])
  set(version ${PROJECT_VERSION})
  set(bindir [[${CMAKE_INSTALL_BINDIR}]])
  set(datadir [[${CMAKE_INSTALL_DATADIR}]])
  set(docdir [[${CMAKE_INSTALL_DOCDIR}]])
  set(mandir [[${CMAKE_INSTALL_MANDIR}]])
  set(sysconfdir [[${CMAKE_INSTALL_SYSCONFDIR}]])")
install(SCRIPT cmake/install_by_prefix.cmake)

include(packaging/debian/package.cmake)
