/* Parses one HTTP request where it lies, so that its body is never copied. */
#pragma once

#include "compression.h"

#include <llhttp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { HTTP_MAX_HEAD = 32 << 10 }; /* also the limit of the framing between two chunks, and of trailers */

/* Offsets from the request's first byte, which may move while more arrives. */
typedef struct {
    size_t at, length;
} span;

typedef struct {
    llhttp_t parser;
    char *base;
    size_t parsed, max_body;
    span target, path, body;
    size_t stated_length; /* Content-Length, or 0 */
    size_t json_length;   /* Inference-Header-Content-Length, or SIZE_MAX */
    bool begun, has_head, complete;
    bool keep_alive, expects_continue;
    content_coding body_coding, reply_coding;
    bool discards_body; /* once the caller sets this, the body is counted but not kept */
    int error_status;   /* an HTTP status, or 0; after it no more can be parsed */
    char why[128];

    /* The parser's own. */
    span field, value;
    size_t host_count, length_count, accepted_count;
    size_t coding_count, chunked_count; /* in Transfer-Encoding */
    bool has_transfer_encoding, ends_chunked;
    bool field_has_name, asks_to_close, asks_to_stay_open;
    size_t checked;       /* how far lines have been checked */
    size_t framing_bytes; /* since the head, or the last byte of the body */
    char last_checked;
} http_request;

void http_request_reset(http_request *self, size_t max_body);

/* Goes on through the `length` bytes at `base`, and sets `complete` or `error_status` if it gets that far. A
 * complete request ends at `parsed`. It also stops there when it sets `has_head`; call it again then, even
 * with no more bytes. Otherwise keep `parsed` bytes, and put the next ones after them. */
void http_request_parse(http_request *self, char *base, size_t length);
