#include "http_request.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

static int refuse(http_request *self, int status, const char *why) {
    self->error_status = status;
    snprintf(self->why, sizeof self->why, "%s", why);
    return -1;
}

static int refuse_size(http_request *self, int status, const char *part, size_t limit) {
    self->error_status = status;
    snprintf(self->why, sizeof self->why, "the request's %s is over the limit of %zu bytes", part, limit);
    return -1;
}

/* llhttp hands text over in as many pieces as it arrived in. Trailers are ignored. */
static int extend_span(http_request *self, span *text, const char *piece, size_t length) {
    if (self->has_head) return 0;
    size_t at = (size_t)(piece - self->base);
    if (at + length > HTTP_MAX_HEAD) return refuse_size(self, 431, "head", HTTP_MAX_HEAD);
    if (!text->length) text->at = at;
    text->length = at + length - text->at;
    return 0;
}

static int on_begin(llhttp_t *parser) {
    http_request *self = parser->data;
    self->begun = true;
    return 0;
}

static int on_target(llhttp_t *parser, const char *piece, size_t length) {
    http_request *self = parser->data;
    return extend_span(self, &self->target, piece, length);
}

static int on_field(llhttp_t *parser, const char *piece, size_t length) {
    http_request *self = parser->data;
    return extend_span(self, &self->field, piece, length);
}

static int on_value(llhttp_t *parser, const char *piece, size_t length) {
    http_request *self = parser->data;
    return extend_span(self, &self->value, piece, length);
}

static bool span_equals(const http_request *self, span text, const char *word) {
    return text.length == strlen(word) && strncasecmp(self->base + text.at, word, text.length) == 0;
}

static int read_json_length(http_request *self, span text) {
    bool valid = text.length && text.length < 19 && self->json_length == SIZE_MAX;
    self->json_length = 0;
    for (size_t i = 0; valid && i < text.length; i++) {
        char digit = self->base[text.at + i];
        valid = digit >= '0' && digit <= '9';
        self->json_length = self->json_length * 10 + (size_t)(digit - '0');
    }
    return valid ? 0 : refuse(self, 400, "Inference-Header-Content-Length must be one number");
}

static int on_header(llhttp_t *parser) {
    http_request *self = parser->data;
    span field = self->field, value = self->value;
    self->field = (span){0};
    self->value = (span){0};
    while (value.length && strchr(" \t", self->base[value.at + value.length - 1])) value.length--;

    if (span_equals(self, field, "inference-header-content-length")) return read_json_length(self, value);
    if (span_equals(self, field, "expect"))
        self->expects_continue = parser->http_minor && span_equals(self, value, "100-continue");
    if (span_equals(self, field, "content-encoding") && value.length && !span_equals(self, value, "identity"))
        self->is_encoded = true;
    if (span_equals(self, field, "transfer-encoding") && !span_equals(self, value, "chunked"))
        return refuse(self, 501, "the only Transfer-Encoding supported is chunked");
    return 0;
}

static int on_head(llhttp_t *parser) {
    http_request *self = parser->data;
    self->has_head = true;
    self->keep_alive = llhttp_should_keep_alive(parser) && parser->method != HTTP_CONNECT;
    if (parser->http_major != 1) return refuse(self, 505, "this server speaks HTTP/1.1");
    if (parser->content_length > self->max_body) return refuse_size(self, 413, "body", self->max_body);
    return 0;
}

/* A chunked body is made contiguous, by moving each chunk over the framing before it. */
static int on_body(llhttp_t *parser, const char *piece, size_t length) {
    http_request *self = parser->data;
    if (length > self->max_body - self->body.length) return refuse_size(self, 413, "body", self->max_body);
    if (!self->body.length) self->body.at = (size_t)(piece - self->base);
    char *end = self->base + self->body.at + self->body.length;
    if (end != piece) memmove(end, piece, length);
    self->body.length += length;
    return 0;
}

static int on_complete(llhttp_t *parser) {
    http_request *self = parser->data;
    self->complete = true;
    return HPE_PAUSED;
}

void http_request_reset(http_request *self, size_t max_body) {
    static const llhttp_settings_t settings = {.on_message_begin = on_begin,
                                               .on_url = on_target,
                                               .on_header_field = on_field,
                                               .on_header_value = on_value,
                                               .on_header_value_complete = on_header,
                                               .on_headers_complete = on_head,
                                               .on_body = on_body,
                                               .on_message_complete = on_complete};
    *self = (http_request){.max_body = max_body, .json_length = SIZE_MAX};
    llhttp_init(&self->parser, HTTP_REQUEST, &settings);
    self->parser.data = self;
}

void http_request_parse(http_request *self, char *base, size_t length) {
    self->base = base;
    llhttp_errno_t result = llhttp_execute(&self->parser, base + self->parsed, length - self->parsed);
    if (self->error_status) {
        self->complete = false;
    } else if (self->complete) {
        self->parsed = (size_t)(llhttp_get_error_pos(&self->parser) - base);
    } else if (result != HPE_OK) {
        self->error_status = 400;
        snprintf(self->why, sizeof self->why, "malformed HTTP: %s", llhttp_get_error_reason(&self->parser));
    } else if (!self->body.length && length > HTTP_MAX_HEAD + (self->has_head ? 1024 : 0)) {
        refuse_size(self, 431, "head", HTTP_MAX_HEAD);
    } else {
        /* The next read may overwrite the framing that follows the body so far. */
        self->parsed = self->body.length ? self->body.at + self->body.length : length;
    }
}
