pkg_check_modules(WEIR_ZLIB QUIET IMPORTED_TARGET zlib)
if(NOT WEIR_ZLIB_FOUND)
    message(STATUS "weir-serve is left out: it needs zlib, from zlib1g-dev")
    return()
endif()

# llhttp is the distribution's: a library where there is one, or else the C sources in node-llhttp.
pkg_search_module(WEIR_LLHTTP QUIET IMPORTED_TARGET libllhttp>=8 llhttp>=8)
if(WEIR_LLHTTP_FOUND)
    set(llhttp PkgConfig::WEIR_LLHTTP)
else()
    set(places share/llhttp share/include/llhttp share/nodejs/llhttp/src share/nodejs/llhttp/include)
    find_path(WEIR_LLHTTP_SOURCES llhttp.c PATHS /usr /usr/local PATH_SUFFIXES ${places}
        DOC "The folder with llhttp's llhttp.c, api.c and http.c")
    find_path(WEIR_LLHTTP_INCLUDE llhttp.h PATHS /usr /usr/local PATH_SUFFIXES ${places} llhttp
        DOC "The folder with llhttp.h")
    if(NOT WEIR_LLHTTP_SOURCES OR NOT WEIR_LLHTTP_INCLUDE)
        message(STATUS "weir-serve is left out: it needs llhttp, from libllhttp-dev or node-llhttp")
        return()
    endif()
    add_library(weir_llhttp STATIC
        ${WEIR_LLHTTP_SOURCES}/llhttp.c ${WEIR_LLHTTP_SOURCES}/api.c ${WEIR_LLHTTP_SOURCES}/http.c)
    target_include_directories(weir_llhttp SYSTEM PUBLIC ${WEIR_LLHTTP_INCLUDE})
    target_compile_options(weir_llhttp PRIVATE -w)
    # Version 8 accepts malformed requests without this. Later ones are always strict.
    target_compile_definitions(weir_llhttp PUBLIC LLHTTP_STRICT_MODE=1)
    set_target_properties(weir_llhttp PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    set(llhttp weir_llhttp)
endif()

add_executable(weir-serve
    announce.c bytes.c compression.c connection.c connection_state.c descriptors.c elements.c http_reply.c
    http_request.c http_syntax.c infer_reply.c infer_request.c inference.c json_text.c lifecycle.c listener.c log.c
    main.c maximums.c metadata.c metrics.c model.c model_path.c options.c padding.c reloader.c request_sizes.c routes.c
    runner.c service.c signature.c sources.c timeouts.c watchdog.c worker.c)
weir_own_target(weir-serve)
target_link_libraries(weir-serve PRIVATE
    weir-pipeline weir_internal PkgConfig::WEIR_JANSSON ${llhttp} PkgConfig::WEIR_ZLIB Threads::Threads m)

if(WEIR_BUILD_TESTS)
    add_test(NAME weir-serve COMMAND weir-serve --version)
endif()
