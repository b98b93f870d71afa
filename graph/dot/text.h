/* Graphviz text that grows as it is written. Starts as {0}. */
#pragma once

#include <weir/base.h>

typedef struct {
    char *text;
    size_t length, capacity;
    bool failed; /* host memory ran out, and nothing more is added */
} weir__dot_text;

void weir__dot_print(weir__dot_text *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Adds the program's text inside an HTML-like label, so that none of it is markup. Long text is cut. */
void weir__dot_quote(weir__dot_text *out, const char *text);
