/* Limits, signals and faults, each with a server of its own. */
#include "client.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

static const char *const slow_files[] = {"slow.json", "slow_without_rows.json"};

START_TEST(mistakes_on_the_command_line_are_explained) {
    ASSERT_EXITS(0, "--max-body N", "--help");
    ASSERT_EXITS(2, "at least one model", "--port=0");
    ASSERT_EXITS(2, "from 0 to 65535", "echo.json", "--port", "65536");
    ASSERT_EXITS(1, "absent.json", "absent.json", "--port", "0", "--device", "cpu");
    ASSERT_EXITS(2, "--max takes NAME=N", "echo.json", "--max", "8");
    ASSERT_EXITS(2, "--max takes a number from 1", "echo.json", "--max", "batch=0");
    ASSERT_EXITS(2, "f32, f16 or bf16", "echo.json", "--precision", "int8");
    ASSERT_EXITS(2, "auto, on or off", "echo.json", "--batching", "yes");
    ASSERT_EXITS(1, "no model has a dimension \"token\"; there are: batch, tokens", "sequence.json",
                 "--port=0", "--device=cpu", "--max=token=3");
    ASSERT_EXITS(1, "above the maximum of 9", "sequence.json", "--port=0", "--device=cpu", "--max=tokens=10");
    ASSERT_EXITS(1, "more of --name", "echo.json", "--port=0", "--device=cpu", "--name=a", "--name=b");
    ASSERT_EXITS(1, "it has no ONNX file", ".", "--port=0", "--device=cpu");
    ASSERT_EXITS(1, "both named \"echo\"", "echo.json", "echo.json", "--port", "0", "--device", "cpu");
}
END_TEST

START_TEST(connections_bodies_and_idle_time_have_limits) {
    server tight = START("echo.json", "--port=0", "--threads=1", "--device=cpu", "--max-connections=3",
                         "--max-body=4", "--idle-ms=500");
    int silent = dial(&tight), slow = dial(&tight), large = dial(&tight), surplus = dial(&tight);
    say(slow, "GET /v2 HT");
    say(large, "POST /v2 HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n3\r\nabc\r\n");
    get(surplus, "/v2");
    EXPECT(surplus, 503, "too many connections");
    EXPECT(large, 413, "4 bytes");
    EXPECT(slow, 408, "too long");
    ck_assert(is_closed(silent) && is_closed(slow) && is_closed(large) && is_closed(surplus));
    server_stop(&tight);
}
END_TEST

START_TEST(refused_connections_take_no_place_from_later_ones) {
    server tight = START("echo.json", "--port=0", "--threads=1", "--device=cpu", "--max-connections=2");
    int watcher = dial(&tight), leaver = dial(&tight), refused = dial(&tight);
    get(refused, "/v2");
    EXPECT(refused, 503, "too many connections");
    get(watcher, "/metrics");
    EXPECT(watcher, 200, "\nweir_connections 2\n");
    close(leaver);
    await_metric(watcher, "\nweir_connections 1\n");
    int later = dial(&tight);
    get(later, "/v2");
    EXPECT(later, 200, "weir-serve");
    close(watcher);
    close(refused);
    close(later);
    server_stop(&tight);
}
END_TEST

static void await_running(int watcher) {
    await_metric(watcher, "weir_pending_requests{model='slow'} 1\n");
    await_metric(watcher, "weir_queued_requests{model='slow'} 0\n");
}

START_TEST(behind_a_busy_device_requests_wait_overflow_time_out_cancel_and_drain) {
    server busy = START(slow_files[_i], "--port=0", "--threads=1", "--max-queue=1", "--max-in-flight=1");
    int watcher = dial(&busy), running = dial(&busy), leaver = dial(&busy), waiting = dial(&busy);
    infer(running, "slow", DAWDLE(2000));
    await_running(watcher);

    infer(leaver, "slow", DAWDLE(60001)); /* it would fault the device if it ran */
    await_metric(watcher, "weir_queued_requests{model='slow'} 1\n");
    infer(waiting, "slow", DAWDLE(0));
    EXPECT(waiting, 503, "error");
    close(leaver);
    await_metric(watcher, "outcome='cancelled'} 1\n");

    int pipeliner = dial(&busy); /* the server does not read it while its request waits */
    get(pipeliner, "/v2");
    EXPECT(pipeliner, 200, "");
    setsockopt(pipeliner, IPPROTO_TCP, TCP_CORK, &(int){1}, sizeof(int));
    get(pipeliner, "/v2");
    infer(pipeliner, "slow", DAWDLE(60001));
    setsockopt(pipeliner, IPPROTO_TCP, TCP_CORK, &(int){0}, sizeof(int));
    EXPECT(pipeliner, 200, "");
    await_metric(watcher, "weir_queued_requests{model='slow'} 1\n");
    close(pipeliner);
    await_metric(watcher, "outcome='cancelled'} 2\n");

    infer(
        waiting, "slow",
        "{'parameters':{'timeout':1},'inputs':[{'name':'ms','datatype':'UINT32','shape':[1,1],'data':[0]}]}");
    EXPECT(waiting, 504, "error");

    infer(waiting, "slow", DAWDLE(2));
    infer(waiting, "slow", DAWDLE(3));
    shutdown(waiting, SHUT_WR);
    await_metric(watcher, "weir_pending_requests{model='slow'} 2\n");
    kill(busy.pid, SIGTERM);
    ck_assert(is_closed(watcher));
    EXPECT(running, 200, "[2000]");
    EXPECT(waiting, 200, "[2]");
    ck_assert_ptr_nonnull(strstr(EXPECT(waiting, 200, "[3]").head, "Connection: close"));
    ck_assert(is_closed(running) && is_closed(waiting));
    ck_assert_int_eq(server_wait(&busy), 0);
}
END_TEST

