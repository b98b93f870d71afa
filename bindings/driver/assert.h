/* Assertions state what only a bug in weir can make false. Bad input is an error, never an assertion.
 *
 * They are on with -DWEIR_ASSERTIONS=ON, as in the sanitizer builds. They do not follow NDEBUG, because a
 * user's debug build must not abort either. When off, a condition is compiled but not evaluated. */
#pragma once

#ifdef WEIR_ASSERTIONS
#undef NDEBUG
#include <assert.h>
#define WEIR__ASSERT(condition) assert(condition)
#else
#define WEIR__ASSERT(condition) ((void)(0 && (condition)))
#endif
