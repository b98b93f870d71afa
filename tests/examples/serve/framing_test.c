/* What RFC 9112 and RFC 9110 ask of a server. */
#include "client.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define HOST "Host: a\r\n"
#define GET "GET /v2 HTTP/1.1\r\n"
#define POST "POST /v2/models/echo/infer HTTP/1.1\r\n" HOST
#define CHUNKED POST "Transfer-Encoding: chunked\r\n\r\n"
#define BODY X("[1,2]", "[1,2]") /* 70 bytes, or 46 in hexadecimal */
#define CHUNKS "46\r\n" BODY "\r\n0\r\n\r\n"

typedef struct {
    const char *request;
    int status;
} example;

static const example forbidden[] = {
    /* The request line. */
    {"GET  /v2 HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET /v2  HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET /v2 HTTP/1.1 \r\n" HOST "\r\n", 400},
    {"GET /v2 RTSP/1.0\r\n" HOST "\r\n", 400},
    {"GET /v2 HTTP/1.10\r\n" HOST "\r\n", 400},
    {"GET /v2\r\n" HOST "\r\n", 400},
    {"GET /v2 HTTP/3.0\r\n" HOST "\r\n", 505},
    {"GET /v\t2 HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET /\xC3\xA9 HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET /v2#a HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET v2 HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET * HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET http:///v2 HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET http://user@a/v2 HTTP/1.1\r\n" HOST "\r\n", 400},
    {"GET ftp://a/v2 HTTP/1.1\r\n" HOST "\r\n", 400},
    /* Lines and fields. */
    {"GET /v2 HTTP/1.1\n" HOST "\r\n", 400},
    {"\r" GET HOST "\r\n", 400},
    {GET "Host: a\n\r\n", 400},
    {GET HOST "\n", 400},
    {GET HOST "\rA", 400},
    {GET HOST "A: b\rc\r\n\r\n", 400},
    {GET HOST "A: b\x01\r\n\r\n", 400},
    {GET HOST "A: b\r\n c\r\n\r\n", 400},
    {GET HOST "A:\r\n\tc\r\n\r\n", 400},
    {GET " " HOST "\r\n", 400},
    {GET "Host : a\r\n\r\n", 400},
    {GET HOST "A\t: b\r\n\r\n", 400},
    {GET HOST "A b: c\r\n\r\n", 400},
    {GET HOST ": b\r\n\r\n", 400},
    {GET HOST "A\r\n\r\n", 400},
    /* Host. */
    {GET "\r\n", 400},
    {"GET http://a/v2 HTTP/1.1\r\n\r\n", 400},
    {GET HOST HOST "\r\n", 400},
    {"GET /v2 HTTP/1.0\r\n" HOST HOST "\r\n", 400},
    {GET "Host: a b\r\n\r\n", 400},
    {GET "Host: a/b\r\n\r\n", 400},
    {GET "Host: user@a\r\n\r\n", 400},
    {GET "Host: a:b\r\n\r\n", 400},
    {GET "Host: a%4\r\n\r\n", 400},
    {GET "Host: [::1\r\n\r\n", 400},
    {GET "Host: [::g]\r\n\r\n", 400},
    /* The body's length. */
    {POST "Content-Length : 70\r\n\r\n" BODY, 400},
    {POST "Content-Length: 70\r\nContent-Length: 71\r\n\r\n" BODY, 400},
    {POST "Content-Length: 70, 71\r\n\r\n" BODY, 400},
    {POST "Content-Length: 7 0\r\n\r\n" BODY, 400},
    {POST "Content-Length: +70\r\n\r\n" BODY, 400},
    {POST "Content-Length: 0x46\r\n\r\n" BODY, 400},
    {POST "Content-Length:\r\n\r\n", 400},
    {POST "Content-Length: 18446744073709551686\r\n\r\n" BODY, 400},
    {POST "Content-Length: 70\r\nTransfer-Encoding: chunked\r\n\r\n" CHUNKS, 400},
    {POST "Transfer-Encoding: chunked\r\nContent-Length: 70\r\n\r\n" CHUNKS, 400},
    {POST "Transfer-Encoding:\r\nContent-Length: 70\r\n\r\n" BODY, 400},
    {POST "Transfer-Encoding : chunked\r\n\r\n" CHUNKS, 400},
    {POST "Transfer-Encoding: gzip\r\n\r\n", 400},
    {POST "Transfer-Encoding: chunked, gzip\r\n\r\n" CHUNKS, 400},
    {POST "Transfer-Encoding: chunked, chunked\r\n\r\n" CHUNKS, 400},
    {POST "Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked\r\n\r\n" CHUNKS, 400},
    {POST "Transfer-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n" CHUNKS, 501},
    {"POST /v2 HTTP/1.0\r\nConnection: keep-alive\r\nTransfer-Encoding: chunked\r\n\r\n" CHUNKS, 400},
    /* Chunks. */
    {CHUNKED "46\n" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED "46\rX" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED "46;a\nb\r\n" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED "46;a='\n'\r\n" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED "46 1\r\n" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED " 46\r\n" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED "0x46\r\n" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED "\r\n" CHUNKS, 400},
    {CHUNKED "10000000000000046\r\n" BODY "\r\n0\r\n\r\n", 400},
    {CHUNKED "46\r\n" BODY "XX0\r\n\r\n", 400},
    {CHUNKED "46\r\n" BODY "0\r\n\r\n", 400},
    {CHUNKED "46\r\n" BODY "\n0\r\n\r\n", 400},
    {CHUNKED "46\r\n" BODY "\r\n0\r\n\n", 400},
    {CHUNKED "46\r\n" BODY "\r\n0\r\n: b\r\n\r\n", 400},
    {CHUNKED "46\r\n" BODY "\r\n0\r\nA : b\r\n\r\n", 400},
    {CHUNKED "46\r\n" BODY "\r\n0\r\nA: b\r\n c\r\n\r\n", 400},
    {"POST /nothing HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n1\r\naXX0\r\n\r\n", 400},
};

