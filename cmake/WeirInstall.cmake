# What `cmake --install` gives. Installed files name each other by relative paths, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/weir)
set(staging ${PROJECT_BINARY_DIR}/package)

# The path from one install folder to another. Each is absolute, or relative to the prefix, which may be empty.
function(_weir_path_between result from to)
    cmake_path(ABSOLUTE_PATH from BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/" NORMALIZE)
    cmake_path(ABSOLUTE_PATH to BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/" NORMALIZE)
    cmake_path(RELATIVE_PATH to BASE_DIRECTORY "${from}")
    string(REGEX REPLACE "/$" "" path "${to}")
    set(${result} "${path}" PARENT_SCOPE)
endfunction()

# Headers

foreach(folder bindings/include bindings/device core/include async/include graph/include graph/pipeline/include)
    install(DIRECTORY ${folder}/weir TYPE INCLUDE FILES_MATCHING PATTERN *.h)
endforeach()

# A GPU build has no C library, so it cannot take its headers from a folder such as /usr/include. It gets its own copy.
set(device_folder ${CMAKE_INSTALL_DATADIR}/weir/device)
install(DIRECTORY bindings/device/weir DESTINATION ${device_folder} FILES_MATCHING PATTERN *.h)
_weir_path_between(device_from_programs ${CMAKE_INSTALL_BINDIR} ${device_folder})
set_property(SOURCE cmake/kernelgen/find.c TARGET_DIRECTORY weir-kernelgen
    PROPERTY COMPILE_DEFINITIONS INSTALLED_DEVICE_HEADERS="${device_from_programs}")

# Libraries and programs

install(TARGETS weir weir-core weir-pipeline EXPORT weirStatic INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS weir-shared weir-core-shared weir-pipeline-shared EXPORT weirShared
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS weir-kernelgen EXPORT weirKernelgen)
foreach(program weir-command weir-serve)
    if(TARGET ${program})
        install(TARGETS ${program})
    endif()
endforeach()

# The CMake package

foreach(export weirStatic weirShared weirKernelgen)
    install(EXPORT ${export} NAMESPACE weir:: DESTINATION ${package_folder})
endforeach()
configure_package_config_file(cmake/weirConfig.cmake.in ${staging}/weirConfig.cmake
    INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_INCLUDEDIR device_folder
    NO_SET_AND_CHECK_MACRO NO_CHECK_REQUIRED_COMPONENTS_MACRO)
write_basic_package_version_file(${staging}/weirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${staging}/weirConfig.cmake ${staging}/weirConfigVersion.cmake
    cmake/WeirDependencies.cmake cmake/WeirKernels.cmake DESTINATION ${package_folder})

# pkg-config

set(pkgconfig_folder ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
_weir_path_between(pc_prefix ${pkgconfig_folder} .)
foreach(kind BINDIR INCLUDEDIR LIBDIR)
    _weir_path_between(pc_${kind} . ${CMAKE_INSTALL_${kind}})
endforeach()

function(_weir_install_pc_file file library requires private_requires private_libs)
    configure_file(cmake/weir.pc.in ${staging}/${file}.pc @ONLY)
    install(FILES ${staging}/${file}.pc DESTINATION ${pkgconfig_folder})
endfunction()

# NAME.pc, and NAME-static.pc, because -lNAME finds the shared library first. ON is a library of weir's.
function(_weir_install_pc_files name description)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "ON;PUBLIC;PRIVATE;LIBS" "")
    set(static_base "")
    if(arg_ON)
        set(static_base ${arg_ON}-static)
    endif()
    string(JOIN ", " shared_requires ${arg_ON} ${arg_PUBLIC})
    string(JOIN ", " static_requires ${static_base} ${arg_PUBLIC} ${arg_PRIVATE})
    _weir_install_pc_file(${name} -l${name} "${shared_requires}" "${arg_PRIVATE}" "${arg_LIBS}")
    _weir_install_pc_file(${name}-static "-l:lib${name}.a ${arg_LIBS}" "${static_requires}" "" "")
endfunction()

_weir_install_pc_files(weir-core "Buffers, kernels and streams on a GPU, with no event loop" LIBS "-pthread -ldl")
_weir_install_pc_files(weir "Runs GPU work from a libuv loop"
    PUBLIC "libuv >= ${weir_min_libuv}" PRIVATE "jansson >= ${weir_min_jansson}" LIBS "-pthread -ldl")
set(pipeline_requires "jansson >= ${weir_min_jansson}")
if(WEIR_ONNX)
    string(APPEND pipeline_requires ", libprotobuf-c")
endif()
_weir_install_pc_files(weir-pipeline "Models, pipeline files and tensor files for weir"
    ON weir PRIVATE "${pipeline_requires}" LIBS -lm)
