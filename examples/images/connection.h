/* A connection carries one image in, and one reply out: an image, or a line that starts with "error: ". */
#pragma once

#include <weir/weir.h>

#include <uv.h>

typedef struct {
    uv_tcp_t listener; /* its data is this server */
    weir_runtime *runtime;
    weir_template *prepared; /* for images of up to `prepared_side` each way; or NULL */
    uint32_t prepared_side;
    uint32_t timeout_ms; /* of the device's work on an image */
    size_t images;       /* that are in memory */
    bool stopping;
    struct connection *connections;
} server;

/* The listener's callback. */
void on_connection(uv_stream_t *listener, int status);

/* Closes the connections that are owed no reply. The others close once they have had it. */
void stop_connections(server *owner);