static const example allowed[] = {
    {"\r\n" GET HOST "\r\n", 200},
    {"GET /v2 HTTP/1.2\r\n" HOST "\r\n", 200},
    {"GET HTTPS://[::1]:8/v2?a HTTP/1.1\r\n" HOST "\r\n", 200},
    {"GET http://a?/v2 HTTP/1.1\r\n" HOST "\r\n", 404},
    {"OPTIONS * HTTP/1.1\r\n" HOST "\r\n", 404},
    {GET "Host:\r\n\r\n", 200},
    {GET HOST "Proxy-Connection: close\r\n\r\n", 200},
    {GET "hOST:\t[::ffff:1.2.3.4]:80 \t\r\n\r\n", 200},
    {GET "Host: my_pod-1.%41:\r\nA: \xC3\xA9\tb\r\n\r\n", 200},
    {POST "Content-Length: 070 \r\n\r\n" BODY, 200},
    {POST "Transfer-Encoding: Chunked\r\n\r\n0046;a;b='c'\r\n" BODY "\r\n0\r\nHost: b\r\n\r\n", 200},
    {CHUNKED "3\r\n\r \n\r\n" CHUNKS, 200},
    {"POST /nothing HTTP/1.1\r\n" HOST "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n" CHUNKS, 404},
    {"PUT /v2 HTTP/1.1\r\n" HOST "Content-Length: 70\r\n\r\n" BODY, 405},
};

typedef enum { AS_FIRST, AFTER_ANOTHER, BYTE_BY_BYTE, WAY_COUNT } way;

/* A good request follows it, which shows where the server took it to end. */
static int send_example(const example *sent, way how) {
    int client = dial(&common);
    if (how == AFTER_ANOTHER) get(client, "/v2");
    if (how == BYTE_BY_BYTE)
        for (const char *at = sent->request; *at; at++, usleep(50)) say(client, (char[]){*at, '\0'});
    else
        say(client, sent->request);
    get(client, "/v2/health/live");
    if (how == AFTER_ANOTHER) EXPECT(client, 200, "weir-serve");
    reply heard = hear(client);
    ck_assert_msg(heard.status == sent->status, "%s\ngot %d %s", sent->request, heard.status, heard.body);
    return client;
}

