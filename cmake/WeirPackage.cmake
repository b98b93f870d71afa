# `cpack` makes one .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME weir)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs GPU work from a libuv loop")
set(CPACK_PACKAGE_DESCRIPTION "weir's libraries, headers, kernel generator and programs.")
set(CPACK_PACKAGE_CONTACT "The weir project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/package_permissions.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
# dpkg-shlibdeps adds what the binaries load. The driver is optional, and opened at run time.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "libuv1-dev (>= ${weir_min_libuv}), libjansson-dev (>= ${weir_min_jansson}), libc6-dev, pkg-config")
if(WEIR_ONNX)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libprotobuf-c-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "clang-19 | clang (>= 1:19)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake (>= 3.25)")
# This also has the package run ldconfig.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/[.]git/" "/[.]cache/" "^${PROJECT_SOURCE_DIR}/(build[^/]*|bundle)/")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
