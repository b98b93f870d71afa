#include "graph/pipeline/tensor/path_error.h"

#include "core/base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SHOWN_PATH_BYTES = 200 };

weir_status weir__path_fail(const char *path, weir_error *error, weir_status status, const char *format,
                            ...) {
    char cause[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const char *tail = weir__text_tail(path, MAX_SHOWN_PATH_BYTES);
    return weir_fail(error, status, "%s%s: %s", tail == path ? "" : "...", tail, cause);
}

weir_status weir__path_errno(const char *path, weir_error *error, const char *action) {
    char text[128];
    weir_status status = errno == ENOMEM ? WEIR_ERR_NO_MEMORY : WEIR_ERR_INVALID;
    return weir__path_fail(path, error, status, "cannot %s: %s", action,
                           strerror_r(errno, text, sizeof text));
}

weir_status weir__path_no_memory(const char *path, weir_error *error) {
    return weir__path_fail(path, error, WEIR_ERR_NO_MEMORY, "out of host memory");
}
