# How weir's own targets are built. Nothing here reaches a project that uses weir.

# A parent project builds only what it links.
set(weir_on_demand ON)
if(PROJECT_IS_TOP_LEVEL OR WEIR_INSTALL)
    set(weir_on_demand OFF)
endif()

# Makes an undefined symbol an error in a shared object. Not with sanitizers, whose runtimes clang leaves for the
# program to bring, nor under a parent, which may have asked for them in other ways.
set(weir_no_undefined "")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    set(weir_no_undefined LINKER:-z,defs)
endif()

function(weir_own_target target)
    set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF UNITY_BUILD OFF)
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
    target_compile_options(${target} PRIVATE
        -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla
        $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
        $<$<COMPILE_LANG_AND_ID:C,GNU>:-Wjump-misses-init>
        -fno-fast-math) # a parent's -ffast-math would drop the checks for NaN
    if(WEIR_WERROR)
        target_compile_options(${target} PRIVATE -Werror)
    elseif(NOT weir_IS_TOP_LEVEL)
        # A parent may ask for warnings that weir is not written to avoid.
        target_compile_options(${target} PRIVATE -Wno-error)
        set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR OFF)
    endif()
endfunction()
