/* HTTP/1.1 as clients really speak it. */
#include "client.h"

#include <poll.h>
#include <stdio.h>

#define POST "POST /v2/models/echo/infer HTTP/1.1\r\nHost: a\r\n"
#define CHUNKED                                                       \
    POST "Transfer-Encoding: chunked\r\n\r\nb;a=b\r\n{'inputs':[\r\n" \
         "39\r\n{'name':'x','datatype':'FP32','shape':[1,2],'data':[1,2]}\r\n2\r\n]}\r\n0\r\nA: b\r\n\r\n"

START_TEST(a_chunked_request_may_arrive_in_any_pieces) {
    int client = dial(&common);
    say(client, CHUNKED "\r\n" CHUNKED);
    for (const char *at = CHUNKED; *at; at++, uv_sleep(1)) say(client, (char[]){*at, '\0'});
    for (int i = 0; i < 3; i++) EXPECT(client, 200, "'data':[1,2]");
}
END_TEST

START_TEST(a_client_that_expects_continue_gets_it) {
    int client = dial(&common);
    say(client, POST "Empty:\r\nexpect: 100-Continue \r\nContent-Length: 70\r\n\r\n");
    EXPECT(client, 100, "");
    say(client, X("[1,2]", "[3,4]"));
    EXPECT(client, 200, "[3,4]");
}
END_TEST

START_TEST(head_old_clients_and_offers_to_upgrade_keep_the_connection) {
    int client = dial(&common);
    say(client, "HEAD /v2/health/live HTTP/1.1\r\nHost: a\r\n\r\n"
                "GET /v2 HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n"
                "GET /v2 HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" POST
                "Content-Encoding: br\r\nContent-Length: 2\r\n\r\nab" POST
                "Inference-Header-Content-Length: 3\r\nContent-Length: 2\r\n\r\nab"
                "GET /v2 HTTP/1.0\r\n\r\n");
    ck_assert_uint_eq(hear_head(client).length, strlen("{'live':true}"));
    EXPECT(client, 200, "weir-serve");
    ck_assert_ptr_nonnull(strstr(hear(client).head, "Connection: keep-alive"));
    EXPECT(client, 415, "gzip or deflate");
    EXPECT(client, 400, "past the body");
    EXPECT(client, 200, "weir-serve");
    ck_assert(is_closed(client));
}
END_TEST

static const struct {
    const char *request;
    int status;
    const char *text;
} broken[] = {
    {"hello\r\n\r\n", 400, "malformed HTTP"},
    {POST "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", 400, "malformed HTTP"},
    {POST "Inference-Header-Content-Length: -1\r\n\r\n", 400, "one number"},
    {POST "Content-Length: 67108865\r\nExpect: 100-continue\r\n\r\n", 413, "67108864 bytes"},
    {POST "Transfer-Encoding: gzip, chunked\r\n\r\n", 501, "chunked"},
    {POST "Content-Length: 9\r\n\r\n{", 400, "ends early"},
};

START_TEST(broken_http_is_explained_after_the_replies_before_it) {
    int client = dial(&common);
    say(client, CHUNKED);
    say(client, broken[_i].request);
    shutdown(client, SHUT_WR);
    EXPECT(client, 200, "[1,2]");
    EXPECT(client, broken[_i].status, broken[_i].text);
    ck_assert(is_closed(client));
}
END_TEST

START_TEST(a_client_that_does_not_read_is_held_back_and_loses_nothing) {
    enum { ROW = 1 << 20, MOST = 200 };
    static char request[ROW + 256];
    size_t head = (size_t)sprintf(request,
                                  "POST /v2/models/wide/infer HTTP/1.1\r\nHost: a\r\nContent-Length: %d\r\n"
                                  "Inference-Header-Content-Length: 0\r\n\r\n",
                                  ROW);
    int client = dial(&common);
    size_t size = head + ROW, sent = 0;
    while (poll(&(struct pollfd){.fd = client, .events = POLLOUT}, 1, 200) == 1) {
        ck_assert_uint_lt(sent / size, MOST);
        request[head] = (char)(sent / size);
        ssize_t count = send(client, request + sent % size, size - sent % size, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count > 0) sent += (size_t)count;
    }
    ck_assert_uint_gt(sent / size, 0);
    for (size_t i = 0; i < sent / size; i++) {
        reply heard = EXPECT(client, 200, "'binary_data_size':1048576");
        ck_assert_uint_eq((unsigned char)*heard.binary, i);
    }
}
END_TEST

START_TEST(a_taken_port_is_refused) {
    char port[16];
    snprintf(port, sizeof port, "%d", common.port);
    ASSERT_EXITS(1, "already in use", "echo.json", "--port", port);
}
END_TEST

void add_http_tests(TCase *tests) {
    tcase_add_test(tests, a_chunked_request_may_arrive_in_any_pieces);
    tcase_add_test(tests, a_client_that_expects_continue_gets_it);
    tcase_add_test(tests, head_old_clients_and_offers_to_upgrade_keep_the_connection);
    tcase_add_loop_test(tests, broken_http_is_explained_after_the_replies_before_it, 0, LENGTH(broken));
    tcase_add_test(tests, a_client_that_does_not_read_is_held_back_and_loses_nothing);
    tcase_add_test(tests, a_taken_port_is_refused);
}