START_TEST(a_forbidden_request_gets_one_error_and_ends_the_connection) {
    for (way how = AS_FIRST; how < WAY_COUNT; how++)
        ck_assert_msg(is_closed(send_example(&forbidden[_i], how)), "%s\nstays open", forbidden[_i].request);
}
END_TEST

START_TEST(an_unusual_request_that_is_allowed_keeps_the_connection) {
    for (way how = AS_FIRST; how < WAY_COUNT; how++) {
        int client = send_example(&allowed[_i], how);
        EXPECT(client, 200, "{'live':true}");
        close(client);
    }
}
END_TEST

START_TEST(a_request_that_does_not_persist_ends_the_connection) {
    static const example closing[] = {{GET HOST "Connection: close\t\r\n\r\n", 200},
                                      {"GET /v2 HTTP/1.0\r\nConnection: keep-alive, close\r\n\r\n", 200},
                                      {"GET /v2 HTTP/1.0\r\nProxy-Connection: keep-alive\r\n\r\n", 200}};
    for (size_t i = 0; i < LENGTH(closing); i++) ck_assert(is_closed(send_example(&closing[i], AS_FIRST)));
}
END_TEST

START_TEST(an_unknown_method_is_not_implemented) {
    ck_assert(is_closed(send_example(&(example){"BREW /v2 HTTP/1.1\r\n" HOST "\r\n", 501}, AS_FIRST)));
}
END_TEST

START_TEST(each_part_of_a_request_has_a_limit) {
    static const example starts[] = {{"GET /", 414},
                                     {POST "Cookie: ", 431},
                                     {CHUNKED "1\r\na\r\n1;", 431},
                                     {CHUNKED "1\r\na\r\n0\r\nA: ", 431}};
    static char filler[40000];
    memset(filler, 'a', sizeof filler - 1);
    for (size_t i = 0; i < LENGTH(starts); i++) {
        int client = dial(&common);
        say(client, starts[i].request);
        say(client, filler);
        EXPECT(client, starts[i].status, "32768 bytes");
        ck_assert(is_closed(client));
    }
}
END_TEST

static time_t date_of(reply heard) {
    const char *field = strstr(heard.head, "\r\nDate: ");
    struct tm parts = {0};
    ck_assert_msg(field && strptime(field, "\r\nDate: %a, %d %b %Y %T GMT\r\n", &parts), "%s", heard.head);
    return timegm(&parts);
}

START_TEST(replies_have_the_present_date) {
    int client = dial(&common);
    get(client, "/nothing");
    time_t first = date_of(hear(client));
    for (int i = 1; i <= 2; i++) { /* the second head differs from the one before only in its date */
        while (time(NULL) < first + i - 1) uv_sleep(20);
        time_t before = time(NULL);
        infer(client, "echo", BODY);
        time_t date = date_of(hear(client));
        ck_assert(date >= before && date <= time(NULL));
        first = date;
    }
}
END_TEST

START_TEST(a_client_that_expects_continue_is_spared_a_useless_body) {
    static const example heads[] = {
        {"POST /nothing HTTP/1.1\r\n" HOST "Content-Length: 9\r\n", 404},
        {POST "Content-Encoding: gzip, gzip\r\nContent-Length: 9\r\n", 415},
        {POST "Content-Length: 2000000\r\n", 400},
    };
    for (size_t i = 0; i < LENGTH(heads); i++) {
        int client = dial(&common);
        say(client, heads[i].request);
        say(client, "Expect: other, 100-continue\r\n\r\n");
        ck_assert_ptr_nonnull(strstr(EXPECT(client, heads[i].status, "error").head, "Connection: close"));
        ck_assert(is_closed(client));
    }
}
END_TEST

void add_framing_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_forbidden_request_gets_one_error_and_ends_the_connection, 0,
                        LENGTH(forbidden));
    tcase_add_loop_test(tests, an_unusual_request_that_is_allowed_keeps_the_connection, 0, LENGTH(allowed));
    tcase_add_test(tests, a_request_that_does_not_persist_ends_the_connection);
    tcase_add_test(tests, an_unknown_method_is_not_implemented);
    tcase_add_test(tests, each_part_of_a_request_has_a_limit);
    tcase_add_test(tests, replies_have_the_present_date);
    tcase_add_test(tests, a_client_that_expects_continue_is_spared_a_useless_body);
}
