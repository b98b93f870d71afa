#include "connection.h"

#include "routes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MIN_READ_BYTES = 16 << 10, /* libuv reads again only when a read fills its buffer */
    MAX_READ_BYTES = 128 << 10,
    HEAD_BUFFER_BYTES = 80 << 10, /* what the input can grow to for the largest head and one more read */
    BUSY_KEEP_BYTES = 1 << 20,    /* by each buffer, from one request to the next */
    SCARCE_KEEP_BYTES = 32 << 10
};

static void process_input(connection *self);
static void resume_reading(connection *self);
static void defer(connection *self);

static uv_stream_t *stream(connection *self) {
    return (uv_stream_t *)&self->tcp;
}

static bool is_on_main_loop(const connection *self) {
    return !self->set->runners;
}

static bool has_unparsed_input(const connection *self) {
    return self->start + self->request.parsed < self->input.length;
}

/* Writing. */

/* To close with input unread would reset the connection, which can destroy the reply on its way. */
static void linger(connection *self) {
    self->phase = LINGERING;
    if (self->got_eof || shutdown(connection_socket(self), SHUT_WR))
        connection_close(self);
    else
        resume_reading(self);
}

static void end_request(connection *self) {
    connection_note_progress(self);
    if (self->reply.fields.persistence == CLOSE_AFTER) {
        self->start = self->input.length;
        connection_trim(self, SCARCE_KEEP_BYTES);
        linger(self);
        return;
    }
    self->phase = READING;
    self->has_replied = true;
    self->start += self->request.parsed;
    http_request_reset(&self->request, self->set->service->options->max_body);
    connection_trim(self, bytes_are_scarce() ? SCARCE_KEEP_BYTES : BUSY_KEEP_BYTES);
}

static void on_written(uv_write_t *write, int status) {
    connection *self = write->handle->data;
    if (status) connection_close(self);
    if (connection_is_closing(self)) return;
    end_request(self);
    process_input(self);
}

static bool is_last_before_stop(connection *self) {
    if (!self->set->service->stopping) return false;
    if (self->bytes_to_answer == SIZE_MAX) self->bytes_to_answer = self->input.length - self->start;
    if (self->bytes_to_answer <= self->request.parsed) return true;
    self->bytes_to_answer -= self->request.parsed;
    return false;
}

static connection_mode connection_mode_of(connection *self) {
    const http_request *request = &self->request;
    if (!request->complete || !request->keep_alive || self->is_over_limit || is_last_before_stop(self))
        return CLOSE_AFTER;
    return request->parser.http_minor ? KEEP_OPEN : KEEP_OPEN_AND_SAY_SO;
}

static void send_reply(connection *self) {
    self->phase = WRITING;
    http_reply_finish(&self->reply, connection_mode_of(self), self->request.parser.method == HTTP_HEAD);
    uv_buf_t *next = self->reply.pieces, *end = next + self->reply.piece_count;
    if (self->sent_first_byte) {
        next->base++;
        next->len--;
        self->sent_first_byte = false;
    }

    int written = uv_try_write(stream(self), next, (unsigned)(end - next));
    size_t sent = written > 0 ? (size_t)written : 0;
    for (; next < end && sent >= next->len; next++) sent -= next->len;
    if (next == end) {
        end_request(self);
        return;
    }
    next->base += sent;
    next->len -= sent;
    connection_note_progress(self);
    if ((written < 0 && written != UV_EAGAIN) ||
        uv_write(&self->write, stream(self), next, (unsigned)(end - next), on_written))
        connection_close(self);
    self->unsent = connection_unsent(self);
}

void connection_refuse(connection *self, int status, const char *why) {
    if (status != 503)
        self->set->service->malformed_requests++;
    else if (self->request.has_head && self->runner)
        runner_record_failure(self->runner, OUTCOME_OVERLOADED, 0);
    http_reply_error(&self->reply, status, "%s", why);
    send_reply(self);
}

void connection_turn_away(connection *self) {
    routes_turn_away(self->set->service, &self->reply);
    send_reply(self);
}

static void on_inference_reply(void *data) {
    connection *self = data;
    self->phase = WRITING;
    if (connection_is_closing(self)) {
        connection_free_if_done(self);
        return;
    }
    send_reply(self);
    process_input(self);
}

static void on_written_ahead(uv_write_t *write, int status) {
    if (status) connection_close(write->handle->data);
    free(write);
}

static void send_ahead_of_reply(connection *self, const char *text) {
    uv_write_t *write = malloc(sizeof *write);
    uv_buf_t piece = {.base = (char *)text, .len = strlen(text)};
    if (write && !uv_write(write, stream(self), &piece, 1, on_written_ahead)) return;
    free(write);
    connection_close(self);
}

