# CPack's settings for the Debian package, which scripts/package builds.
set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
# The units must name /usr and /etc, not the staging folder.
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/documents.cmake)

# Whoever builds the package answers for it, and is found as Debian's own tools find them.
execute_process(COMMAND sh -c [[echo "${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-${EMAIL:-$(id -un)@$(uname -n)}}>"]]
                OUTPUT_VARIABLE builder OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT CPACK_PACKAGE_CONTACT OR CPACK_PACKAGE_CONTACT MATCHES "\\.invalid>$")
  set(CPACK_PACKAGE_CONTACT "${builder}")
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "interference-aware placement service for virtual machines")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "berth chooses the node where a virtual machine and its neighbours slow each
other down least, records the claim durably, and can say why. It also speaks
OpenStack's Placement API, and extends the Kubernetes scheduler.

This package has the server, the host agent and the headers for plugins.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, g++, libfmt-dev")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_LIST_DIR}/)
include(CPack)
