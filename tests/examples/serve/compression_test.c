/* Bodies in gzip and deflate. */
#include "client.h"

#include <stdio.h>

#define ZLIB_CONST
#include <zlib.h>

enum { GZIP = MAX_WBITS + 16, DEFLATE = MAX_WBITS };

static const char json[] =
    "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"FP32\",\"shape\":[1,2],\"data\":[3,4]}]}";

typedef struct {
    unsigned char data[1 << 17];
    size_t length;
} packed;

/* Appends one member. */
static void pack(packed *to, int format, const void *data, size_t length) {
    z_stream stream = {.next_in = data,
                       .avail_in = (uInt)length,
                       .next_out = to->data + to->length,
                       .avail_out = (uInt)(sizeof to->data - to->length)};
    ck_assert_int_eq(deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, format, 8, Z_DEFAULT_STRATEGY),
                     Z_OK);
    ck_assert_int_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    to->length += stream.total_out;
    deflateEnd(&stream);
}

static void post(int client, const char *fields, const void *body, size_t length) {
    char head[256];
    snprintf(head, sizeof head,
             "POST /v2/models/echo/infer HTTP/1.1\r\nHost: a\r\n%s\r\nContent-Length: %zu\r\n\r\n", fields,
             length);
    say(client, head);
    if (length) say_bytes(client, body, length);
}

START_TEST(a_body_may_be_in_either_coding_and_in_several_members) {
    int client = dial(&common);
    packed whole = {0}, halves = {0};
    pack(&whole, DEFLATE, json, strlen(json));
    post(client, "Content-Encoding: Deflate", whole.data, whole.length);
    EXPECT(client, 200, "[3,4]");
    pack(&halves, GZIP, json, 20);
    pack(&halves, GZIP, json + 20, strlen(json) - 20);
    post(client, "Content-Encoding: identity, gzip", halves.data, halves.length);
    EXPECT(client, 200, "[3,4]");
}
END_TEST

START_TEST(damage_is_named_and_spoils_no_later_request) {
    int client = dial(&common);
    packed body = {0};
    pack(&body, GZIP, json, strlen(json));
    for (size_t length = 0; length < body.length; length += 7) {
        post(client, "Content-Encoding: gzip", body.data, length);
        EXPECT(client, 400, "cannot be inflated: it ends early");
    }
    post(client, "Content-Encoding: gzip", body.data, body.length + 4);
    EXPECT(client, 400, "cannot be inflated");
    post(client, "Content-Encoding: gzip\r\nInference-Header-Content-Length: 9999", body.data, body.length);
    EXPECT(client, 400, "past the body");
    post(client, "Content-Encoding: gzip", body.data, body.length);
    EXPECT(client, 200, "[3,4]");
    body.data[body.length - 6] ^= 1;
    post(client, "Content-Encoding: gzip", body.data, body.length);
    EXPECT(client, 400, "incorrect data check");
}
END_TEST

START_TEST(inflating_stops_at_the_limit) {
    static char zeros[4 << 20];
    static packed body;
    body.length = 0;
    for (int member = 0; member < 16; member++) pack(&body, GZIP, zeros, sizeof zeros);
    int client = dial(&common);
    post(client, "Content-Encoding: gzip", body.data, body.length);
    EXPECT(client, 413, "once inflated, the body is over the limit");
    await_number(client, "weir_buffered_bytes", 0, 4 * MIB);
}
END_TEST

static const struct {
    const char *accepted, *coding;
    int format;
} replies[] = {{"Accept-Encoding: gzip", "Content-Encoding: gzip\r\n", GZIP},
               {"Accept-Encoding: deflate", "Content-Encoding: deflate\r\n", DEFLATE},
               {"Accept-Encoding: gzip, deflate", NULL, 0},
               {"Accept-Encoding: gzip;q=0", NULL, 0},
               {"Accept-Encoding: br", NULL, 0}};

START_TEST(a_reply_is_compressed_if_one_coding_is_asked_for) {
    int client = dial(&common);
    for (size_t i = 0; i < LENGTH(replies); i++) {
        post(client, replies[i].accepted, json, strlen(json));
        reply heard = hear(client);
        if (!replies[i].coding) {
            ck_assert(!strstr(heard.head, "Content-Encoding") && strstr(heard.body, "[3,4]"));
            continue;
        }
        ck_assert_ptr_nonnull(strstr(heard.head, replies[i].coding));
        char text[256] = "";
        z_stream stream = {.next_in = (const Bytef *)heard.body,
                           .avail_in = (uInt)heard.length,
                           .next_out = (Bytef *)text,
                           .avail_out = sizeof text - 1};
        ck_assert_int_eq(inflateInit2(&stream, replies[i].format), Z_OK);
        ck_assert_int_eq(inflate(&stream, Z_FINISH), Z_STREAM_END);
        inflateEnd(&stream);
        ck_assert_ptr_nonnull(strstr(text, "[3,4]"));
    }
}
END_TEST

void add_compression_tests(TCase *tests) {
    tcase_add_test(tests, a_body_may_be_in_either_coding_and_in_several_members);
    tcase_add_test(tests, damage_is_named_and_spoils_no_later_request);
    tcase_add_test(tests, inflating_stops_at_the_limit);
    tcase_add_test(tests, a_reply_is_compressed_if_one_coding_is_asked_for);
}
