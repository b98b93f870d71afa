# The libraries that weir links, for its own build and for its installed package. Their targets have WEIR_ in their
# names, so that they cannot clash with another project's.
set(weir_min_libuv 1.44)
set(weir_min_jansson 2.13)

# Takes REQUIRED or QUIET.
macro(weir_find_dependencies)
    pkg_check_modules(WEIR_LIBUV ${ARGN} IMPORTED_TARGET libuv>=${weir_min_libuv})
    pkg_check_modules(WEIR_JANSSON ${ARGN} IMPORTED_TARGET jansson>=${weir_min_jansson})
    pkg_check_modules(WEIR_PROTOBUF_C QUIET IMPORTED_TARGET libprotobuf-c) # only for the ONNX reader
endmacro()
