#include "connection_state.h"

#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>

int connection_socket(connection *self) {
    int socket = -1;
    uv_fileno((uv_handle_t *)&self->tcp, &socket);
    return socket;
}

bool connection_was_reset(connection *self) {
    int error = 0;
    return getsockopt(connection_socket(self), SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error}) ||
           error;
}

bool connection_has_ended_input(connection *self) {
    return poll(&(struct pollfd){.fd = connection_socket(self), .events = POLLRDHUP}, 1, 0) > 0;
}

size_t connection_unsent(connection *self) {
    int in_socket = 0;
    ioctl(connection_socket(self), SIOCOUTQ, &in_socket);
    return uv_stream_get_write_queue_size((uv_stream_t *)&self->tcp) + (size_t)in_socket;
}

void connection_note_progress(connection *self) {
    self->was_spared = false;
    self->progress_ms = (double)uv_now(self->set->loop);
}

void connection_note_bytes(connection *self, size_t count) {
    size_t min_rate = self->set->service->options->min_rate;
    if (min_rate) self->progress_ms += 1000 * (double)count / (double)min_rate;
    /* A fast start saves up no time for a slow end. */
    if (!min_rate || self->progress_ms > (double)uv_now(self->set->loop)) connection_note_progress(self);
}

void connection_trim(connection *self, size_t keep) {
    inference_trim(&self->inference, keep);
    bytes_trim(&self->reply.text, keep);
    size_t unread = self->input.length - self->start;
    if (unread > self->start) return; /* moving it after each of many pipelined requests would be quadratic */
    self->input.failed = false;
    bytes_consume(&self->input, self->start, keep);
    self->start = 0;
}

bool connection_is_closing(const connection *self) {
    return uv_is_closing((const uv_handle_t *)&self->tcp);
}

void connection_free_if_done(connection *self) {
    if (!self->is_closed || self->phase == WORKING) return;
    connection_set *set = self->set;
    TAILQ_REMOVE(&set->all, self, link);
    if (!self->is_over_limit && !self->has_moved) set->service->connections--;
    set->count--;
    inference_free(&self->inference);
    http_reply_free(&self->reply);
    bytes_trim(&self->input, 0);
    free(self);
}

static void on_closed(uv_handle_t *handle) {
    connection *self = handle->data;
    self->is_closed = true;
    connection_free_if_done(self);
}

void connection_leave_over_limit_list(connection *self) {
    TAILQ_REMOVE(&self->set->over_limit, self, over_limit_link);
    self->set->over_limit_count--;
}

void connection_leave_deferred_list(connection *self) {
    TAILQ_REMOVE(&self->set->deferred, self, deferred_link);
    self->set->deferred_count--;
    self->is_deferred = false;
}

void connection_close(connection *self) {
    if (connection_is_closing(self)) return;
    if (self->is_over_limit) connection_leave_over_limit_list(self);
    if (self->is_deferred) connection_leave_deferred_list(self);
    if (self->phase == WORKING) inference_cancel(&self->inference);
    uv_close((uv_handle_t *)&self->tcp, on_closed);
}
