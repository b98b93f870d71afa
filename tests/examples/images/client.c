#include "client.h"

#include "random.h"
#include "reference.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WAIT_SECONDS = 30 };

/* The read ends at the latest when the child is killed for its age. */
server start_server(const char *options) {
    int output[2], input = memory_file("");
    ck_assert_int_eq(pipe2(output, O_CLOEXEC), 0);
    char words[128], line[64] = "";
    snprintf(words, sizeof words, "--port 0 %s", options);
    server started = {.errors = memory_file("")};
    started.pid = start_child("image_server", words, (child_streams){input, output[1], started.errors, NULL});
    close(input);
    close(output[1]);
    ck_assert_int_gt(read(output[0], line, sizeof line - 1), 0);
    close(output[0]);
    const char *prefix = "listening on 127.0.0.1:";
    ck_assert_msg(strncmp(line, prefix, strlen(prefix)) == 0, "%s", line);
    started.port = (int)strtol(line + strlen(prefix), NULL, 10);
    return started;
}

void await_server(server which, const char *text) {
    int status = await_child(which.pid, NULL);
    char errors[2048];
    take_text(which.errors, errors, sizeof errors);
    ck_assert_msg(ended_as(status, errors, 0, text), "it ended with %d: %s", status, errors);
}

void stop_server(server which, const char *text) {
    ck_assert_int_eq(kill(which.pid, SIGTERM), 0);
    await_server(which, text);
}

void pause_server(server which) {
    int status;
    ck_assert_int_eq(kill(which.pid, SIGSTOP), 0);
    ck_assert_int_eq(waitpid(which.pid, &status, WUNTRACED), which.pid);
    ck_assert(WIFSTOPPED(status));
}

void resume_server(server which) {
    ck_assert_int_eq(kill(which.pid, SIGCONT), 0);
}

int connect_to(server which) {
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)which.port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const struct timeval limit = {.tv_sec = MAX_WAIT_SECONDS};
    int opened = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_ge(opened, 0);
    ck_assert_int_eq(setsockopt(opened, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit), 0);
    ck_assert_int_eq(setsockopt(opened, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit), 0);
    ck_assert_int_eq(connect(opened, (const struct sockaddr *)&address, sizeof address), 0);
    return opened;
}

void send_bytes(int socket, const void *bytes, size_t count) {
    for (size_t sent = 0; sent < count;) {
        ssize_t more = send(socket, (const char *)bytes + sent, count - sent, MSG_NOSIGNAL);
        ck_assert_int_gt(more, 0);
        sent += (size_t)more;
    }
}

void send_text(int socket, const char *text) {
    send_bytes(socket, text, strlen(text));
}

size_t receive_all(int socket, void *to, size_t size) {
    size_t received = 0;
    for (ssize_t more = 1; more > 0; received += (size_t)more) {
        ck_assert_uint_lt(received, size);
        more = recv(socket, (char *)to + received, size - received, 0);
        ck_assert_int_ge(more, 0);
    }
    close(socket);
    return received;
}

void expect_error(int socket, const char *text) {
    char reply[512];
    size_t length = receive_all(socket, reply, sizeof reply);
    reply[length] = '\0';
    ck_assert_msg(strncmp(reply, "error: ", 7) == 0 && strstr(reply, text), "%s", reply);
    ck_assert_int_eq(reply[length - 1], '\n');
}

/* Each refusal takes the server's loop round at least once, and a round reads up to 32 times from every
 * socket. */
void await_read(server which) {
    enum { ROUNDS = 16 };
    for (int i = 0; i < ROUNDS; i++) {
        int other = connect_to(which);
        send_text(other, "no image");
        expect_error(other, "P5");
    }
}

void expect_outline(int socket, image sent) {
    char header[32];
    size_t length = (size_t)snprintf(header, sizeof header, "P5\n%d %d\n255\n", sent.width, sent.height);
    size_t size = length + sent.count + 512; /* an error fits too */
    char *reply = calloc(size + 1, 1);
    uint8_t *expected = malloc(sent.count + 1);
    size_t received = receive_all(socket, reply, size);
    ck_assert_msg(strncmp(reply, header, length) == 0, "%.200s", reply);
    ck_assert_uint_eq(received, length + sent.count);
    outline_on_host(sent.width, sent.height, sent.pixels, expected);
    ck_assert_msg(memcmp(reply + length, expected, sent.count) == 0, "wrong pixels at %d by %d", sent.width,
                  sent.height);
    free(reply);
    free(expected);
    free(sent.pixels);
}

image random_image(int width, int height) {
    static dice pixel_dice;
    size_t count = (size_t)width * (size_t)height;
    image made = {width, height, count, malloc(count + 1)};
    for (size_t i = 0; i < count; i++) made.pixels[i] = (uint8_t)roll(&pixel_dice);
    return made;
}

int send_image(server which, image sent, size_t held_back) {
    char header[32];
    snprintf(header, sizeof header, "P5 %d %d 255\n", sent.width, sent.height);
    int socket = connect_to(which);
    send_text(socket, header);
    send_bytes(socket, sent.pixels, sent.count - held_back);
    return socket;
}