/* EOF may mean that the client has closed, or only shut down its sending side. A write tells them apart,
 * since a closed socket answers with a reset. Every reply starts with "H", so that byte can be sent early. */
void connection_test_peer(connection *self) {
    if (self->sent_first_byte) return;
    self->sent_first_byte = true;
    send_ahead_of_reply(self, "H");
    if (connection_was_reset(self)) connection_close(self);
}

/* Requests. */

static void route(connection *self) {
    service *shared = self->set->service;
    const model *served = routes_answer(shared, &self->request, self->is_over_limit, &self->reply);
    /* An inference is a POST, so the main loop has passed it on. */
    self->runner = served ? &self->set->runners[served - shared->models] : NULL;
}

/* A body that cannot change the reply takes no memory. It is still read, which keeps the connection open. */
static void decide_on_body(connection *self) {
    if (self->runner && inference_refuse_body(&self->inference, self->runner, &self->request))
        self->runner = NULL;
    self->request.discards_body = !self->runner;
}

static void await_body(connection *self) {
    http_request *request = &self->request;
    if (!self->runner && (request->expects_continue || is_on_main_loop(self))) {
        send_reply(self);
    } else if (request->expects_continue) {
        request->expects_continue = false;
        send_ahead_of_reply(self, "HTTP/1.1 100 Continue\r\n\r\n");
    }
}

static void parse(connection *self) {
    http_request *request = &self->request;
    char *base = self->input.data + self->start;
    size_t length = self->input.length - self->start, had_body = request->body.length;
    if (!request->has_head) {
        bool had_begun = request->begun;
        http_request_parse(request, base, length);
        /* More of a head does not restart the timeout, or a slow client could stay for ever. */
        if (request->begun != had_begun) connection_note_progress(self);
        if (request->has_head) route(self);
    }
    if (request->has_head) { /* the parser stops at the end of the head */
        decide_on_body(self);
        http_request_parse(request, base, length);
    }

    if (request->error_status) {
        connection_refuse(self, request->error_status, request->why);
    } else if (request->complete) {
        self->phase = WORKING;
        if (!self->runner || inference_start(&self->inference, request)) send_reply(self);
    } else {
        self->input.length = self->start + request->parsed;
        if (request->body.length > had_body) {
            connection_note_bytes(self, request->body.length - had_body);
            defer(self);
        }
        if (request->has_head) await_body(self);
    }
}

/* A place may have come free since the connection was accepted. Only the main loop takes places. */
static void take_free_place(connection *self) {
    service *shared = self->set->service;
    if (!self->is_over_limit || shared->connections >= shared->max_connections) return;
    connection_leave_over_limit_list(self);
    self->is_over_limit = false;
    shared->connections++;
}

/* libuv cannot give up a descriptor, so the worker gets a duplicate. */
static void move_to_worker(connection *self) {
    open_socket moved = {.socket = fcntl(connection_socket(self), F_DUPFD_CLOEXEC, 0), .input = self->input};
    if (moved.socket < 0) {
        connection_turn_away(self);
        return;
    }
    moved.input.length -= self->start;
    if (moved.input.length) memmove(moved.input.data, moved.input.data + self->start, moved.input.length);
    self->input = (bytes){0};
    self->has_moved = true;
    connection_close(self);
    self->set->pass_on(self->set->data, moved);
}

/* The method's first letter tells, since no other method that has a route starts as these do. Empty lines may
 * come before it. */
static bool may_be_get_or_head(const connection *self) {
    const char *at = self->input.data + self->start, *end = self->input.data + self->input.length;
    while (at < end && (*at == '\r' || *at == '\n')) at++;
    return at == end || *at == 'G' || *at == 'H';
}

static void parse_on_main_loop(connection *self) {
    take_free_place(self);
    if (may_be_get_or_head(self))
        parse(self);
    else if (self->is_over_limit)
        connection_turn_away(self);
    else
        move_to_worker(self);
}

/* Reading. */

static void pause_reading(connection *self) {
    self->is_paused = true;
    uv_read_stop(stream(self));
}

static void on_next_turn(uv_idle_t *idle) {
    connection_set *set = idle->data;
    for (size_t left = set->deferred_count; left && set->deferred_count; left--) {
        connection *first = TAILQ_FIRST(&set->deferred);
        connection_leave_deferred_list(first);
        if (first->phase == LINGERING) resume_reading(first);
        process_input(first);
    }
    if (!set->deferred_count) uv_idle_stop(idle);
}

/* A client that sends without a pause gets one request or one read in each turn, like any other. */
static void defer(connection *self) {
    pause_reading(self);
    if (self->is_deferred) return;
    self->is_deferred = true;
    TAILQ_INSERT_TAIL(&self->set->deferred, self, deferred_link);
    self->set->deferred_count++;
    uv_idle_start(&self->set->next_turn, on_next_turn);
}

