#include "listener.h"

#include "connection.h"
#include "descriptors.h"
#include "log.h"
#include "timeouts.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    BACKLOG = 4096,
    MAX_OVER_LIMIT = 1024,
    MIN_TURNS_TO_ASK = 8, /* of the loop, that a connection over the limit has before a flood pushes it out */
    KEPT_DESCRIPTORS = 16, /* for a reload, for the driver, and to pass a connection on */
    RETRY_MS = 100
};

static bool bind_socket(listener *self, const struct addrinfo *address) {
    self->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (self->socket < 0) return false;
    if (setsockopt(self->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0) return false;
    return bind(self->socket, address->ai_addr, address->ai_addrlen) == 0;
}

static bool set_url(listener *self) {
    struct sockaddr_storage address = {0};
    socklen_t length = sizeof address;
    char host[64], port[6];
    if (getsockname(self->socket, (struct sockaddr *)&address, &length) ||
        getnameinfo((struct sockaddr *)&address, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV))
        return false;
    snprintf(self->url, sizeof self->url, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
    return true;
}

weir_status listener_bind(listener *self, const options *given, weir_error *error) {
    *self = (listener){.socket = -1, .poll.data = self, .retry.data = self, .sweep.data = self};
    char port[8];
    snprintf(port, sizeof port, "%zu", given->port);
    struct addrinfo *found;
    int code = getaddrinfo(given->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (code) return weir_fail(error, WEIR_ERR_INVALID, "--host %s: %s", given->host, gai_strerror(code));
    if (!bind_socket(self, found) || !set_url(self))
        weir_fail(error, WEIR_ERR_INVALID, "cannot listen on %s port %s: %s", given->host, port,
                  strerror(errno));
    freeaddrinfo(found);
    return error->status;
}

static void pass_on(void *data, open_socket moved) {
    listener *self = data;
    service *shared = self->connections.service;
    worker *least_busy = self->workers;
    for (worker *each = least_busy + 1; each < self->workers + shared->options->threads; each++)
        if (each->connections.count < least_busy->connections.count) least_busy = each;
    if (worker_adopt(least_busy, moved)) return;
    close(moved.socket);
    bytes_trim(&moved.input, 0);
    shared->connections--;
    shared->refused_connections++;
}

static void on_sweep(uv_timer_t *timer) {
    listener *self = timer->data;
    timeouts_check(&self->connections);
    if (self->connections.count) return;
    uv_timer_stop(timer);
    if (self->socket >= 0) return;
    uv_close((uv_handle_t *)timer, NULL);
    connection_set_close(&self->connections);
    self->connections.service->takes_connections = false;
}

static void start_sweeping(listener *self) {
    if (!uv_is_active((uv_handle_t *)&self->sweep))
        uv_timer_start(&self->sweep, on_sweep, 0, TIMEOUTS_PERIOD_MS);
}

/* A health check asks as soon as it has connected, so the oldest is the least likely to be one. */
static void drop_oldest_over_limit(listener *self) {
    connection *oldest = TAILQ_FIRST(&self->connections.over_limit);
    if (oldest->phase == READING) connection_turn_away(oldest);
    connection_close(oldest);
}

static void take(listener *self, int socket) {
    connection_set *set = &self->connections;
    service *shared = set->service;
    bool is_over_limit = shared->connections >= shared->max_connections;
    if (!is_over_limit)
        shared->connections++;
    else if (set->over_limit_count >= self->max_over_limit)
        drop_oldest_over_limit(self);
    set->count++;
    connection_open(set, (open_socket){.socket = socket}, is_over_limit);
    start_sweeping(self);
}

/* False if it ran out of descriptors or memory, in which case an immediate retry would spin. */
static bool accept_waiting(listener *self, size_t max_count) {
    for (size_t i = 0; i < max_count; i++) {
        int socket = accept4(self->socket, NULL, NULL, SOCK_CLOEXEC);
        if (socket >= 0)
            take(self, socket);
        else if (errno != ECONNABORTED && errno != EINTR)
            return errno == EAGAIN;
    }
    return true;
}

static void on_retry(uv_timer_t *timer);

static void on_waiting(uv_poll_t *poll, int status, int events) {
    (void)events;
    listener *self = poll->data;
    if (!status && accept_waiting(self, self->max_over_limit / MIN_TURNS_TO_ASK + 1)) return;
    uv_poll_stop(poll);
    uv_timer_start(&self->retry, on_retry, RETRY_MS, 0);
}

static void on_retry(uv_timer_t *timer) {
    listener *self = timer->data;
    uv_poll_start(&self->poll, UV_READABLE, on_waiting);
}

/* With no descriptor left, a health check could not even be accepted. */
static weir_status fit_limits_to_descriptors(listener *self, service *shared, weir_error *error) {
    size_t wanted = shared->options->max_connections;
    size_t available = descriptors_available(KEPT_DESCRIPTORS + wanted + (size_t)8 * MAX_OVER_LIMIT);
    if (available < KEPT_DESCRIPTORS + 2)
        return weir_fail(error, WEIR_ERR_LIMIT, "the limit of open files leaves no room for connections");
    available -= KEPT_DESCRIPTORS;
    self->max_over_limit = available / 8 + 1;
    if (self->max_over_limit > MAX_OVER_LIMIT) self->max_over_limit = MAX_OVER_LIMIT;
    available -= self->max_over_limit;
    shared->max_connections = available < wanted ? available : wanted;
    if (available < wanted) log_line("the limit of open files lowers --max-connections to %zu", available);
    return WEIR_OK;
}

weir_status listener_start(listener *self, uv_loop_t *loop, service *shared, worker *workers,
                           weir_error *error) {
    if (fit_limits_to_descriptors(self, shared, error)) return error->status;
    int code = listen(self->socket, BACKLOG) ? uv_translate_sys_error(errno)
                                             : uv_poll_init_socket(loop, &self->poll, self->socket);
    if (code)
        return weir_fail(error, WEIR_ERR_INVALID, "cannot listen on %s: %s", self->url, uv_strerror(code));
    self->workers = workers;
    self->connections = (connection_set){.loop = loop, .service = shared, .pass_on = pass_on, .data = self};
    connection_set_init(&self->connections);
    shared->takes_connections = true;
    uv_timer_init(loop, &self->retry);
    uv_timer_init(loop, &self->sweep);
    uv_poll_start(&self->poll, UV_READABLE, on_waiting);
    return WEIR_OK;
}

void listener_close(listener *self) {
    if (self->connections.service) {
        accept_waiting(self, BACKLOG);
        uv_close((uv_handle_t *)&self->poll, NULL);
        uv_close((uv_handle_t *)&self->retry, NULL);
        start_sweeping(self); /* it closes the rest, after the last connection */
    }
    if (self->socket >= 0) close(self->socket);
    self->socket = -1;
}
