#include "http_request.h"

#include "http_syntax.h"

#include <stdio.h>
#include <string.h>

/* These three return what makes llhttp stop. */

static int refuse(http_request *self, int status, const char *why) {
    self->error_status = status;
    snprintf(self->why, sizeof self->why, "%s", why);
    return -1;
}

static int refuse_malformed(http_request *self, const char *why) {
    self->error_status = 400;
    snprintf(self->why, sizeof self->why, "malformed HTTP: %s", why);
    return -1;
}

static int refuse_size(http_request *self, int status, const char *part, size_t limit) {
    self->error_status = status;
    snprintf(self->why, sizeof self->why, "the request's %s is over the limit of %zu bytes", part, limit);
    return -1;
}

static slice text_of(const http_request *self, span text) {
    return (slice){self->base + text.at, text.length};
}

/* Checks the bytes up to `end`, none of which belongs to the body. */
static int check_framing(http_request *self, size_t end) {
    size_t count = end - self->checked;
    bool follows_chunk = count && self->body.length && !self->framing_bytes;
    if (follows_chunk && self->base[self->checked] != '\r')
        return refuse_malformed(self, "a chunk is longer than its size");
    const char *fault = http_check_lines((slice){self->base + self->checked, count}, &self->last_checked);
    self->checked = end;
    self->framing_bytes += count;
    if (fault) return refuse_malformed(self, fault);
    if (self->framing_bytes <= HTTP_MAX_HEAD) return 0;
    if (self->has_head) return refuse_size(self, 431, "framing after a chunk", HTTP_MAX_HEAD);
    return refuse_size(self, 431, "head", HTTP_MAX_HEAD);
}

/* llhttp hands text over in as many pieces as it arrived in. Trailers are ignored. */
static int extend_span(http_request *self, span *text, const char *piece, size_t length) {
    if (self->has_head) return 0;
    size_t at = (size_t)(piece - self->base);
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
    extend_span(self, &self->target, piece, length);
    if (self->target.at + self->target.length > HTTP_MAX_HEAD)
        return refuse_size(self, 414, "target", HTTP_MAX_HEAD);
    return 0;
}

static int on_field(llhttp_t *parser, const char *piece, size_t length) {
    http_request *self = parser->data;
    if (memchr(piece, ' ', length)) return refuse_malformed(self, "a field's name has white space");
    if (length) self->field_has_name = true;
    return extend_span(self, &self->field, piece, length);
}

static int on_value(llhttp_t *parser, const char *piece, size_t length) {
    http_request *self = parser->data;
    return extend_span(self, &self->value, piece, length);
}

static bool is_number(slice text) {
    for (size_t i = 0; i < text.length; i++)
        if (text.at[i] < '0' || text.at[i] > '9') return false;
    return text.length > 0;
}

static int read_json_length(http_request *self, slice value) {
    if (self->json_length != SIZE_MAX || !is_number(value) || value.length > 18)
        return refuse(self, 400, "Inference-Header-Content-Length must be one number");
    self->json_length = 0;
    for (size_t i = 0; i < value.length; i++)
        self->json_length = self->json_length * 10 + (size_t)(value.at[i] - '0');
    return 0;
}

static void read_codings(http_request *self, slice list) {
    self->has_transfer_encoding = true;
    for (slice coding; http_next_element(&list, &coding);) {
        self->ends_chunked = slice_equals_word(coding, "chunked");
        self->chunked_count += self->ends_chunked;
        self->coding_count++;
    }
}

static content_coding coding_named(slice name) {
    if (slice_equals_word(name, "gzip") || slice_equals_word(name, "x-gzip")) return CODING_GZIP;
    return slice_equals_word(name, "deflate") ? CODING_DEFLATE : CODING_UNKNOWN;
}

static void read_body_codings(http_request *self, slice list) {
    for (slice name; http_next_element(&list, &name);)
        if (!slice_equals_word(name, "identity"))
            self->body_coding = self->body_coding ? CODING_UNKNOWN : coding_named(name);
}

/* Tensors shrink little, and slowly. HTTP libraries list several codings by default, while a client that was
 * told to ask for one names only that. */
static void read_accepted_codings(http_request *self, slice list) {
    for (slice name; http_next_element(&list, &name);) {
        self->accepted_count++;
        bool is_chosen = self->accepted_count == 1 && coding_named(name) != CODING_UNKNOWN;
        self->reply_coding = is_chosen ? coding_named(name) : CODING_NONE;
    }
}

static void read_expectations(http_request *self, slice list) {
    for (slice expectation; http_next_element(&list, &expectation);)
        if (self->parser.http_minor && slice_equals_word(expectation, "100-continue"))
            self->expects_continue = true;
}

/* llhttp would also obey Proxy-Connection, and misses a "close" before a tab. */
static void read_connection_options(http_request *self, slice list) {
    for (slice option; http_next_element(&list, &option);) {
        if (slice_equals_word(option, "close")) self->asks_to_close = true;
        if (slice_equals_word(option, "keep-alive")) self->asks_to_stay_open = true;
    }
}

