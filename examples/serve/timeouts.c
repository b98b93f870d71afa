#include "timeouts.h"

#include "connection.h"

#include <sys/ioctl.h>

enum {
    IDLE_KEEP_BYTES = 32 << 10,
    TRIM_AFTER_MS = 1000,
    LINGER_MS = 2000,
    OVER_LIMIT_MS = 1000,   /* for a connection over the limit to show that it is a health check */
    CROWDED_IDLE_MS = 5000, /* the idle limit while other connections are being turned away */
    STOP_GRACE_MS = 200     /* for a request that was on its way when the server began to stop */
};

/* Timers run before reads, so after a long turn of the loop a request may have arrived in time, unread. */
static bool has_unread_request(connection *self) {
    int count = 0;
    return !self->request.parsed && ioctl(connection_socket(self), FIONREAD, &count) == 0 && count > 0;
}

static void check_reading(connection *self, double quiet_ms, bool is_crowded) {
    const service *shared = self->set->service;
    bool is_late = quiet_ms >= (double)shared->options->idle_ms;
    if (is_crowded && !self->request.has_head && quiet_ms >= CROWDED_IDLE_MS) is_late = true;
    if (self->is_over_limit && quiet_ms >= OVER_LIMIT_MS) is_late = true;
    if (is_late && has_unread_request(self)) return;

    if (self->is_over_limit) {
        if (is_late) connection_turn_away(self);
    } else if (self->request.begun) {
        if (is_late) connection_refuse(self, 408, "the request took too long to arrive");
    } else if (shared->stopping && !self->saw_stop) {
        self->saw_stop = true;
        connection_note_progress(self);
    } else if (is_late || (self->saw_stop && quiet_ms >= STOP_GRACE_MS)) {
        connection_close(self);
    } else if (quiet_ms >= TRIM_AFTER_MS) {
        connection_trim(self, IDLE_KEEP_BYTES);
    }
}

static void check_writing(connection *self) {
    size_t unsent = uv_stream_get_write_queue_size((uv_stream_t *)&self->tcp);
    if (unsent < self->unsent) connection_note_bytes(self, self->unsent - unsent);
    self->unsent = unsent;
    double behind_ms = (double)uv_now(self->set->loop) - self->progress_ms;
    if (behind_ms >= (double)self->set->service->options->idle_ms) connection_close(self);
}

static void check_working(connection *self, uint64_t now_ns) {
    /* libuv is not watching a socket that it does not read. */
    if ((self->got_eof || self->is_paused) && connection_was_reset(self))
        connection_close(self);
    else if (inference_check(&self->inference, now_ns))
        connection_reply(self);
}

void timeouts_check(connection_set *set) {
    size_t refusals = set->service->refused_connections;
    bool is_crowded = refusals != set->refusals_seen;
    set->refusals_seen = refusals;
    uint64_t now_ns = uv_hrtime();
    for (connection *each = TAILQ_FIRST(&set->all); each; each = TAILQ_NEXT(each, link)) {
        if (connection_is_closing(each)) continue;
        double quiet_ms = (double)uv_now(set->loop) - each->progress_ms;
        switch (each->phase) {
        case READING:
            if (!each->is_deferred) check_reading(each, quiet_ms, is_crowded);
            break;
        case WRITING: check_writing(each); break;
        case WORKING: check_working(each, now_ns); break;
        case LINGERING:
            if (quiet_ms >= LINGER_MS) connection_close(each);
            break;
        }
    }
}
