/* Helpers for reporting failures and reading option structs. */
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
weir_status weir__pass_on(weir_error *error, const weir_error *cause, const char *label);

/* Copies a caller's option struct, which may be NULL or of an older size, over a zeroed current one. */
weir_status weir__read_options(void *to, size_t size, const void *from, const char *type, weir_error *error);
#define WEIR__READ_OPTIONS(type, to, from, error) weir__read_options(to, sizeof(type), from, #type, error)
