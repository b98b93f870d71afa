/* Reporting failures. An error keeps its first failure, and may be NULL unless a function says otherwise. */
#pragma once

#include <weir/error.h>

/* Yields `status` itself, which lets readers and static analysis see that the result is a failure. */
#define WEIR__FAIL(error, status, ...) (weir_fail(error, status, __VA_ARGS__), (status))
#define WEIR__INVALID(error, ...) WEIR__FAIL(error, WEIR_ERR_INVALID, __VA_ARGS__)

/* Declares an empty error without clearing its message, for hot paths. */
#define WEIR__LOCAL_ERROR(name) \
    weir_error name;            \
    (name).status = WEIR_OK

/* Copies `cause` into `error`, after "label: " if there is a label, and returns its status. */
weir_status weir__propagate(weir_error *error, const weir_error *cause, const char *label);

static inline weir_status weir__no_memory(weir_error *error) {
    return WEIR__FAIL(error, WEIR_ERR_NO_MEMORY, "out of host memory");
}
