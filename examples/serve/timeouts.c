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

/* Timers run before reads, so after a long turn of the loop input may have arrived in time, unread. */
static bool spare_for_unread_input(connection *self) {
    int count = 0;
    if (self->was_spared || ioctl(connection_socket(self), FIONREAD, &count) || !count) return false;
    self->was_spared = true;
    return true;
}

static double reading_limit_ms(const connection *self, bool is_crowded) {
    double limit = (double)self->set->service->options->idle_ms;
    if (is_crowded && !self->request.has_head && limit > CROWDED_IDLE_MS) limit = CROWDED_IDLE_MS;
    if (self->is_over_limit && limit > OVER_LIMIT_MS) limit = OVER_LIMIT_MS;
    if (self->saw_stop && !self->request.begun && limit > STOP_GRACE_MS) limit = STOP_GRACE_MS;
    return limit;
}

static void time_out(connection *self) {
    if (self->is_over_limit)
        connection_turn_away(self);
    else if (self->request.begun)
        connection_refuse(self, 408, "the request took too long to arrive");
    else
        connection_close(self);
}

static void check_reading(connection *self, double quiet_ms, bool is_crowded) {
    bool is_idle = !self->request.begun && !self->is_over_limit;
    if (is_idle && self->set->service->stopping && !self->saw_stop) {
        self->saw_stop = true;
        connection_note_progress(self);
    } else if (quiet_ms >= reading_limit_ms(self, is_crowded)) {
        if (!spare_for_unread_input(self)) time_out(self);
    } else if (is_idle && quiet_ms >= TRIM_AFTER_MS) {
        connection_trim(self, IDLE_KEEP_BYTES);
    }
}

static void check_writing(connection *self) {
    size_t unsent = connection_unsent(self);
    if (unsent < self->unsent) connection_note_bytes(self, self->unsent - unsent);
    self->unsent = unsent;
    double behind_ms = (double)uv_now(self->set->loop) - self->progress_ms;
    if (behind_ms >= (double)self->set->service->options->idle_ms) connection_close(self);
}

static void check_working(connection *self, uint64_t now_ns) {
    /* libuv is not watching a socket that it does not read. */
    if (self->got_eof || (self->is_paused && connection_has_ended_input(self))) {
        connection_test_peer(self);
        if (connection_was_reset(self)) connection_close(self);
    }
    inference_check(&self->inference, now_ns);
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
            if (!each->is_deferred || each->request.has_head) check_reading(each, quiet_ms, is_crowded);
            break;
        case WRITING: check_writing(each); break;
        case WORKING: check_working(each, now_ns); break;
        case LINGERING:
            if (quiet_ms >= LINGER_MS) connection_close(each);
            break;
        }
    }
}
