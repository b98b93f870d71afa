/* One thread's keep-alive connections. A request is never sent twice. */
#include "load.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 10, EVENTS = 64, WAIT_MS = 100 };

struct connection {
    int socket; /* -1 when closed */
    size_t request;
    double sent_at;
    char *reply;
    size_t received;
};

struct worker {
    struct load *load;
    struct tally *tally;
    int epoll;
    double deadline;
    size_t open, reply_capacity;
};

static void disconnect(struct worker *worker, struct connection *connection) {
    if (connection->socket < 0) return;
    close(connection->socket);
    connection->socket = -1;
    worker->open--;
}

static bool connect_to_loopback(struct worker *worker, struct connection *connection) {
    int on = 1, fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0) die("cannot open a socket");
    connection->socket = fd;
    worker->open++;

    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(worker->load->port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    return !setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) &&
           !setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) &&
           !setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) &&
           !connect(fd, (struct sockaddr *)&address, sizeof address) &&
           !epoll_ctl(worker->epoll, EPOLL_CTL_ADD, fd, &event);
}

/* Connects, and waits until the server has taken the connection. libuv accepts one in each turn of its loop,
 * so a server already under load would spend seconds of the measurement with only some of them. */
static bool greet(struct worker *worker, struct connection *connection) {
    static const char request[] = "GET /v2/health/live HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n";
    if (!connect_to_loopback(worker, connection) ||
        send(connection->socket, request, strlen(request), MSG_NOSIGNAL) < 0)
        return false;

    char *reply = connection->reply;
    struct reply_head head;
    size_t received = 0;
    do {
        ssize_t size = recv(connection->socket, reply + received, worker->reply_capacity - received, 0);
        if (size <= 0) return false;
        reply[received += size] = 0;
    } while (!read_head(reply, &head) || received - (head.body - reply) < head.body_size);
    return !head.closing;
}

static bool take_request(const struct worker *worker, struct connection *connection) {
    struct load *load = worker->load;
    connection->received = 0;
    connection->sent_at = now();
    if (connection->sent_at > worker->deadline || atomic_load(&load->stopping)) return false;
    connection->request = atomic_fetch_add(&load->next_request, 1);
    return connection->request < load->requests;
}

/* Sends the request, or with `is_cut` only its first part. */
static bool send_request(struct worker *worker, struct connection *connection, bool is_cut) {
    struct request request;
    worker->load->workload->make_request(worker->load, connection->request, &request);
    struct msghdr message = {.msg_iov = request.parts, .msg_iovlen = is_cut ? 1 : REQUEST_PARTS};
    size_t size = 0;
    for (size_t i = 0; i < message.msg_iovlen; i++) size += request.parts[i].iov_len;
    if (connection->socket < 0 && !connect_to_loopback(worker, connection)) return false;
    return sendmsg(connection->socket, &message, MSG_NOSIGNAL) == (ssize_t)size;
}

/* Closes the connection for good if it has nothing to send or cannot send it. */
static void send_next(struct worker *worker, struct connection *connection) {
    size_t every = worker->load->drop_every;
    while (take_request(worker, connection)) {
        bool is_dropped = every && connection->request % every == every - 1;
        if (!send_request(worker, connection, is_dropped && connection->request / every % 4 == 0)) {
            count_failure(worker->tally, LOST, connection->request, "cannot send: %s", strerror(errno));
            break;
        }
        if (!is_dropped) return;
        worker->tally->counts[DROPPED]++;
        disconnect(worker, connection);
    }
    disconnect(worker, connection);
}

static void receive(struct worker *worker, struct connection *connection) {
    ssize_t size = recv(connection->socket, connection->reply + connection->received,
                        worker->reply_capacity - connection->received, MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) return;

    bool closing = size <= 0;
    if (closing) {
        count_failure(worker->tally, LOST, connection->request, "%s after %zu bytes of the reply",
                      size ? strerror(errno) : "closed", connection->received);
    } else {
        connection->received += size;
        connection->reply[connection->received] = 0;
        enum outcome outcome = judge_reply(worker->load, worker->tally, connection->request,
                                           connection->reply, connection->received, &closing);
        if (outcome == RIGHT)
            worker->load->timings[connection->request] =
                (struct timing){(float)(connection->sent_at - worker->load->started_at),
                                (float)((now() - connection->sent_at) * 1e6)};
        if (outcome == INCOMPLETE) {
            if (connection->received < worker->reply_capacity) return;
            count_failure(worker->tally, WRONG, connection->request, "the reply is too long");
            closing = true;
        }
    }
    if (closing) disconnect(worker, connection);
    send_next(worker, connection);
}

static void drop_overdue(struct worker *worker, struct connection *connections, size_t count) {
    double oldest = now() - PATIENCE_SECONDS;
    for (size_t i = 0; i < count; i++) {
        if (connections[i].socket < 0 || connections[i].sent_at > oldest) continue;
        count_failure(worker->tally, LOST, connections[i].request, "no reply in %d s", PATIENCE_SECONDS);
        disconnect(worker, &connections[i]);
    }
}

void run_connections(struct load *load, struct tally *tally, size_t count) {
    struct worker worker = {.load = load,
                            .tally = tally,
                            .epoll = epoll_create1(0),
                            .reply_capacity = 2 * (size_t)HEAD_BYTES + load->max_answer_size};
    struct connection *connections = calloc(count, sizeof *connections);
    char *replies = calloc(count, worker.reply_capacity + 1);
    if (worker.epoll < 0 || !connections || !replies) die("cannot set up a thread");

    for (size_t i = 0; i < count; i++) {
        connections[i] =
            (struct connection){.socket = -1, .reply = replies + i * (worker.reply_capacity + 1)};
        /* After one failure the rest connect with their first requests, which report the cause. */
        if (worker.open == i && !greet(&worker, &connections[i])) disconnect(&worker, &connections[i]);
    }
    pthread_barrier_wait(&load->connected);
    pthread_barrier_wait(&load->connected);
    worker.deadline = load->started_at + load->seconds;
    for (size_t i = 0; i < count; i++) send_next(&worker, &connections[i]);
    while (worker.open) {
        struct epoll_event events[EVENTS];
        int ready = epoll_wait(worker.epoll, events, EVENTS, WAIT_MS);
        for (int i = 0; i < ready; i++) receive(&worker, events[i].data.ptr);
        /* A request that hangs is found at the latest when the other connections have finished. */
        if (ready <= 0) drop_overdue(&worker, connections, count);
    }
    close(worker.epoll);
    free(replies);
    free(connections);
}