static int on_header(llhttp_t *parser) {
    http_request *self = parser->data;
    if (!self->field_has_name) return refuse_malformed(self, "a field has no name");
    self->field_has_name = false;
    if (self->has_head) return 0;
    slice name = text_of(self, self->field), value = slice_trim(text_of(self, self->value));
    self->field = (span){0};
    self->value = (span){0};

    if (slice_equals_word(name, "host")) {
        self->host_count++;
        if (!http_is_host(value)) return refuse_malformed(self, "Host must be a name or an address");
    } else if (slice_equals_word(name, "content-length")) {
        self->length_count++;
        if (self->length_count > 1 || !is_number(value))
            return refuse_malformed(self, "Content-Length must be one number");
    } else if (slice_equals_word(name, "inference-header-content-length")) {
        return read_json_length(self, value);
    } else if (slice_equals_word(name, "transfer-encoding")) {
        read_codings(self, value);
    } else if (slice_equals_word(name, "connection")) {
        read_connection_options(self, value);
    } else if (slice_equals_word(name, "expect")) {
        read_expectations(self, value);
    } else if (slice_equals_word(name, "content-encoding")) {
        read_body_codings(self, value);
    } else if (slice_equals_word(name, "accept-encoding")) {
        read_accepted_codings(self, value);
    }
    return 0;
}

/* A pause is the only way to learn where the head ends. */
static int on_head(llhttp_t *parser) {
    (void)parser;
    return HPE_PAUSED;
}

/* llhttp also takes RTSP, and any number of spaces. */
static int check_request_line(http_request *self, size_t head_length) {
    static const char protocol[] = " HTTP/";
    const llhttp_t *parser = &self->parser;
    size_t target_end = self->target.at + self->target.length;
    if (self->base[self->target.at - 2] == ' ' || head_length - target_end < strlen(protocol) ||
        memcmp(self->base + target_end, protocol, strlen(protocol)) != 0)
        return refuse_malformed(self, "the first line must be a method, a target and a version of HTTP");
    if (parser->http_major != 1) return refuse(self, 505, "this server speaks HTTP/1.1");

    slice target = text_of(self, self->target);
    size_t offset = 0;
    bool has_no_path =
        parser->method == HTTP_CONNECT || (parser->method == HTTP_OPTIONS && slice_equals_word(target, "*"));
    if (!has_no_path && !http_find_path(target, &offset))
        return refuse_malformed(self,
                                "the target must be a path or an http URL, in ASCII and with no fragment");
    self->path = (span){self->target.at + offset, self->target.length - offset};
    return 0;
}

/* RFC 9112, 6.1 and 6.3. A proxy that read the body's end differently would mix two clients' requests. */
static int check_codings(http_request *self) {
    if (!self->has_transfer_encoding) return 0;
    if (!self->parser.http_minor) return refuse_malformed(self, "HTTP/1.0 has no Transfer-Encoding");
    if (self->length_count)
        return refuse_malformed(self, "Content-Length and Transfer-Encoding exclude each other");
    if (!self->ends_chunked || self->chunked_count > 1 || !(self->parser.flags & F_CHUNKED))
        return refuse_malformed(self, "Transfer-Encoding must have chunked once, at its end");
    if (self->coding_count > 1) return refuse(self, 501, "the only Transfer-Encoding supported is chunked");
    return 0;
}

static int end_head(http_request *self, size_t length) {
    llhttp_t *parser = &self->parser;
    if (check_framing(self, length) || check_request_line(self, length) || check_codings(self)) return -1;
    if (self->host_count > 1 || (!self->host_count && parser->http_minor))
        return refuse_malformed(self, "a request must have one Host field");
    if (parser->content_length > self->max_body) return refuse_size(self, 413, "body", self->max_body);

    self->has_head = true;
    self->stated_length = parser->content_length;
    self->keep_alive = !self->asks_to_close && (parser->http_minor || self->asks_to_stay_open) &&
                       parser->method != HTTP_CONNECT;
    self->parsed = length;
    self->body.at = length;
    self->framing_bytes = 0;
    llhttp_resume(parser);
    return 0;
}

/* A chunked body is made contiguous, by moving each chunk over the framing before it. */
static int on_body(llhttp_t *parser, const char *piece, size_t length) {
    http_request *self = parser->data;
    if (check_framing(self, (size_t)(piece - self->base))) return -1;
    self->checked += length;
    self->framing_bytes = 0;
    self->last_checked = 0;

    if (length > self->max_body - self->body.length) return refuse_size(self, 413, "body", self->max_body);
    if (!self->discards_body) {
        char *end = self->base + self->body.at + self->body.length;
        if (end != piece) memmove(end, piece, length);
    }
    self->body.length += length;
    return 0;
}

static int on_complete(llhttp_t *parser) {
    (void)parser;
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
    self->parser.lenient_flags = LENIENT_VERSION; /* HTTP/1.2 counts as 1.1, and HTTP/3.0 gets 505 */
    self->parser.data = self;
}

static void refuse_as_llhttp_did(http_request *self, llhttp_errno_t result, size_t length) {
    if (result == HPE_INVALID_METHOD && http_starts_with_method((slice){self->base, length}))
        refuse(self, 501, "this server does not know the method");
    else
        refuse_malformed(self, llhttp_get_error_reason(&self->parser));
}

void http_request_parse(http_request *self, char *base, size_t length) {
    self->base = base;
    self->checked = self->parsed;
    llhttp_errno_t result = llhttp_execute(&self->parser, base + self->parsed, length - self->parsed);
    if (self->error_status) return;
    if (result != HPE_OK && result != HPE_PAUSED) {
        refuse_as_llhttp_did(self, result, length);
        return;
    }

    size_t end = result == HPE_PAUSED ? (size_t)(llhttp_get_error_pos(&self->parser) - base) : length;
    if (result == HPE_PAUSED && !self->has_head) {
        end_head(self, end);
        return;
    }
    if (check_framing(self, end)) return;
    self->complete = result == HPE_PAUSED;
    if (self->complete || !self->has_head)
        self->parsed = end;
    else /* the next read may overwrite what follows the body so far */
        self->parsed = self->body.at + (self->discards_body ? 0 : self->body.length);
}
