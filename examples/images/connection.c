#include "connection.h"

#include "filter.h"
#include "pgm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IMAGES = 64 };

/* A client has this long to send its image, and as long again to take the reply and close. */
enum { CLIENT_TIMEOUT_MS = 10000 };

typedef enum { READING_HEADER, READING_PIXELS, RUNNING, REPLYING, REPLIED } phase;

typedef struct connection {
    server *owner;
    struct connection *next;
    uv_tcp_t socket;
    uv_timer_t timer;
    int references; /* one for each handle that is open, and one for the run */
    phase phase;

    char header_bytes[PGM_MAX_HEADER];
    size_t received; /* of the header, and then of the pixels */
    pgm_header header;
    uint8_t *in, *out; /* one allocation */
    weir_future *future;

    char reply[320]; /* the header of the answer, or an error */
    uv_write_t write;
    uv_shutdown_t shutdown;
} connection;

static size_t pixel_count(const connection *client) {
    return (size_t)client->header.width * client->header.height;
}

static void free_image(connection *client) {
    if (client->in) client->owner->images--;
    free(client->in);
    client->in = client->out = NULL;
}

static void release(connection *client) {
    client->references--;
    if (client->references > 0) return;
    connection **link = &client->owner->connections;
    while (*link != client) link = &(*link)->next;
    *link = client->next;
    free_image(client);
    free(client);
}

static void on_handle_closed(uv_handle_t *handle) {
    release(handle->data);
}

static bool is_closed(const connection *client) {
    return uv_is_closing((const uv_handle_t *)&client->socket);
}

/* A cancelled run still calls back, and borrows the pixels until then. Its reference keeps them. */
static void close_connection(connection *client) {
    if (is_closed(client)) return;
    weir_future_cancel(client->future);
    uv_close((uv_handle_t *)&client->socket, on_handle_closed);
    uv_close((uv_handle_t *)&client->timer, on_handle_closed);
}

static void on_client_timeout(uv_timer_t *timer) {
    close_connection(timer->data);
}

/* A close with input unread could destroy the reply. So this ends only our side, and the client closes first.
 */
static void on_written(uv_write_t *write, int status) {
    connection *client = write->handle->data;
    client->phase = REPLIED;
    free_image(client);
    if (status < 0 || client->owner->stopping || uv_shutdown(&client->shutdown, write->handle, NULL) < 0)
        close_connection(client);
}

/* Sends `reply`, and then this many pixels. */
static void send_reply(connection *client, size_t pixels) {
    uv_buf_t parts[] = {uv_buf_init(client->reply, (unsigned)strlen(client->reply)),
                        uv_buf_init((char *)client->out, (unsigned)pixels)};
    client->phase = REPLYING;
    uv_timer_start(&client->timer, on_client_timeout, CLIENT_TIMEOUT_MS, 0);
    if (uv_write(&client->write, (uv_stream_t *)&client->socket, parts, pixels ? 2 : 1, on_written) < 0)
        close_connection(client);
}

static void send_error(connection *client, const char *message) {
    snprintf(client->reply, sizeof client->reply, "error: %.300s\n", message);
    send_reply(client, 0);
}

static void send_image(connection *client) {
    snprintf(client->reply, sizeof client->reply, "P5\n%u %u\n255\n", client->header.width,
             client->header.height);
    send_reply(client, pixel_count(client));
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    connection *client = data;
    client->future = NULL;
    weir_unref(future);
    if (error)
        fprintf(stderr, "image_server: an image of %u by %u: %s\n", client->header.width,
                client->header.height, error->message);
    if (!is_closed(client)) {
        if (error)
            send_error(client, error->message);
        else
            send_image(client);
    }
    release(client);
}