static void expect_offset(const int clients[2], const char *sum) {
    for (int i = 0; i < 2; i++) {
        infer(clients[i], "fixed", X("[2]", "[1,2]"));
        infer(clients[i], "ragged", X("[2,1]", "[1,2]"));
        EXPECT(clients[i], 200, sum);
        EXPECT(clients[i], 200, sum);
    }
}

START_TEST(a_reload_reaches_every_loop_and_a_bad_one_changes_nothing) {
    server served = START("fixed.json", "ragged.json", "--port=0", "--threads=2");
    int clients[] = {dial(&served), dial(&served)};
    expect_offset(clients, "[101,102]");

    write_offset(served.folder, 200, 2);
    kill(served.pid, SIGHUP);
    for (int i = 0; i < 10; i++) expect_offset(clients, "02]");
    await_metric(clients[0], "weir_reloads_total{model='ragged',outcome='ok'} 1\n");
    expect_offset(clients, "[201,202]");

    write_offset(served.folder, 300, 1);
    kill(served.pid, SIGHUP);
    await_metric(clients[0], "weir_reloads_total{model='ragged',outcome='failed'} 1\n");
    expect_offset(clients, "[201,202]");
    await_metric(clients[0], "weir_requests_total{model='fixed',outcome='ok'} 26\n");
    close(clients[0]);
    close(clients[1]);
    server_stop(&served);
}
END_TEST

START_TEST(the_table_of_descriptors_has_its_size_before_any_connection) {
    server served = START("fixed.json", "--port=0", "--max-connections=900");
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%d/status", (int)served.pid);
    FILE *status = fopen(path, "r");
    ck_assert_ptr_nonnull(status);
    unsigned long size = 0;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "FDSize:", strlen("FDSize:")) == 0)
            size = strtoul(line + strlen("FDSize:"), NULL, 10);
    fclose(status);
    ck_assert_uint_gt(size, 900);
    server_stop(&served);
}
END_TEST

START_TEST(a_fault_ends_readiness_and_then_the_process) {
    server doomed = START("slow.json", "--port=0", "--threads=2");
    int client = dial(&doomed), watcher = dial(&doomed);
    infer(client, "slow", DAWDLE(60001));
    EXPECT(client, 503, "error");
    get(watcher, "/v2/health/ready");
    EXPECT(watcher, 503, "{'ready':false}");
    infer(watcher, "slow", DAWDLE(0));
    EXPECT(watcher, 503, "error");
    close(client);
    close(watcher);
    ck_assert_int_eq(server_wait(&doomed), 1);
}
END_TEST

START_TEST(a_stuck_kernel_ends_its_requests_readiness_and_then_the_process) {
    server doomed = START(slow_files[_i], "--port=0", "--threads=1", "--device=cpu", "--max-in-flight=1",
                          "--stuck-ms=200", "--drain-ms=100000");
    int running = dial(&doomed), waiting = dial(&doomed), watcher = dial(&doomed);
    uv_sleep(400); /* an idle device is not stuck */
    get(watcher, "/v2/health/ready");
    EXPECT(watcher, 200, "true");

    infer(running, "slow", DAWDLE(60000));
    infer(waiting, "slow", DAWDLE(60000));
    EXPECT(running, 503, "stuck");
    EXPECT(waiting, 503, "stuck");
    get(watcher, "/v2/health/ready");
    EXPECT(watcher, 503, "{'ready':false}");
    infer(watcher, "slow", DAWDLE(0));
    EXPECT(watcher, 503, "stuck");
    ck_assert_int_eq(server_wait(&doomed), 1);
}
END_TEST

enum { SET_BYTES = 32 << 20 };

static void write_large_weights(void) {
    write_offset(".", 1, SET_BYTES / sizeof(float));
}

