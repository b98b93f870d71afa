/* The image server, as its clients and its operator see it. */
#include "client.h"
#include "random.h"

#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

/* So that a slow machine times nothing out. */
#define NO_TIMEOUT "--timeout-ms 0"

static void check_size(server running, int width, int height) {
    image sent = random_image(width, height);
    expect_outline(send_image(running, sent, 0), sent);
}

/* Its run takes many turns of the server's loop, and well over a millisecond. */
static image slow_image(void) {
    int side = on_gpu() ? 4096 : 1024;
    return random_image(side, side);
}

START_TEST(images_of_many_sizes_match_the_reference) {
    static const int sizes[][2] = {{0, 0}, {0, 7},   {7, 0},   {1, 1},    {1, 300},  {300, 1},
                                   {2, 2}, {16, 16}, {17, 15}, {4096, 3}, {3, 4096}, {1100, 1000}};
    server running = start_server(NO_TIMEOUT);
    for (size_t i = 0; i < LENGTH(sizes); i++) check_size(running, sizes[i][0], sizes[i][1]);
    dice sides = {1};
    for (int i = 0; i < 40; i++) {
        int width = (int)between(&sides, 1, 190);
        check_size(running, width, (int)between(&sides, 1, 190));
    }
    stop_server(running, "");
}
END_TEST

START_TEST(a_template_serves_the_images_that_fit_it_from_the_first) {
    static const int sizes[][2] = {{150, 131}, {0, 0}, {200, 200}, {201, 3}, {1, 200}, {9, 0}};
    server running = start_server(NO_TIMEOUT " --prepare 200");
    for (size_t i = 0; i < LENGTH(sizes); i++) check_size(running, sizes[i][0], sizes[i][1]);
    stop_server(running, "6 images, 0 as cached graphs and 5 through the template");
}
END_TEST

START_TEST(clients_at_the_same_time_get_their_own_images_and_one_too_many_is_refused) {
    enum { MAX_IMAGES = 64 };
    server running = start_server(NO_TIMEOUT);
    image sent[MAX_IMAGES];
    int sockets[MAX_IMAGES];
    for (int i = 0; i < MAX_IMAGES; i++) {
        sent[i] = random_image(20 + i, 90 - i);
        sockets[i] = send_image(running, sent[i], 1);
    }
    await_read(running);
    expect_error(send_image(running, sent[0], 0), "busy");
    for (int i = 0; i < MAX_IMAGES; i++) send_bytes(sockets[i], &sent[i].pixels[sent[i].count - 1], 1);
    for (int i = 0; i < MAX_IMAGES; i++) expect_outline(sockets[i], sent[i]);
    check_size(running, 5, 5);
    stop_server(running, "");
}
END_TEST

START_TEST(a_header_may_come_in_pieces_and_have_comments) {
    static const char *const pieces[] = {"P", "5\r\n# 9 by", " 9\n1", "2\t3 #\n25", "5", "\n"};
    server running = start_server(NO_TIMEOUT);
    image sent = random_image(12, 3);
    sent.pixels[0] = '\n';
    int socket = connect_to(running);
    for (size_t i = 0; i < LENGTH(pieces); i++) {
        send_text(socket, pieces[i]);
        await_read(running);
    }
    send_bytes(socket, sent.pixels, sent.count);
    send_text(socket, "more than the image");
    expect_outline(socket, sent);
    stop_server(running, "");
}
END_TEST

