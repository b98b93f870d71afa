#include "http_reply.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool http_reply_reserve(http_reply *self, size_t tensors) {
    if (REPLY_TENSORS + tensors <= self->piece_capacity) return true;
    uv_buf_t *pieces = realloc(self->pieces, (REPLY_TENSORS + tensors) * sizeof *pieces);
    if (!pieces) return false;
    self->pieces = pieces;
    self->piece_capacity = REPLY_TENSORS + tensors;
    return true;
}

bool http_reply_init(http_reply *self) {
    /* Its own text is an error or a page, whose size no client decides. Health checks depend on it. */
    *self = (http_reply){.text.guaranteed = SIZE_MAX};
    return http_reply_reserve(self, 0);
}

void http_reply_free(http_reply *self) {
    free(self->pieces);
    bytes_trim(&self->text, 0);
}

static void start(http_reply *self, int status, const char *type, char *text, size_t length) {
    self->fields = (head_fields){.status = status, .type = type, .length = length};
    self->pieces[REPLY_TEXT] = (uv_buf_t){.base = text, .len = length};
    self->piece_count = REPLY_TENSORS;
}

void http_reply_text(http_reply *self, int status, const char *type, const bytes *text) {
    static char no_memory[] = "{\"error\":\"the server is out of memory for requests\"}";
    if (text->failed)
        start(self, 503, "application/json", no_memory, sizeof no_memory - 1);
    else
        start(self, status, type, text->data, text->length);
}

static int append_json(const char *text, size_t length, void *to) {
    bytes_append(to, text, length);
    return 0;
}

void http_reply_json(http_reply *self, int status, json_t *value) {
    bytes_clear(&self->text);
    if (json_dump_callback(value, append_json, &self->text, JSON_COMPACT)) self->text.failed = true;
    json_decref(value);
    http_reply_text(self, status, "application/json", &self->text);
}

void http_reply_error(http_reply *self, int status, const char *format, ...) {
    char message[640];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    json_t *text = json_string(message);
    if (!text) { /* it quotes something that is not UTF-8, or cuts a character short */
        for (char *at = message; *at; at++)
            if (*at & 0x80) *at = '?';
        text = json_string(message);
    }
    http_reply_json(self, status, json_pack("{so}", "error", text));
}

void http_reply_add_tensor(http_reply *self, char *data, size_t length) {
    self->fields.type = "application/octet-stream";
    self->fields.json_length = self->pieces[REPLY_TEXT].len;
    self->fields.length += length;
    if (length) self->pieces[self->piece_count++] = (uv_buf_t){.base = data, .len = length};
}

bool http_reply_compress(http_reply *self, content_coding coding, bytes *to) {
    compression_deflate(to, coding, self->pieces + REPLY_TEXT, self->piece_count - REPLY_TEXT);
    self->fields.coding = coding;
    self->fields.length = to->length;
    self->pieces[REPLY_TEXT] = (uv_buf_t){.base = to->data, .len = to->length};
    self->piece_count = REPLY_TENSORS;
    return !to->failed;
}

static const char *reason(int status) {
    switch (status) {
    case 200: return "OK";
    case 400: return "Bad Request";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 408: return "Request Timeout";
    case 413: return "Content Too Large";
    case 414: return "URI Too Long";
    case 415: return "Unsupported Media Type";
    case 431: return "Request Header Fields Too Large";
    case 501: return "Not Implemented";
    case 503: return "Service Unavailable";
    case 504: return "Gateway Timeout";
    case 505: return "HTTP Version Not Supported";
    default: return "Internal Server Error";
    }
}

/* The program sets no locale, so the names are English. */
static const char *date_text(time_t date) {
    static _Thread_local time_t formatted;
    static _Thread_local char text[32];
    struct tm parts;
    if (date != formatted && gmtime_r(&date, &parts))
        strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", &parts);
    formatted = date;
    return text;
}

static void format_head(http_reply *self) {
    static const char *const connection_headers[] = {"", "Connection: keep-alive\r\n",
                                                     "Connection: close\r\n"};
    static const char *const coding_headers[] = {"", "Content-Encoding: gzip\r\n",
                                                 "Content-Encoding: deflate\r\n"};
    const head_fields *fields = &self->fields;
    char extra[64] = "";
    if (fields->json_length)
        snprintf(extra, sizeof extra, "Inference-Header-Content-Length: %zu\r\n", fields->json_length);
    else if (fields->allow)
        snprintf(extra, sizeof extra, "Allow: %s\r\n", fields->allow);
    self->head_length = (size_t)snprintf(
        self->head, sizeof self->head,
        "HTTP/1.1 %d %s\r\nDate: %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s%s%s\r\n", fields->status,
        reason(fields->status), date_text(fields->date), fields->type, fields->length, extra,
        coding_headers[fields->coding], connection_headers[fields->persistence]);
    self->formatted = *fields;
}

static bool same_fields(const head_fields *a, const head_fields *b) {
    return a->status == b->status && a->persistence == b->persistence && a->type == b->type &&
           a->allow == b->allow && a->length == b->length && a->json_length == b->json_length &&
           a->date == b->date && a->coding == b->coding;
}

void http_reply_finish(http_reply *self, connection_mode persistence, bool head_only) {
    self->fields.persistence = persistence;
    self->fields.date = time(NULL); /* not a system call */
    if (!same_fields(&self->fields, &self->formatted)) format_head(self);
    self->pieces[REPLY_HEAD] = (uv_buf_t){.base = self->head, .len = self->head_length};
    if (head_only) self->piece_count = 1;
}
