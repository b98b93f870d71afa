/* Parses one HTTP request where it lies, so that its body is never copied. */
#pragma once

#include <llhttp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HTTP_MAX_HEAD = 32 << 10 };

/* Offsets from the request's first byte, which may move while more arrives. */
typedef struct {
    size_t at, length;
} span;

typedef struct {
    llhttp_t parser;
    char *base;
    size_t parsed, max_body;
    span target, field, value, body;
    size_t json_length; /* Inference-Header-Content-Length, or SIZE_MAX */
    bool begun, has_head, complete;
    bool keep_alive, expects_continue, is_encoded;
    int error_status; /* an HTTP status, or 0; after it no more can be parsed */
    char why[128];
} http_request;

void http_request_reset(http_request *self, size_t max_body);

/* Goes on through the `length` bytes at `base`, and sets `complete` or `error_status` if it gets that far. A
 * complete request ends at `parsed`. Otherwise keep that many bytes, and put the next ones after them. */
void http_request_parse(http_request *self, char *base, size_t length);