START_TEST(bad_input_gets_a_reply_that_names_the_cause) {
    static const char *const cases[][2] = {{"P2 1 1 255\n7", "starts with P5"},
                                           {"GET / HTTP/1.1\r\n\r\n", "starts with P5"},
                                           {"P51 1 255\n", "whole numbers"},
                                           {"P5 -1 1 255\n", "whole numbers"},
                                           {"P5 2x2 255\n", "whole numbers"},
                                           {"P5 1 1 65535\n", "must be 255"},
                                           {"P5 1 1 255x", "white space"},
                                           {"P5 4097 1 255\n", "up to 4096"},
                                           {"P5 1 4294967297 255\n", "up to 4096"},
                                           {"", "cut short"},
                                           {"P5 2 2", "cut short"},
                                           {"P5 2 2 255\nabc", "cut short"}};
    server running = start_server(NO_TIMEOUT);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        int socket = connect_to(running);
        send_text(socket, cases[i][0]);
        ck_assert_int_eq(shutdown(socket, SHUT_WR), 0);
        expect_error(socket, cases[i][1]);
    }

    char endless[2000];
    memset(endless, '#', sizeof endless);
    int socket = connect_to(running);
    send_text(socket, "P5 ");
    send_bytes(socket, endless, sizeof endless);
    expect_error(socket, "longer than 1024");

    image oversize = random_image(5000, 1000); /* the reply must survive the pixels that follow the header */
    expect_error(send_image(running, oversize, 0), "too large");
    free(oversize.pixels);
    check_size(running, 9, 9);
    stop_server(running, "");
}
END_TEST

START_TEST(a_run_that_takes_too_long_times_out) {
    server running = start_server("--timeout-ms 1");
    image sent = slow_image();
    expect_error(send_image(running, sent, 0), "1 ms");
    free(sent.pixels);
    stop_server(running, "1 ms");
}
END_TEST

/* The server is left paused, with the last pixel to read. */
static int send_and_pause(server running, image sent) {
    int socket = send_image(running, sent, 1);
    await_read(running);
    pause_server(running);
    send_bytes(socket, &sent.pixels[sent.count - 1], 1);
    return socket;
}

START_TEST(a_disconnect_cancels_the_run) {
    server running = start_server(NO_TIMEOUT);
    image sent = slow_image();
    close(send_and_pause(running, sent));
    resume_server(running);
    free(sent.pixels);
    check_size(running, 30, 20);
    stop_server(running, "cancelled");
}
END_TEST

START_TEST(a_signal_lets_runs_finish_and_closes_the_other_connections) {
    server running = start_server(NO_TIMEOUT);
    image sent = slow_image();
    int idle = connect_to(running), busy = send_and_pause(running, sent);
    ck_assert_int_eq(kill(running.pid, _i ? SIGINT : SIGTERM), 0);
    resume_server(running);
    expect_outline(busy, sent);
    char nothing[8];
    ck_assert_uint_eq(receive_all(idle, nothing, sizeof nothing), 0);
    await_server(running, "");
}
END_TEST

static void assert_exits(const char *words, int code, const char *text) {
    int input = memory_file(""), output = memory_file("");
    int status =
        await_child(start_child("image_server", words, (child_streams){input, output, output, NULL}), NULL);
    char printed[2048];
    take_text(output, printed, sizeof printed);
    close(input);
    ck_assert_msg(ended_as(status, printed, code, text), "it ended with %d: %s", status, printed);
}

START_TEST(bad_options_and_a_port_in_use_are_explained) {
    assert_exits("--help", 0, "Usage");
    assert_exits("--host", 2, "no option '--host'");
    assert_exits("--port", 2, "--port needs a number");
    assert_exits("--port 65536", 2, "from 0 to 65535");
    assert_exits("--timeout-ms 5s", 2, "--timeout-ms needs a number");
    server running = start_server("");
    char words[32];
    snprintf(words, sizeof words, "--port %d", running.port);
    assert_exits(words, 1, "already in use");
    stop_server(running, "");
}
END_TEST

int main(void) {
    Suite *suite = suite_create("images");
    TCase *tests = add_program_case(suite, "server");
    tcase_add_test(tests, images_of_many_sizes_match_the_reference);
    tcase_add_test(tests, a_template_serves_the_images_that_fit_it_from_the_first);
    tcase_add_test(tests, clients_at_the_same_time_get_their_own_images_and_one_too_many_is_refused);
    tcase_add_test(tests, a_header_may_come_in_pieces_and_have_comments);
    tcase_add_test(tests, bad_input_gets_a_reply_that_names_the_cause);
    tcase_add_test(tests, a_run_that_takes_too_long_times_out);
    tcase_add_test(tests, a_disconnect_cancels_the_run);
    tcase_add_loop_test(tests, a_signal_lets_runs_finish_and_closes_the_other_connections, 0, 2);
    tcase_add_test(tests, bad_options_and_a_port_in_use_are_explained);
    return run_suite(suite, true);
}
