/* A cursor over a line of text, for small recursive-descent parsers. White space between tokens is skipped.
 * A function that fails notes what it expected and returns false, and the caller words the message. */
#pragma once

#include <weir/base.h>

#include <ctype.h>

typedef struct {
    const char *text, *at;
    const char *expected; /* after a failure: what should have been at `at`, such as "')'" */
} weir__scanner;

static inline weir__scanner weir__scan(const char *text) {
    return (weir__scanner){.text = text, .at = text};
}

/* Counted in bytes, from 1. */
static inline size_t weir__scan_column(const weir__scanner *scanner) {
    return (size_t)(scanner->at - scanner->text) + 1;
}

/* Always returns false. `expected` must outlive the scanner. */
static inline bool weir__scan_fail(weir__scanner *scanner, const char *expected) {
    scanner->expected = expected;
    return false;
}

/* The next token's first character, or NUL at the end. */
static inline char weir__scan_peek(weir__scanner *scanner) {
    while (isspace((unsigned char)*scanner->at)) scanner->at++;
    return *scanner->at;
}

/* Consumes the character if it comes next. Not finding it is no failure. */
static inline bool weir__scan_accept(weir__scanner *scanner, char character) {
    if (weir__scan_peek(scanner) != character) return false;
    scanner->at++;
    return true;
}

/* The length of the C identifier that comes next, or 0. It is not consumed. As for gcc and clang, '$' and
 * bytes past ASCII count as letters. */
static inline size_t weir__scan_name_length(weir__scanner *scanner) {
    if (isdigit((unsigned char)weir__scan_peek(scanner))) return 0;
    const unsigned char *name = (const unsigned char *)scanner->at;
    size_t length = 0;
    while (isalnum(name[length]) || name[length] == '_' || name[length] == '$' || name[length] > 127)
        length++;
    return length;
}

/* Consumes decimal digits. With none, the value is 0. */
static inline bool weir__scan_number(weir__scanner *scanner, int64_t *value) {
    weir__scan_peek(scanner);
    for (*value = 0; isdigit((unsigned char)*scanner->at); scanner->at++) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *scanner->at - '0', value))
            return weir__scan_fail(scanner, "a number below 2^63");
    }
    return true;
}
