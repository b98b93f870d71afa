# Ready PTX, signatures given for it, and what weir_add_kernels() says to arguments that do not go together.
include(${CMAKE_CURRENT_LIST_DIR}/script.cmake)

set(ready "${CMAKE_CURRENT_LIST_DIR}/kernels/ready.ptx")
file(READ "${ready}" ptx)

function(refused_signature signature expected)
    fails_with("${expected}" ${generate} --output "${WORK}/out" "${ready}" --signature "${signature}" ${ARGN})
endfunction()

refused_signature("absent()" "no kernel is called 'absent'; use one of these names: store_length, take_all, bare")
refused_signature("bare" "expected '(' at column 5")
refused_signature("bare() x" "expected the end")
refused_signature("bare()" "kernel 'bare' is given twice" --signature "bare()")
refused_signature("bare(u32 n)" "the PTX has no parameter left for 'n'")
refused_signature("store_length(out u64 x[])" "the PTX has more parameters than the signature")
refused_signature("store_length(out u64 x[], u32 n)" "parameter 'n': it has 4 bytes in the signature and 8 in the PTX")
refused_signature("store_length(out u64 x[], u64 x)" "expected a parameter name not used before")
refused_signature("store_length(out u64 x[n], u64 n)" "expected a number or an earlier integer parameter")
refused_signature("store_length(out u64 x[2 */ 2], u64 n)" "expected a number or an earlier integer parameter")
refused_signature("store_length(u64 x[], u64 n)" "expected in, out or inout before a buffer's type")
refused_signature("store_length(float x)" "expected a type such as u32 or f32 at column 14")
refused_signature("store_length(out u64 x[(1], u64 n)" "expected ')' at column 26")
refused_signature("store_length(out u64 x[9223372036854775808], u64 n)" "expected a number below 2^63")

# Options may follow the sources, and a value may look like an option.
succeeds(${CMAKE_COMMAND} -E env POSIXLY_CORRECT=1
    ${generate} "${ready}" --output "${WORK}/late" --nvcc --help -I . -DA=1 -D B)
if(NOT EXISTS "${WORK}/late/image.c")
    message(SEND_ERROR "The options after the source were not read")
endif()
fails_with("there is no option -;" ${generate} --output "${WORK}/out" -)
fails_with("there is no option -header;" ${generate} --output "${WORK}/out" "${ready}" -header)
fails_with("-I needs a value" ${generate} --output "${WORK}/out" "${ready}" -I)

function(refused_beside_ready contents expected)
    file(WRITE "${WORK}/other.ptx" "${contents}")
    fails_with("${expected}" ${generate} --output "${WORK}/out" "${ready}" "${WORK}/other.ptx")
endfunction()

refused_beside_ready("" "other.ptx: error: it has no .target line")
refused_beside_ready("${ptx}" "other.ptx: error: an earlier file is for sm_75 too")
refused_beside_ready(".target sm_90a .entry bare {}" "kernel 'store_length': the PTX of some targets lacks it")

string(ASCII 239 187 191 mark)
string(REPLACE "\n" "\r\n" windows "${mark}${ptx}")
file(WRITE "${WORK}/windows.ptx" "${windows}")
succeeds(${generate} --output "${WORK}/unix" "${ready}")
succeeds(${generate} --output "${WORK}/windows" "${WORK}/windows.ptx")
succeeds(${CMAKE_COMMAND} -E compare_files "${WORK}/unix/image.c" "${WORK}/windows/image.c")

# The checks come before anything that a script cannot do, so no project need be configured.
function(refused_call arguments expected)
    file(WRITE "${WORK}/call.cmake" "include([[${ROOT}/cmake/WeirKernels.cmake]])
        set(CMAKE_C_COMPILER_LOADED ON)
        set(WEIR_NVCC WEIR_NVCC-NOTFOUND)
        function(add_library)
        endfunction()
        weir_add_kernel_module(app NAME mod ${arguments})\n")
    fails_with("${expected}" ${CMAKE_COMMAND} -P "${WORK}/call.cmake")
endfunction()

refused_call("SOURCES a.cu" "the .cu files of mod need nvcc, but none was found. Install the CUDA toolkit")
refused_call("SOURCES a.c b.ptx" "the SOURCES of mod mix C and PTX")
refused_call("SOURCES a.c SIGNATURES [[k()]]" "SIGNATURES is for .cu and .ptx files")
refused_call("SOURCES a.ptx TARGETS sm_90" "PTX is embedded as it is")
refused_call("SOURCES a.c NO_DEFAULT_TARGETS" "NO_DEFAULT_TARGETS needs TARGETS")
