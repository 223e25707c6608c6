# CPack runs this on the staged files, to give the documents the form that Debian asks for.
set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
set(doc "${share}/doc/berth")

configure_file("${CMAKE_CURRENT_LIST_DIR}/copyright" "${doc}/copyright" COPYONLY NO_SOURCE_PERMISSIONS)
file(REMOVE "${doc}/LICENSE")
file(CREATE_LINK ../../common-licenses/Apache-2.0 "${doc}/LICENSE" SYMBOLIC)

# These libraries are compiled in, so no dependency brings their notices.
file(GLOB notices /usr/share/doc/libboost[0-9]*-dev/copyright /usr/share/doc/libcli11-dev/copyright
     /usr/share/doc/libeigen3-dev/copyright /usr/share/doc/libhowardhinnant-date-dev/copyright
     /usr/share/doc/nlohmann-json3-dev/copyright)
foreach(notice ${notices})
  string(REGEX MATCH "([^/]+)-dev/copyright$" library "${notice}")
  configure_file("${notice}" "${doc}/notices/${CMAKE_MATCH_1}" COPYONLY NO_SOURCE_PERMISSIONS)
endforeach()

string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE "${doc}/changelog" "berth (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
     "  * Built from the source, whose CHANGELOG.md has the changes.\n\n -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")
execute_process(COMMAND gzip -9n "${doc}/changelog" "${share}/man/man1/berth.1" COMMAND_ERROR_IS_FATAL ANY)
