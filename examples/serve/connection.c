#include "connection.h"

#include "routes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MIN_READ_BYTES = 16 << 10, /* libuv reads again only when a read fills its buffer */
    MAX_READ_BYTES = 128 << 10,
    BUSY_KEEP_BYTES = 1 << 20, /* by each buffer, from one request to the next */
    IDLE_KEEP_BYTES = 32 << 10,
    TRIM_AFTER_MS = 1000,
    LINGER_MS = 2000,
    STOP_GRACE_MS = 200 /* for a request that was on its way when the server began to stop */
};

typedef enum { READING, WORKING, WRITING, LINGERING } phase;

typedef struct connection {
    uv_tcp_t tcp;
    connection_set *set;
    LIST_ENTRY(connection) link;
    phase phase;
    bool is_over_limit;
    bool is_paused; /* libuv is not reading it */
    bool got_eof;
    bool sent_first_byte; /* of the next reply; see probe_peer() */
    bool saw_stop;
    bool is_closed;       /* the close callback has run */
    uint64_t progress_ms; /* when it last made progress */
    size_t unsent;        /* bytes in the write queue, when that was last checked */
    /* Bytes of requests that had arrived when the server began to stop, or SIZE_MAX. */
    size_t bytes_to_answer;
    bytes input;
    size_t start; /* of the present request in `input` */
    http_request request;
    http_reply reply;
    uv_write_t write;
    inference inference;
} connection;

static void process_input(connection *self);
static void resume_reading(connection *self);

static uv_stream_t *stream(connection *self) {
    return (uv_stream_t *)&self->tcp;
}

static bool is_closing(connection *self) {
    return uv_is_closing((uv_handle_t *)&self->tcp);
}

static int socket_of(connection *self) {
    int socket = -1;
    uv_fileno((uv_handle_t *)&self->tcp, &socket);
    return socket;
}

static void note_progress(connection *self) {
    self->progress_ms = uv_now(self->set->loop);
}

static atomic_size_t *service_count(connection_set *set, bool is_over_limit) {
    return is_over_limit ? &set->service->over_limit_connections : &set->service->connections;
}

void connection_count_incoming(connection_set *set, bool is_over_limit) {
    set->count++;
    ++*service_count(set, is_over_limit);
}

static void uncount(connection_set *set, bool is_over_limit) {
    set->count--;
    --*service_count(set, is_over_limit);
}

/* An inference may still be using the buffers after the close, so this waits for its reply too. */
static void free_if_done(connection *self) {
    if (!self->is_closed || self->phase == WORKING) return;
    LIST_REMOVE(self, link);
    uncount(self->set, self->is_over_limit);
    inference_free(&self->inference);
    http_reply_free(&self->reply);
    bytes_trim(&self->input, 0);
    free(self);
}

static void on_closed(uv_handle_t *handle) {
    connection *self = handle->data;
    self->is_closed = true;
    free_if_done(self);
}

static void close_connection(connection *self) {
    if (is_closing(self)) return;
    if (self->phase == WORKING) inference_cancel(&self->inference);
    uv_close((uv_handle_t *)&self->tcp, on_closed);
}

/* To close with input unread would reset the connection, which can destroy the reply on its way. */
static void linger(connection *self) {
    self->phase = LINGERING;
    if (self->got_eof || shutdown(socket_of(self), SHUT_WR))
        close_connection(self);
    else
        resume_reading(self);
}

static void trim(connection *self, size_t keep) {
    inference_trim(&self->inference, keep);
    if (self->start < self->input.length) return;
    bytes_trim(&self->input, keep);
    self->start = 0;
}

static void end_request(connection *self) {
    note_progress(self);
    if (self->reply.fields.persistence == CLOSE_AFTER) {
        linger(self);
        return;
    }
    self->phase = READING;
    self->start += self->request.parsed;
    http_request_reset(&self->request, self->set->service->options->max_body);
    trim(self, BUSY_KEEP_BYTES);
}

static void on_written(uv_write_t *write, int status) {
    connection *self = write->handle->data;
    if (status) close_connection(self);
    if (is_closing(self)) return;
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
    if (!request->complete || !request->keep_alive || is_last_before_stop(self)) return CLOSE_AFTER;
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
    note_progress(self);
    if ((written < 0 && written != UV_EAGAIN) ||
        uv_write(&self->write, stream(self), next, (unsigned)(end - next), on_written))
        close_connection(self);
    self->unsent = uv_stream_get_write_queue_size(stream(self));
}

static void refuse(connection *self, int status, const char *why) {
    http_reply_error(&self->reply, status, "%s", why);
    send_reply(self);
}

static void on_written_ahead(uv_write_t *write, int status) {
    if (status) close_connection(write->handle->data);
    free(write);
}

static void send_ahead_of_reply(connection *self, const char *text) {
    uv_write_t *write = malloc(sizeof *write);
    uv_buf_t piece = {.base = (char *)text, .len = strlen(text)};
    if (write && !uv_write(write, stream(self), &piece, 1, on_written_ahead)) return;
    free(write);
    close_connection(self);
}

static bool was_reset(connection *self) {
    int error = 0;
    return getsockopt(socket_of(self), SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) || error;
}

/* EOF may mean that the client has closed, or only shut down its sending side. A write tells them apart,
 * since a closed socket answers with a reset. Every reply starts with "H", so that byte can be sent early. */
static void probe_peer(connection *self) {
    self->sent_first_byte = true;
    send_ahead_of_reply(self, "H");
    if (was_reset(self)) close_connection(self);
}