static void process_input(connection *self) {
    bool has_parsed = false;
    while (self->phase == READING && !self->is_deferred && !connection_is_closing(self)) {
        if (is_on_main_loop(self) && self->has_replied) {
            move_to_worker(self);
        } else if (has_unparsed_input(self) && has_parsed) {
            defer(self);
        } else if (has_unparsed_input(self)) {
            has_parsed = true;
            if (is_on_main_loop(self))
                parse_on_main_loop(self);
            else
                parse(self);
        } else if (!self->got_eof) {
            resume_reading(self);
            return;
        } else if (self->request.begun) {
            connection_refuse(self, 400, "the request ends early");
        } else {
            connection_close(self);
        }
    }
}

/* A request that is being answered points into the buffer, so it cannot be reallocated then. Pipelined
 * requests get only its spare capacity. */
static void on_allocate(uv_handle_t *handle, size_t suggested, uv_buf_t *room) {
    (void)suggested;
    connection *self = handle->data;
    bytes *input = &self->input;
    if (self->phase == LINGERING) {
        bytes_clear(input);
        self->start = 0;
    }
    const http_request *request = &self->request;
    if (self->phase == READING) {
        bytes_consume(input, self->start, SIZE_MAX);
        self->start = 0;
        input->expected =
            request->stated_length ? request->body.at + request->stated_length + MIN_READ_BYTES : 0;
    }
    if (self->phase == READING || self->phase == LINGERING) bytes_reserve(input, MIN_READ_BYTES);
    size_t spare = input->failed ? 0 : input->capacity - input->length;
    /* Chunks of one byte take long to parse. */
    size_t most = request->has_transfer_encoding ? MIN_READ_BYTES : MAX_READ_BYTES;
    *room =
        (uv_buf_t){.base = spare ? input->data + input->length : NULL, .len = spare < most ? spare : most};
}

static void on_read(uv_stream_t *from, ssize_t count, const uv_buf_t *room) {
    (void)room;
    connection *self = from->data;
    if (count > 0 && self->phase == LINGERING) {
        defer(self);
    } else if (count >= 0) {
        self->input.length += (size_t)count;
    } else if (self->phase == LINGERING || (count != UV_EOF && count != UV_ENOBUFS)) {
        connection_close(self);
    } else if (count == UV_EOF) {
        self->got_eof = true;
        if (self->phase == WORKING) connection_test_peer(self);
    } else {
        pause_reading(self);
        if (self->phase == READING) connection_refuse(self, 503, "the server is out of memory for requests");
    }
    process_input(self);
}

static void resume_reading(connection *self) {
    if (self->is_paused && uv_read_start(stream(self), on_allocate, on_read)) connection_close(self);
    self->is_paused = false;
}

/* Opening. */

static bool prepare(connection *self) {
    return http_reply_init(&self->reply) && (!is_on_main_loop(self) || !uv_tcp_nodelay(&self->tcp, 1));
}

void connection_open(connection_set *set, open_socket opened, bool is_over_limit) {
    connection *self = calloc(1, sizeof *self);
    if (!self) {
        close(opened.socket);
        bytes_trim(&opened.input, 0);
        if (!is_over_limit) set->service->connections--;
        set->count--;
        return;
    }
    self->set = set;
    self->is_over_limit = is_over_limit;
    self->bytes_to_answer = SIZE_MAX;
    self->is_paused = true;
    self->input = opened.input;
    self->input.guaranteed = HEAD_BUFFER_BYTES;
    self->inference = (inference){.loop = set->loop,
                                  .service = set->service,
                                  .reply = &self->reply,
                                  .on_reply = on_inference_reply,
                                  .data = self};
    TAILQ_INSERT_TAIL(&set->all, self, link);
    if (is_over_limit) {
        TAILQ_INSERT_TAIL(&set->over_limit, self, over_limit_link);
        set->over_limit_count++;
    }
    connection_note_progress(self);
    http_request_reset(&self->request, set->service->options->max_body);
    uv_tcp_init(set->loop, &self->tcp);
    self->tcp.data = self;

    if (uv_tcp_open(&self->tcp, opened.socket)) {
        close(opened.socket);
        connection_close(self);
    } else if (!prepare(self)) {
        connection_close(self);
    } else {
        resume_reading(self);
        process_input(self);
    }
}

void connection_set_init(connection_set *set) {
    TAILQ_INIT(&set->all);
    TAILQ_INIT(&set->over_limit);
    TAILQ_INIT(&set->deferred);
    uv_idle_init(set->loop, &set->next_turn);
    set->next_turn.data = set;
}

void connection_set_close(connection_set *set) {
    uv_close((uv_handle_t *)&set->next_turn, NULL);
}
