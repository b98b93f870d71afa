/* Failures that concern a file. Each message starts with the file's path. */
#pragma once

#include <weir/error.h>

/* weir_fail(), with the path in front. A long path loses its start, to leave room for the cause. */
weir_status weir__path_fail(const char *path, weir_error *error, weir_status status, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* The same for errno. `action` is what could not be done, such as "read it". */
weir_status weir__path_errno(const char *path, weir_error *error, const char *action);

weir_status weir__path_no_memory(const char *path, weir_error *error);
