#include "listener.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    BACKLOG = 4096,
    MAX_OVER_LIMIT = 256, /* connections over the limit that get a 503; more are just closed */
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
    *self = (listener){.socket = -1, .poll.data = self, .retry.data = self};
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

static void hand_over(listener *self, int socket) {
    service *shared = self->service;
    worker *least_busy = self->workers;
    for (worker *each = least_busy + 1; each < self->workers + shared->options->threads; each++)
        if (each->connections.count < least_busy->connections.count) least_busy = each;
    bool is_over_limit = shared->connections >= shared->options->max_connections;
    bool adopted = false;
    if (!is_over_limit || shared->over_limit_connections < MAX_OVER_LIMIT)
        adopted = worker_adopt(least_busy, (accepted_socket){socket, is_over_limit});
    if (!adopted) close(socket);
    if (!adopted || is_over_limit) shared->refused_connections++;
}

/* False if it ran out of descriptors or memory, in which case an immediate retry would spin. */
static bool accept_waiting(listener *self) {
    for (int i = 0; i < BACKLOG; i++) {
        int socket = accept4(self->socket, NULL, NULL, SOCK_CLOEXEC);
        if (socket >= 0)
            hand_over(self, socket);
        else if (errno != ECONNABORTED && errno != EINTR)
            return errno == EAGAIN;
    }
    return true;
}

static void on_retry(uv_timer_t *timer);

static void on_waiting(uv_poll_t *poll, int status, int events) {
    (void)events;
    listener *self = poll->data;
    if (!status && accept_waiting(self)) return;
    uv_poll_stop(poll);
    uv_timer_start(&self->retry, on_retry, RETRY_MS, 0);
}

static void on_retry(uv_timer_t *timer) {
    listener *self = timer->data;
    uv_poll_start(&self->poll, UV_READABLE, on_waiting);
}

static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

weir_status listener_start(listener *self, uv_loop_t *loop, service *shared, worker *workers,
                           weir_error *error) {
    raise_descriptor_limit();
    int code = listen(self->socket, BACKLOG) ? uv_translate_sys_error(errno)
                                             : uv_poll_init_socket(loop, &self->poll, self->socket);
    if (code)
        return weir_fail(error, WEIR_ERR_INVALID, "cannot listen on %s: %s", self->url, uv_strerror(code));
    self->service = shared;
    self->workers = workers;
    uv_timer_init(loop, &self->retry);
    uv_poll_start(&self->poll, UV_READABLE, on_waiting);
    return WEIR_OK;
}

void listener_close(listener *self) {
    if (self->service) {
        accept_waiting(self);
        uv_close((uv_handle_t *)&self->poll, NULL);
        uv_close((uv_handle_t *)&self->retry, NULL);
    }
    if (self->socket >= 0) close(self->socket);
}
