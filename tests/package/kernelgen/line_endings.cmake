# A byte order mark and CRLF change nothing.
include(${CMAKE_CURRENT_LIST_DIR}/script.cmake)

file(READ "${CMAKE_CURRENT_LIST_DIR}/kernels/signatures.c" unix)
string(ASCII 239 187 191 mark)
string(REPLACE "\n" "\r\n" windows "${mark}${unix}")

foreach(style unix windows)
    file(WRITE "${WORK}/kernels.c" "${${style}}")
    succeeds(${generate} --output "${WORK}/${style}" "${WORK}/kernels.c")
endforeach()
foreach(file image.c cpu_0.c include/mod.h)
    succeeds(${CMAKE_COMMAND} -E compare_files "${WORK}/unix/${file}" "${WORK}/windows/${file}")
endforeach()
