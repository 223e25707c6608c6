# Runs at install time: the files whose place or text depends on the prefix. install.cmake sets the variables.
cmake_policy(VERSION 3.24)

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}/" ABSOLUTE)
if(prefix STREQUAL "/usr" AND NOT IS_ABSOLUTE "${sysconfdir}")
  set(sysconfdir "/${sysconfdir}")
endif()
foreach(folder bindir datadir docdir mandir sysconfdir)
  cmake_path(ABSOLUTE_PATH ${folder} BASE_DIRECTORY "${prefix}")
endforeach()

macro(install_filled_in template destination)
  message(STATUS "Installing: $ENV{DESTDIR}${destination}")
  configure_file("${source}/packaging/${template}" "$ENV{DESTDIR}${destination}" @ONLY NO_SOURCE_PERMISSIONS)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${destination}")
endmacro()

install_filled_in(berth.1.in "${mandir}/man1/berth.1")
cmake_path(APPEND prefix lib/systemd/system OUTPUT_VARIABLE unitdir)
install_filled_in(berth.service.in "${unitdir}/berth.service")
install_filled_in(berth-agent.service.in "${unitdir}/berth-agent.service")

# These are the operator's from now on: an upgrade leaves them alone, and so does removal by the manifest.
foreach(name berth.conf agent.env)
  set(file "$ENV{DESTDIR}${sysconfdir}/berth/${name}")
  if(EXISTS "${file}")
    message(STATUS "Keeping: ${file}")
  else()
    message(STATUS "Installing: ${file}")
    configure_file("${source}/etc/${name}" "${file}" COPYONLY NO_SOURCE_PERMISSIONS)
  endif()
endforeach()

# The manual links to these folders as they lie in the checkout.
foreach(name etc examples integrations)
  file(RELATIVE_PATH target "${docdir}" "${datadir}/berth/${name}")
  file(CREATE_LINK "${target}" "$ENV{DESTDIR}${docdir}/${name}" SYMBOLIC)
  list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${docdir}/${name}")
endforeach()

# CMake writes it next, and could not write over the one that an install as root left.
file(REMOVE "${build}/install_manifest.txt")
