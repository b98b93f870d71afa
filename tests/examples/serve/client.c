#include "client.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

server common;

/* Returns what it prints. */
static FILE *launch(server *started, void (*prepare)(void), const char *const *arguments, bool with_errors) {
    *started = (server){.folder = "/tmp/weir-serve-XXXXXX"};
    ck_assert_ptr_nonnull(mkdtemp(started->folder));
    write_models(started->folder);
    const char *command[32] = {data_path("../bin/weir-serve")};
    for (size_t i = 0; arguments[i]; i++) command[i + 1] = arguments[i];
    int ends[2];
    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    ck_assert_int_ge(started->pid = fork(), 0);
    if (!started->pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("WEIR_DEVICE", "cpu", 0);
        dup2(ends[1], STDOUT_FILENO);
        if (with_errors) dup2(ends[1], STDERR_FILENO);
        if (chdir(started->folder)) _exit(127);
        if (prepare) prepare();
        execv(command[0], (char **)command);
        _exit(127);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    ck_assert_ptr_nonnull(output);
    return output;
}

server server_launch(const char *const *arguments) {
    server started;
    fclose(launch(&started, NULL, arguments, false));
    return started;
}

server server_start(void (*prepare)(void), const char *const *arguments) {
    static const char ready[] = "listening on http://127.0.0.1:";
    server started;
    FILE *output = launch(&started, prepare, arguments, false);
    char line[128] = "";
    ck_assert_msg(fgets(line, sizeof line, output) && strstr(line, ready) == line, "it printed: %s", line);
    fclose(output);
    started.port = (int)strtol(line + strlen(ready), NULL, 10);
    return started;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

int server_wait(const server *which) {
    int status;
    ck_assert_int_eq(waitpid(which->pid, &status, 0), which->pid);
    nftw(which->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    ck_assert_msg(WIFEXITED(status), "signal %d killed the server", WTERMSIG(status));
    return WEXITSTATUS(status);
}

void server_stop(const server *which) {
    kill(which->pid, SIGTERM);
    ck_assert_int_eq(server_wait(which), 0);
}

void assert_exits(int code, const char *text, const char *const *arguments) {
    server started;
    FILE *output = launch(&started, NULL, arguments, true);
    char printed[2048] = "";
    ck_assert_uint_gt(fread(printed, 1, sizeof printed - 1, output), 0);
    fclose(output);
    int exited = server_wait(&started);
    ck_assert_msg(exited == code && strstr(printed, text), "expected %d \"%s\", got %d \"%s\"", code, text,
                  exited, printed);
}

static void start_common(void) {
    common = START("echo.json", "wide.json", "types.json", "fixed.json", "columns.json", "large.json",
                   "pairs.json", "sequence.json", "--port", "0", "--threads", "2");
}

static void stop_common(void) {
    server_stop(&common);
}

TCase *add_common_case(Suite *suite) {
    TCase *tests = tcase_create("common");
    tcase_add_unchecked_fixture(tests, start_common, stop_common);
    tcase_set_timeout(tests, 60);
    suite_add_tcase(suite, tests);
    return tests;
}

int dial(const server *which) {
    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", which->port, &address);
    int made = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (made < 0 || connect(made, (struct sockaddr *)&address, sizeof address))
        ck_abort_msg("cannot connect: %s", strerror(errno));
    setsockopt(made, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 20}, sizeof(struct timeval));
    setsockopt(made, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return made;
}

void say_bytes(int socket, const void *data, size_t length) {
    ck_assert_int_eq(send(socket, data, length, MSG_NOSIGNAL), (ssize_t)length);
}

static char *requote(char *text) {
    for (char *at = text; (at = strchr(at, '\''));) *at = '"';
    return text;
}

void say(int socket, const char *text) {
    char *copy = strdup(text);
    say_bytes(socket, requote(copy), strlen(text));
    free(copy);
}

void get(int socket, const char *path) {
    char text[256];
    snprintf(text, sizeof text, "GET %s HTTP/1.1\r\nHost: test\r\n\r\n", path);
    say(socket, text);
}

void infer_binary(int socket, const char *model, const char *json, const void *data, size_t length) {
    char head[256], extra[64] = "";
    if (data) snprintf(extra, sizeof extra, "Inference-Header-Content-Length: %zu\r\n", strlen(json));
    snprintf(head, sizeof head,
             "POST /v2/models/%s/infer HTTP/1.1\r\nHost: test\r\nContent-Length: %zu\r\n%s\r\n", model,
             strlen(json) + length, extra);
    say(socket, head);
    if (*json) say(socket, json);
    if (data) say_bytes(socket, data, length);
}

void infer(int socket, const char *model, const char *json) {
    infer_binary(socket, model, json, NULL, 0);
}

static size_t header_number(const char *head, const char *name) {
    const char *found = strstr(head, name);
    return found ? strtoul(found + strlen(name), NULL, 10) : 0;
}

reply hear_head(int socket) {
    static char head[512];
    memset(head, 0, sizeof head);
    for (size_t at = 0; !strstr(head, "\r\n\r\n"); at++)
        if (at + 1 == sizeof head || recv(socket, head + at, 1, 0) != 1)
            ck_abort_msg("the reply ends after \"%s\"", head);
    ck_assert_msg(strstr(head, "HTTP/1.1 ") == head, "a reply starts with %s", head);
    return (reply){.status = (int)header_number(head, "HTTP/1.1 "),
                   .head = head,
                   .length = header_number(head, "\nContent-Length: ")};
}

reply hear(int socket) {
    static char body[9 * MIB];
    reply heard = hear_head(socket);
    ck_assert_uint_lt(heard.length, sizeof body);
    if (heard.length) ck_assert_int_eq(recv(socket, body, heard.length, MSG_WAITALL), (ssize_t)heard.length);
    body[heard.length] = '\0';
    size_t json_length = header_number(heard.head, "Inference-Header-Content-Length: ");
    heard.body = body;
    heard.binary = body + json_length;
    heard.binary_length = json_length ? heard.length - json_length : 0;
    return heard;
}

bool is_closed(int socket) {
    char next;
    bool closed = recv(socket, &next, 1, 0) == 0;
    close(socket);
    return closed;
}

static bool has_text(const char *body, const char *text) {
    char *wanted = strdup(text);
    bool found = strstr(body, requote(wanted));
    free(wanted);
    return found;
}

reply expect_reply(int socket, int status, const char *text, const char *file, int line) {
    reply heard = hear(socket);
    ck_assert_msg(heard.status == status && has_text(heard.body, text),
                  "%s:%d: expected %d with %.900s, got %d %.900s", file, line, status, text, heard.status,
                  heard.body);
    return heard;
}

void await_metric(int socket, const char *text) {
    for (int tries = 0; tries < 4000; tries++, uv_sleep(5)) {
        get(socket, "/metrics");
        if (has_text(hear(socket).body, text)) return;
    }
    ck_abort_msg("/metrics never had %s", text);
}

size_t number_in(reply metrics, const char *sample) {
    char start[128];
    snprintf(start, sizeof start, "\n%s ", sample);
    const char *line = strstr(metrics.body, requote(start));
    ck_assert_msg(line, "/metrics has no %s", sample);
    return strtoul(line + strlen(start), NULL, 10);
}

size_t await_number(int socket, const char *sample, size_t min, size_t max) {
    size_t value = 0;
    for (int tries = 0; tries < 4000; tries++, uv_sleep(5)) {
        get(socket, "/metrics");
        value = number_in(hear(socket), sample);
        if (value >= min && value <= max) return value;
    }
    ck_abort_msg("%s is still %zu, and not from %zu to %zu", sample, value, min, max);
    return value;
}