static void on_reply(void *data) {
    connection *self = data;
    self->phase = WRITING;
    if (is_closing(self)) {
        free_if_done(self);
        return;
    }
    send_reply(self);
    process_input(self);
}

static void parse(connection *self) {
    http_request *request = &self->request;
    bool had_begun = request->begun;
    size_t had_body = request->body.length;
    http_request_parse(request, self->input.data + self->start, self->input.length - self->start);
    /* More bytes of a head do not restart the timeout, or a slow client could hold the connection for ever.
     */
    if (request->begun != had_begun || request->body.length != had_body) note_progress(self);

    if (request->error_status) {
        self->set->service->malformed_requests++;
        refuse(self, request->error_status, request->why);
    } else if (request->complete) {
        self->phase = WORKING;
        if (routes_answer(self->set->service, self->set->runners, request, &self->inference))
            send_reply(self);
    } else {
        self->input.length = self->start + request->parsed;
        if (!request->has_head || !request->expects_continue) return;
        request->expects_continue = false;
        send_ahead_of_reply(self, "HTTP/1.1 100 Continue\r\n\r\n");
    }
}

static void process_input(connection *self) {
    while (self->phase == READING && !is_closing(self)) {
        if (self->start + self->request.parsed < self->input.length) {
            parse(self);
        } else if (!self->got_eof) {
            resume_reading(self);
            return;
        } else if (self->request.begun) {
            refuse(self, 400, "the request ends early");
        } else {
            close_connection(self);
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
    if (self->phase == READING && self->start) {
        input->length -= self->start;
        memmove(input->data, input->data + self->start, input->length);
        self->start = 0;
    }
    if (self->phase == READING || self->phase == LINGERING) bytes_reserve(input, MIN_READ_BYTES);
    size_t spare = input->failed ? 0 : input->capacity - input->length;
    *room = (uv_buf_t){.base = spare ? input->data + input->length : NULL,
                       .len = spare < MAX_READ_BYTES ? spare : MAX_READ_BYTES};
}

static void on_read(uv_stream_t *from, ssize_t count, const uv_buf_t *room) {
    (void)room;
    connection *self = from->data;
    if (count >= 0) {
        self->input.length += (size_t)count;
    } else if (self->phase == LINGERING || (count != UV_EOF && count != UV_ENOBUFS)) {
        close_connection(self);
    } else if (count == UV_EOF) {
        self->got_eof = true;
        if (self->phase == WORKING) probe_peer(self);
    } else {
        self->is_paused = true;
        uv_read_stop(from);
        if (self->phase == READING) refuse(self, 503, "the server is out of memory for requests");
    }
    process_input(self);
}

static void resume_reading(connection *self) {
    if (self->is_paused && uv_read_start(stream(self), on_allocate, on_read)) close_connection(self);
    self->is_paused = false;
}

void connection_open(connection_set *set, int socket, bool is_over_limit) {
    connection *self = calloc(1, sizeof *self);
    if (!self) {
        close(socket);
        uncount(set, is_over_limit);
        return;
    }
    self->set = set;
    self->is_over_limit = is_over_limit;
    self->bytes_to_answer = SIZE_MAX;
    self->is_paused = true;
    self->inference =
        (inference){.loop = set->loop, .reply = &self->reply, .on_reply = on_reply, .data = self};
    LIST_INSERT_HEAD(&set->all, self, link);
    note_progress(self);
    http_request_reset(&self->request, set->service->options->max_body);
    uv_tcp_init(set->loop, &self->tcp);
    self->tcp.data = self;

    size_t max_tensors = set->service->max_tensors;
    if (uv_tcp_open(&self->tcp, socket)) {
        close(socket);
        close_connection(self);
    } else if (!http_reply_init(&self->reply, max_tensors) ||
               !inference_init(&self->inference, max_tensors) || uv_tcp_nodelay(&self->tcp, 1)) {
        close_connection(self);
    } else if (is_over_limit) {
        refuse(self, 503, "the server has too many connections");
    } else {
        resume_reading(self);
    }
}

static void check_read_timeout(connection *self, uint64_t quiet_ms) {
    const service *shared = self->set->service;
    bool is_late = quiet_ms >= shared->options->idle_ms;
    if (self->request.begun) {
        if (is_late) refuse(self, 408, "the request took too long to arrive");
    } else if (shared->stopping && !self->saw_stop) {
        self->saw_stop = true;
        note_progress(self);
    } else if (is_late || (self->saw_stop && quiet_ms >= STOP_GRACE_MS)) {
        close_connection(self);
    } else if (quiet_ms >= TRIM_AFTER_MS) {
        trim(self, IDLE_KEEP_BYTES);
    }
}

static void check_write_timeout(connection *self, uint64_t quiet_ms) {
    size_t unsent = uv_stream_get_write_queue_size(stream(self));
    if (unsent != self->unsent)
        note_progress(self);
    else if (quiet_ms >= self->set->service->options->idle_ms)
        close_connection(self);
    self->unsent = unsent;
}

void connection_sweep(connection_set *set) {
    for (connection *each = LIST_FIRST(&set->all); each; each = LIST_NEXT(each, link)) {
        if (is_closing(each)) continue;
        uint64_t quiet_ms = uv_now(set->loop) - each->progress_ms;
        switch (each->phase) {
        case READING: check_read_timeout(each, quiet_ms); break;
        case WRITING: check_write_timeout(each, quiet_ms); break;
        case WORKING: /* libuv is not watching a socket that it does not read */
            if ((each->got_eof || each->is_paused) && was_reset(each)) close_connection(each);
            break;
        case LINGERING:
            if (quiet_ms >= LINGER_MS) close_connection(each);
            break;
        }
    }
}
