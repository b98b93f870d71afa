/* Rules of RFC 9110 and RFC 9112 that llhttp leaves to its caller, or that only some of its builds apply. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

/* Text that has no terminator. */
typedef struct {
    const char *at;
    size_t length;
} slice;

/* Inline, so that the length of a literal is a constant. */
static inline bool slice_equals_word(slice text, const char *lower_case) {
    return text.length == strlen(lower_case) && strncasecmp(text.at, lower_case, text.length) == 0;
}

slice slice_trim(slice text);

/* Takes the next element that is not empty from a list with commas. False at the end. */
bool http_next_element(slice *list, slice *element);

/* Checks more of a head, or of the framing around chunks: lines end with CRLF alone, and none is folded.
 * `previous` carries the last byte from one call to the next, and starts as 0. Returns the fault, or NULL. */
const char *http_check_lines(slice more, char *previous);

/* Whether the text starts with a token and a space, as a request line does. */
bool http_starts_with_method(slice text);

/* Whether it is the value of a Host field: a name or an address, and perhaps a port. It may be empty. */
bool http_is_host(slice text);

/* Finds where the path starts in a target of the origin form or the absolute form. False for any other. */
bool http_find_path(slice target, size_t *offset);
