/* A reply, as pieces for one write. */
#pragma once

#include "compression.h"

#include <jansson.h>
#include <time.h>
#include <uv.h>

enum { REPLY_HEAD, REPLY_TEXT, REPLY_TENSORS }; /* the order of the pieces */

typedef enum { KEEP_OPEN, KEEP_OPEN_AND_SAY_SO, CLOSE_AFTER } connection_mode;

/* All that a head depends on. The texts are static. */
typedef struct {
    int status;
    connection_mode persistence;
    content_coding coding;
    const char *type, *allow;
    size_t length, json_length;
    time_t date;
} head_fields;

typedef struct {
    head_fields fields;
    uv_buf_t *pieces;
    size_t piece_count, piece_capacity;
    bytes text;
    head_fields formatted; /* what `head` says, so that a repeated one is not formatted again */
    char head[400];
    size_t head_length;
} http_reply;

bool http_reply_init(http_reply *self);
void http_reply_free(http_reply *self);

/* Each of these three starts a reply afresh. The text is borrowed until it is sent, and the value is stolen.
 * A text that failed, or a NULL value, makes it a 503. */
void http_reply_text(http_reply *self, int status, const char *type, const bytes *text);
void http_reply_json(http_reply *self, int status, json_t *value);
void http_reply_error(http_reply *self, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Borrows binary data to follow the text. Make room for all tensors first. */
bool http_reply_reserve(http_reply *self, size_t tensors);
void http_reply_add_tensor(http_reply *self, char *data, size_t length);

/* Replaces the text and the tensors with what it writes to `to`, which it borrows. False if that did not fit.
 */
bool http_reply_compress(http_reply *self, content_coding coding, bytes *to);

/* Puts the head in place. */
void http_reply_finish(http_reply *self, connection_mode persistence, bool head_only);