START_TEST(reloads_hold_two_sets_of_weights_at_most_and_one_between_them) {
    static const char reloads[] = "weir_reloads_total{model='slow',outcome='ok'}";
    server served = START_AFTER(write_large_weights, slow_files[_i], "--port=0", "--threads=2");
    int watcher = dial(&served), client = dial(&served);
    infer(client, "slow", DAWDLE(0));
    EXPECT(client, 200, "[0]");
    size_t at_start = await_number(watcher, "weir_device_bytes", SET_BYTES, SIZE_MAX);

    /* The batch keeps the first set on the device, so the second reload has to wait for it. */
    infer(client, "slow", DAWDLE(1000));
    await_running(watcher);
    for (size_t done = 0; done < 3; done++) {
        for (int i = 0; i < 20; i++) kill(served.pid, SIGHUP);
        await_number(watcher, reloads, done + 1, SIZE_MAX);
    }
    EXPECT(client, 200, "[1000]");
    await_number(watcher, "weir_device_used_bytes", SET_BYTES, SET_BYTES + MIB);
    await_number(watcher, "weir_device_bytes", 0, at_start + SET_BYTES + SET_BYTES / 4);
    close(client);
    close(watcher);
    server_stop(&served);
}
END_TEST

static int log_pipe[2];

static void log_to_pipe(void) {
    dup2(log_pipe[1], STDERR_FILENO);
}

START_TEST(a_reload_that_is_stuck_does_not_delay_the_stop) {
    ck_assert_int_eq(pipe2(log_pipe, O_CLOEXEC), 0);
    server served = START_AFTER(log_to_pipe, "fixed.json", "--port=0", "--device=cpu", "--drain-ms=100000");
    /* Nothing reads the log, so the reload blocks on its line. */
    fcntl(log_pipe[1], F_SETFL, O_NONBLOCK);
    while (write(log_pipe[1], "................", 16) > 0) continue;
    fcntl(log_pipe[1], F_SETFL, 0);
    kill(served.pid, SIGHUP);
    int watcher = dial(&served);
    await_metric(watcher, "weir_reloads_total{model='fixed',outcome='ok'} 1\n");
    close(watcher);
    server_stop(&served);
    close(log_pipe[0]);
    close(log_pipe[1]);
}
END_TEST

START_TEST(a_signal_ends_a_start_that_does_not_finish) {
    server starting = LAUNCH("fifo.json", "--port=0", "--device=cpu");
    char path[128];
    snprintf(path, sizeof path, "%s/fifo.json", starting.folder);
    int fifo = open(path, O_WRONLY | O_CLOEXEC); /* this returns once the server is reading it */
    kill(starting.pid, SIGHUP);
    kill(starting.pid, _i ? SIGINT : SIGTERM);
#ifdef __SANITIZE_THREAD__
    /* It holds a signal back until a blocked read returns. The file still has no end. */
    signal(SIGPIPE, SIG_IGN);
    dprintf(fifo, "%*s", 1 << 20, "");
#endif
    ck_assert_int_eq(server_wait(&starting), 0);
    close(fifo);
}
END_TEST

static void close_stdio_and_block_signals(void) {
    close(STDIN_FILENO);
    close(STDERR_FILENO);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

START_TEST(closed_streams_and_blocked_signals_from_a_parent_do_no_harm) {
    server served = START_AFTER(close_stdio_and_block_signals, "echo.json", "--port=0", "--device=cpu");
    int client = dial(&served);
    infer(client, "echo", X("[1,2]", "[1,2]"));
    EXPECT(client, 200, "[1,2]");
    close(client);
    server_stop(&served);
}
END_TEST

void add_lifecycle_tests(Suite *suite) {
    TCase *tests = tcase_create("lifecycle");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, mistakes_on_the_command_line_are_explained);
    tcase_add_test(tests, connections_bodies_and_idle_time_have_limits);
    tcase_add_test(tests, refused_connections_take_no_place_from_later_ones);
    tcase_add_loop_test(tests, behind_a_busy_device_requests_wait_overflow_time_out_cancel_and_drain, 0,
                        LENGTH(slow_files));
    tcase_add_test(tests, a_reload_reaches_every_loop_and_a_bad_one_changes_nothing);
    tcase_add_test(tests, the_table_of_descriptors_has_its_size_before_any_connection);
    tcase_add_test(tests, a_fault_ends_readiness_and_then_the_process);
    tcase_add_loop_test(tests, a_stuck_kernel_ends_its_requests_readiness_and_then_the_process, 0,
                        LENGTH(slow_files));
    tcase_add_loop_test(tests, reloads_hold_two_sets_of_weights_at_most_and_one_between_them, 0,
                        LENGTH(slow_files));
    tcase_add_test(tests, a_reload_that_is_stuck_does_not_delay_the_stop);
    tcase_add_loop_test(tests, a_signal_ends_a_start_that_does_not_finish, 0, 2);
    tcase_add_test(tests, closed_streams_and_blocked_signals_from_a_parent_do_no_harm);
    suite_add_tcase(suite, tests);
}
