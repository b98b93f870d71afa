/* Starts weir-serve on loopback, and talks to it. In texts of JSON here, ' stands for ". */
#pragma once

#include "expect.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    int port;
    char folder[64];
} server;

/* The arguments may name the files in models.c, and end with NULL. */
#define START(...) START_AFTER(NULL, __VA_ARGS__)

/* `prepare` runs in the new process, before the server does. */
#define START_AFTER(prepare, ...) server_start(prepare, (const char *[]){__VA_ARGS__, NULL})
server server_start(void (*prepare)(void), const char *const *arguments);

/* Does not wait for it to be ready. */
#define LAUNCH(...) server_launch((const char *[]){__VA_ARGS__, NULL})
server server_launch(const char *const *arguments);

/* Waits for it to end, and returns its exit code. */
int server_wait(const server *which);
void server_stop(const server *which);

/* Runs it to its end, and asserts on its exit code and on what it printed. */
#define ASSERT_EXITS(code, text, ...) assert_exits(code, text, (const char *[]){__VA_ARGS__, NULL})
void assert_exits(int code, const char *text, const char *const *arguments);

void write_models(const char *folder);
void write_offset(const char *folder, float value, size_t count);

/* The server that has every model, and that most tests share. */
extern server common;
TCase *add_common_case(Suite *suite);
void add_protocol_tests(TCase *tests);
void add_http_tests(TCase *tests);
void add_compression_tests(TCase *tests);
void add_framing_tests(TCase *tests);
void add_lifecycle_tests(Suite *suite);
void add_overload_tests(Suite *suite);

int dial(const server *which);
void say(int socket, const char *text);
void say_bytes(int socket, const void *data, size_t length);
void get(int socket, const char *path);
void infer(int socket, const char *model, const char *json);
void infer_binary(int socket, const char *model, const char *json, const void *data, size_t length);

/* Its text lasts until the next reply. */
typedef struct {
    int status;
    const char *head, *body, *binary;
    size_t length, binary_length;
} reply;

reply hear(int socket);
reply hear_head(int socket);
bool is_closed(int socket);

/* The next reply has this status, and this text in its body. */
#define EXPECT(socket, status, text) expect_reply(socket, status, text, __FILE__, __LINE__)
reply expect_reply(int socket, int status, const char *text, const char *file, int line);

/* Asks for /metrics until it has this text. */
void await_metric(int socket, const char *text);

/* A sample's value in a reply from /metrics. The second asks until that is in the range, and returns it. */
size_t number_in(reply metrics, const char *sample);
size_t await_number(int socket, const char *sample, size_t min, size_t max);

#define X(shape, data) "{'inputs':[{'name':'x','datatype':'FP32','shape':" shape ",'data':" data "}]}"
#define DAWDLE(ms) "{'inputs':[{'name':'ms','datatype':'UINT32','shape':[1,1],'data':[" #ms "]}]}"
