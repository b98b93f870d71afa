/* Compares driver/modules.h with the toolkit, as a part of abi_test.c. */
WEIR__MODULES_CONSTANTS(SAME_CONSTANT)

#if __has_include(<nvJitLink.h>)
#include "bindings/cuda/jitlink.h"

#include <nvJitLink.h>

#define SAME_INPUT(name) SAME_VALUE(JITLINK_INPUT_##name, NVJITLINK_INPUT_##name)
SAME_INPUT(CUBIN)
SAME_INPUT(PTX)
SAME_INPUT(LTOIR)
SAME_INPUT(FATBIN)
SAME_INPUT(OBJECT)
SAME_INPUT(LIBRARY)

/* NOLINTBEGIN(bugprone-macro-parentheses): `parameters` is a parameter list. */
#define SAME_JITLINK(name, parameters) \
    static_assert(__builtin_types_compatible_p(unsigned(*) parameters, __typeof__(&nvJitLink##name)), #name);
/* NOLINTEND(bugprone-macro-parentheses) */
WEIR__JITLINK_FUNCTIONS(SAME_JITLINK)
#endif
