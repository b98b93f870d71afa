/* A connection's state, its clock and its end. connection.c reads and writes it. */
#pragma once

#include "connection_set.h"
#include "inference.h"

typedef enum { READING, WORKING, WRITING, LINGERING } connection_phase;

struct connection {
    uv_tcp_t tcp;
    connection_set *set;
    TAILQ_ENTRY(connection) link, over_limit_link, deferred_link;
    connection_phase phase;
    bool is_over_limit;
    bool is_paused; /* libuv is not reading it */
    bool is_deferred;
    bool has_replied;
    bool got_eof;
    bool sent_first_byte; /* of the next reply; see connection_test_peer() */
    bool saw_stop;
    bool was_spared; /* its time ran out while it had unread input, so it got one more period */
    bool is_closed;  /* the close callback has run */
    bool has_moved;  /* to another loop, which counts it now */
    /* When it last made progress. In a body or a reply, how far its bytes have lasted at the minimum rate. */
    double progress_ms;
    size_t unsent; /* bytes that the client had yet to take, when that was last checked */
    /* Bytes of requests that had arrived when the server began to stop, or SIZE_MAX. */
    size_t bytes_to_answer;
    bytes input;
    size_t start; /* of the present request in `input` */
    http_request request;
    runner *runner; /* for the present request; NULL if its head has settled its reply */
    http_reply reply;
    uv_write_t write;
    inference inference;
};

int connection_socket(connection *self);
bool connection_was_reset(connection *self);

/* Whether the client has closed its sending side, whatever is still unread. */
bool connection_has_ended_input(connection *self);

/* The bytes that are queued in libuv, and in the socket, which holds megabytes and takes more only rarely. */
size_t connection_unsent(connection *self);

/* The first restarts its time limit. The second extends it by what the bytes earn at the minimum rate. */
void connection_note_progress(connection *self);
void connection_note_bytes(connection *self, size_t count);

/* Between requests, frees each buffer of more than `keep` bytes. */
void connection_trim(connection *self, size_t keep);

void connection_leave_over_limit_list(connection *self);
void connection_leave_deferred_list(connection *self);

/* The descriptor is closed at once, and the connection is freed in a later turn. */
void connection_close(connection *self);
bool connection_is_closing(const connection *self);

/* An inference may still be using the buffers after the close, so call this after its reply too. */
void connection_free_if_done(connection *self);