static void submit_image(connection *client) {
    const server *owner = client->owner;
    weir_error error = {0};
    weir_device_op *op = build(client->header.width, client->header.height, client->in, client->out);
    if (owner->prepared && client->header.width <= owner->prepared_side &&
        client->header.height <= owner->prepared_side)
        op = weir_op_through(owner->prepared, op);
    client->future = weir_submit(
        owner->runtime, op,
        WEIR_SUBMIT_OPTIONS(.on_done = on_done, .data = client, .timeout_ms = owner->timeout_ms), &error);
    if (!client->future) {
        send_error(client, error.message);
        return;
    }
    client->references++;
    client->phase = RUNNING;
    uv_timer_stop(&client->timer);
}

static void start_image(connection *client) {
    if (client->owner->images == MAX_IMAGES) {
        send_error(client, "the server is busy; try again");
        return;
    }
    size_t pixels = pixel_count(client);
    client->in = malloc(2 * pixels + 1); /* never 0 bytes, for which NULL is no failure */
    if (!client->in) {
        send_error(client, "the server is out of memory");
        return;
    }
    client->out = client->in + pixels;
    client->owner->images++;

    /* Some pixels may have come with the header. */
    client->received -= client->header.length;
    if (client->received > pixels) client->received = pixels;
    memcpy(client->in, client->header_bytes + client->header.length, client->received);
    client->phase = READING_PIXELS;
}

static void read_header(connection *client) {
    pgm_status status = pgm_read_header(client->header_bytes, client->received, &client->header);
    if (status == PGM_REFUSED) send_error(client, client->header.refusal);
    if (status == PGM_COMPLETE) start_image(client);
}

/* Reading goes on after the image, since that is how a disconnect shows. Those bytes are dropped. */
static void choose_buffer(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer) {
    (void)suggested;
    static char dropped[65536];
    connection *client = socket->data;
    size_t received = client->received;
    if (client->phase == READING_HEADER)
        *buffer = uv_buf_init(client->header_bytes + received, (unsigned)(PGM_MAX_HEADER - received));
    else if (client->phase == READING_PIXELS)
        *buffer = uv_buf_init((char *)client->in + received, (unsigned)(pixel_count(client) - received));
    else
        *buffer = uv_buf_init(dropped, sizeof dropped);
}

static void on_read(uv_stream_t *socket, ssize_t count, const uv_buf_t *buffer) {
    (void)buffer;
    connection *client = socket->data;
    if (count < 0) {
        /* A reply this short is written at once, so the close does not lose it. */
        if (count == UV_EOF && client->phase < RUNNING) send_error(client, "the image is cut short");
        close_connection(client);
        return;
    }
    if (client->phase >= RUNNING) return;
    client->received += (size_t)count;
    if (client->phase == READING_HEADER) read_header(client);
    if (client->phase == READING_PIXELS && client->received == pixel_count(client)) submit_image(client);
}

void on_connection(uv_stream_t *listener, int status) {
    if (status < 0) {
        fprintf(stderr, "image_server: cannot accept a connection: %s\n", uv_strerror(status));
        return;
    }
    server *owner = listener->data;
    connection *client = calloc(1, sizeof *client);
    if (!client) {
        /* libuv would offer no other connection until this one was accepted. */
        fputs("image_server: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    client->owner = owner;
    client->next = owner->connections;
    owner->connections = client;
    uv_tcp_init(listener->loop, &client->socket);
    uv_timer_init(listener->loop, &client->timer);
    client->socket.data = client->timer.data = client;
    client->references = 2;

    uv_stream_t *socket = (uv_stream_t *)&client->socket;
    uv_timer_start(&client->timer, on_client_timeout, CLIENT_TIMEOUT_MS, 0);
    if (uv_accept(listener, socket) < 0 || uv_read_start(socket, choose_buffer, on_read) < 0)
        close_connection(client);
}

void stop_connections(server *owner) {
    owner->stopping = true;
    for (connection *client = owner->connections; client; client = client->next)
        if (client->phase != RUNNING && client->phase != REPLYING) close_connection(client);
}
