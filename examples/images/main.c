/* A TCP server on loopback that draws outlines on grey images of any size. filter.c has the device's work,
 * and connection.c submits it.
 *
 *   image_server --port 7070 &
 *   nc 127.0.0.1 7070 < photo.pgm > outlined.pgm
 *
 * A client keeps its side open until it has the reply. If it closes sooner, its image is cancelled. */
#include "connection.h"
#include "filter.h"
#include "pgm.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PORT = 7070, DEFAULT_TIMEOUT_MS = 5000, BACKLOG = 128, EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: image_server [--port N] [--timeout-ms N] [--prepare N]\n"
    "  --port N        7070 by default; 0 picks a free one\n"
    "  --timeout-ms N  for the work on one image, 5000 by default; 0 for none\n"
    "  --prepare N     builds a template for images of up to N by N before it listens\n"
    "A client keeps its side open until it has the reply. Closing it sooner cancels the image.\n";

static server the_server = {.timeout_ms = DEFAULT_TIMEOUT_MS};
static uv_signal_t interrupt, terminate;

/* `text` is NULL if the option was the last word. */
static bool read_number(const char *option, const char *text, uint32_t max, uint32_t *number) {
    char *end = NULL;
    long long value = text ? strtoll(text, &end, 10) : -1;
    if (value < 0 || value > max || end == text || *end) {
        fprintf(stderr, "image_server: %s needs a number from 0 to %u\n", option, max);
        return false;
    }
    *number = (uint32_t)value;
    return true;
}

static bool read_option(const char *option, const char *value, uint32_t *port) {
    if (strcmp(option, "--port") == 0) return read_number(option, value, UINT16_MAX, port);
    if (strcmp(option, "--timeout-ms") == 0)
        return read_number(option, value, UINT32_MAX, &the_server.timeout_ms);
    if (strcmp(option, "--prepare") == 0)
        return read_number(option, value, PGM_MAX_SIDE, &the_server.prepared_side);
    fprintf(stderr, "image_server: there is no option '%s'\n%s", option, usage);
    return false;
}

/* The loop ends once the images that were submitted have been answered. A second signal ends it at once. */
static void stop(void) {
    uv_close((uv_handle_t *)&interrupt, NULL);
    uv_close((uv_handle_t *)&terminate, NULL);
    uv_close((uv_handle_t *)&the_server.listener, NULL);
    stop_connections(&the_server);
    weir_runtime_close(the_server.runtime, WEIR_CLOSE_DRAIN, NULL, NULL, NULL);
}

static void on_signal(uv_signal_t *handle, int number) {
    (void)handle, (void)number;
    stop();
}

static bool listen_on(uint32_t port) {
    uv_tcp_t *listener = &the_server.listener;
    struct sockaddr_in address;
    int length = sizeof address;
    int status = uv_ip4_addr("127.0.0.1", (int)port, &address);
    if (!status) status = uv_tcp_bind(listener, (struct sockaddr *)&address, 0);
    if (!status) status = uv_listen((uv_stream_t *)listener, BACKLOG, on_connection);
    if (!status) status = uv_tcp_getsockname(listener, (struct sockaddr *)&address, &length);
    if (status) {
        fprintf(stderr, "image_server: cannot listen on port %u: %s\n", port, uv_strerror(status));
        return false;
    }
    printf("listening on 127.0.0.1:%u\n", ntohs(address.sin_port));
    fflush(stdout);
    return true;
}

static bool serve(uv_loop_t *loop, uint32_t port) {
    signal(SIGPIPE, SIG_IGN); /* a write to a client that has gone is then an error */
    uv_signal_init(loop, &interrupt);
    uv_signal_init(loop, &terminate);
    uv_signal_start(&interrupt, on_signal, SIGINT);
    uv_signal_start(&terminate, on_signal, SIGTERM);
    uv_tcp_init(loop, &the_server.listener);
    the_server.listener.data = &the_server;

    bool listening = listen_on(port);
    if (!listening) stop();
    uv_run(loop, UV_RUN_DEFAULT);
    return listening;
}

/* Without this, the runtime builds a graph by itself after the first few images. */
static bool prepare(uint32_t side, weir_error *error) {
    static uint8_t pixels[PGM_MAX_SIDE * PGM_MAX_SIDE]; /* never touched, since the op does not run */
    if (side)
        the_server.prepared =
            weir_template_new(the_server.runtime, build(side, side, pixels, pixels), NULL, error);
    return !side || the_server.prepared;
}

static void report(void) {
    fprintf(stderr,
            "image_server: %" PRIu64 " images, %" PRIu64 " as cached graphs and %" PRIu64
            " through the template\n",
            weir_runtime_counter(the_server.runtime, WEIR_RUNTIME_SUBMITTED),
            weir_runtime_counter(the_server.runtime, WEIR_RUNTIME_AS_GRAPHS),
            weir_template_counter(the_server.prepared, WEIR_TEMPLATE_LAUNCHES));
}

int main(int argc, char **argv) {
    uint32_t port = DEFAULT_PORT;
    for (int i = 1; i < argc; i += 2) {
        if (strcmp(argv[i], "--help") == 0) {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (!read_option(argv[i], argv[i + 1], &port)) return EXIT_USAGE;
    }

    uv_loop_t *loop = uv_default_loop();
    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(loop, context, NULL, &error);
    the_server.runtime = runtime;
    if (!runtime || !load_filter(context, &error) || !prepare(the_server.prepared_side, &error)) {
        fprintf(stderr, "image_server: %s\n", error.message);
        return EXIT_FAILURE;
    }

    bool served = serve(loop, port);
    report();
    weir_unref(the_server.prepared);
    unload_filter();
    return served && uv_loop_close(loop) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
