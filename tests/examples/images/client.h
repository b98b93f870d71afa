/* Starts image_server on a free port of loopback, and talks to it. Every wait has a limit. */
#pragma once

#include "child.h"

typedef struct {
    pid_t pid;
    int port;
    int errors; /* its stderr */
} server;

server start_server(const char *options);

/* Waits for it to end, and asserts that it succeeded and had `text` in its stderr. */
void await_server(server which, const char *text);
void stop_server(server which, const char *text);

/* Whatever is sent between these two reaches the server all at once. */
void pause_server(server which);
void resume_server(server which);

/* Returns once the server has read what was sent to it so far. */
void await_read(server which);

int connect_to(server which);
void send_bytes(int socket, const void *bytes, size_t count);
void send_text(int socket, const char *text);

/* Reads until the server ends its side, and closes the socket. Returns the number of bytes. */
size_t receive_all(int socket, void *to, size_t size);

/* These read the reply, check it, and close the socket. */
void expect_error(int socket, const char *text);

typedef struct {
    int width, height;
    size_t count;
    uint8_t *pixels;
} image;

/* It also frees the image. */
void expect_outline(int socket, image sent);

image random_image(int width, int height);

/* Connects, and sends the header and all but the last `held_back` pixels. Returns the socket. */
int send_image(server which, image sent, size_t held_back);
