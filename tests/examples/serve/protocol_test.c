/* The Open Inference Protocol and its binary extension. */
#include "client.h"

#include <stdio.h>
#include <unistd.h>

#define X_AND(members) "{" members ",'inputs':[{'name':'x','datatype':'FP32','shape':[1,2],'data':[1,2]}]}"
#define BINARY_X(shape, size)                                                                          \
    "{'parameters':{'binary_data_output':true},'inputs':[{'name':'x','datatype':'FP32','shape':" shape \
    ",'parameters':{'binary_data_size':" #size "}}]}"
#define TYPES(a, b, c, d)                                                                               \
    "{'inputs':[{'name':'a','datatype':'BOOL','shape':[2],'data':" a "},{'name':'b','datatype':'INT8'," \
    "'shape':[2],'data':" b "},{'name':'c','datatype':'FP16','shape':[4],'data':" c "},{'name':'d',"    \
    "'datatype':'INT64','shape':[],'data':" d "}]}"
#define LARGE(u, i)                                                    \
    "{'inputs':[{'name':'u','datatype':'UINT64','shape':[2],'data':" u \
    "},{'name':'i','datatype':'INT64','shape':[1],'data':" i "}]}"

static const struct {
    const char *path;
    int status;
    const char *text;
} pages[] = {
    {"/v2", 200, "'extensions':['binary_tensor_data','model_configuration','statistics']"},
    {"/v2/health/live", 200, "{'live':true}"},
    {"/v2/health/ready/?a=b", 200, "{'ready':true}"},
    {"http://test/v2/health/ready", 200, "{'ready':true}"},
    {"/v2/models/echo/versions/1/ready", 200, "{'name':'echo','ready':true}"},
    {"/v2/models/echo", 200, "'inputs':[{'name':'x','datatype':'FP32','shape':[-1,2]}]"},
    {"/v2/models/by%20columns/versions/1", 200, "'shape':[2,-1]"},
    {"/v2/models/fixed", 200, "'outputs':[{'name':'y','datatype':'FP32','shape':[2]}]"},
    {"/v2/models/echo/versions/10", 404, "only version 1"},
    {"/v2/models/echoes/ready", 404, "no model \\'echoes\\'"},
    {"/v2/models/%ff%22%00", 404, "no model \\'?\\'%00\\'"},
    {"/v2/models/echo/infer", 405, "takes POST"},
    {"/v2/model", 404, "nothing at /v2/model"},
    {"/v2/models", 200, "{'models':['echo','wide',"},
    {"/v2/models/", 200, "'sequence']}"},
    {"/v2/models/sequence", 200, "'outputs':[{'name':'y','datatype':'FP32','shape':[-1,-1]}]"},
    {"/v2/models/echo/config", 200,
     "'max_batch_size':8,'input':[{'name':'x','data_type':'TYPE_FP32','dims':[2]}]"},
    {"/v2/models/by%20columns/versions/1/config", 200,
     "'max_batch_size':0,'input':[{'name':'x','data_type':'TYPE_FP32','dims':[2,-1]}]"},
    {"/v2/models/echo/stats", 200, "{'model_stats':[{'name':'echo','version':'1',"},
    {"/v2/models/stats", 200, "},{'name':'wide','version':'1',"},
    {"/v2/repository/index", 405, "takes POST"},
    {"/metrics", 200, "weir_request_seconds_bucket{model='by columns',le='+Inf'} "},
};

START_TEST(pages_answer) {
    int client = dial(&common);
    for (size_t i = 0; i < LENGTH(pages); i++) {
        get(client, pages[i].path);
        EXPECT(client, pages[i].status, pages[i].text);
    }
}
END_TEST

static const struct {
    const char *model, *json;
    int status;
    const char *text;
} requests[] = {
    {"echo", X("[2,2]", "[1,2.5,-3,0.1]"), 200,
     "{'model_name':'echo','model_version':'1','outputs':[{'name':'y','datatype':'FP32','shape':[2,2],"
     "'data':[1,2.5,-3,0.100000001]}]}"},
    {"echo/versions/1", X("[2.0,2]", "[[1,2],[3,4]]"), 200, "[1,2,3,4]"},
    {"echo", "\xEF\xBB\xBF" X("[1,2]", "[100000000000000000000,-0.0]"), 200, "[1.00000002e+20,-0.0]"},
    {"echo", X("[2,2]", "['NaN','Infinity','-Infinity',0]"), 200, "['NaN','Infinity','-Infinity',0]"},
    {"echo", X_AND("'id':'a\\'\\n\xC3\xA9'"), 200, "'id':'a\\u0022\\u000a\xC3\xA9'"},
    {"echo", X_AND("'id':null,'outputs':null,'parameters':{'priority':1}"), 200, "'data':[1,2]"},
    {"fixed", X("[2]", "[1,2]"), 200, "[101,102]"},
    {"by%20columns", X("[2,3]", "[[1,2,3],[4,5,6]]"), 200, "'shape':[2,3],'data':[1,2,3,4,5,6]"},
    {"types", TYPES("[true,0]", "[-128,127]", "[65504,6e-8,2049,-2047.9]", "[-9223372036854775807]"), 200,
     "[true,false]},{'name':'B','datatype':'INT8','shape':[2],'data':[-128,127]},{'name':'C','datatype':'"
     "FP16',"
     "'shape':[4],'data':[65504,5.96046448e-08,2048,-2048]},{'name':'D','datatype':'INT64','shape':[],"
     "'data':[-9223372036854775807]}"},
    {"types", TYPES("[1,0]", "[0,128]", "[0,0,0,0]", "[0]"), 400,
     "element 1 of input \\'b\\' does not fit INT8"},
    {"types", TYPES("[1,0]", "[0,0]", "[0,0,65520,0]", "[0]"), 400, "does not fit FP16"},
    {"types", TYPES("[1,0]", "[0,0]", "[0,0,0,0]", "[0.5]"), 400, "does not fit INT64"},
    {"echo", "", 400, "no body"},
    {"echo", "{'inputs':", 400, "malformed JSON"},
    {"echo", "[]", 400, "\\'inputs\\' array"},
    {"echo", "{'inputs':[]}", 400, "\\'x\\' is missing"},
    {"echo", "{'inputs':[3]}", 400, "must be an object"},
    {"echo", "{'inputs':[{'name':'z'}]}", 400, "no input \\'z\\'"},
    {"echo", "{'inputs':[{'name':'x'},{'name':'x'}]}", 400, "named twice"},
    {"echo", "{'inputs':[{'name':'x','shape':[1,2],'datatype':'FP64'}]}", 400, "FP32, but has FP64"},
    {"echo", X("[1,3]", "[1,2,3]"), 400, "shape [1, 3], but the model expects [1, 2]"},
    {"echo", X("[9,2]", "[]"), 400, "9 rows, but the model takes 1 to 8"},
    {"echo", X("[0,2]", "[]"), 400, "0 rows"},
    {"echo", X("[-1,2]", "[]"), 400, "array of sizes"},
    {"echo", X("[4294967296,4294967296]", "[]"), 400, "array of sizes"},
    {"echo", X("[1,2]", "[1]"), 400, "has 1 elements, but its shape needs 2"},
    {"echo", X("[2,2]", "[[1,2,3],[4]]"), 400, "not nested as its shape is"},
    {"echo", X("[1,2]", "[1,1e39]"), 400, "does not fit FP32"},
    {"echo", X("[1,2]", "[1,'2']"), 400, "does not fit FP32"},
    {"echo", X("[2,2]", "[[NaN, Infinity ],[ -Infinity,null]]"), 200, "['NaN','Infinity','-Infinity','NaN']"},
    {"echo", X("[1,2]", "[18446744073709551615,-9223372036854775809]"), 200,
     "[1.84467441e+19,-9.22337204e+18]"},
    {"echo", "{'id':'[NaN,\\'',NaN:1}", 400, "malformed JSON"},
    {"echo", "{'id':'[NaN,\\'','inputs':[{'name':'x','datatype':'FP32','shape':[1,2],'data':[NaN,1]}]}", 200,
     "'id':'[NaN,\\u0022'"},
    {"echo", X_AND("'id':NaN"), 400, "malformed JSON"},
    {"echo", X_AND("'id':18446744073709551615"), 400, "must be a string"},
    {"echo", "[NaN,NaN,NaN,?]", 400, "malformed JSON at byte 14"},
    {"echo", X("[1,2]", "[1,NaNa]"), 400, "malformed JSON"},
    {"types", TYPES("[1,0]", "[0,0]", "[NaN,null,0,0]", "[0]"), 200, "['NaN','NaN',0,0]"},
    {"types", TYPES("[1,0]", "[0,0]", "[9223372036854775808,0,0,0]", "[0]"), 400, "does not fit FP16"},
    {"types", TYPES("[1,0]", "[0,null]", "[0,0,0,0]", "[0]"), 400, "does not fit INT8"},
    {"types", TYPES("[1,0]", "[0,NaN]", "[0,0,0,0]", "[0]"), 400, "does not fit INT8"},
    {"large", LARGE("[18446744073709551615,9223372036854775808]", "[-9223372036854775808]"), 200,
     "[18446744073709551615,9223372036854775808]},{'name':'I','datatype':'INT64','shape':[1],'data':[-"
     "9223372036854775808]"},
    {"large", LARGE("[18446744073709551616,0]", "[0]"), 400, "does not fit UINT64"},
    {"large", LARGE("[0,0]", "[9223372036854775808]"), 400, "does not fit INT64"},
    {"echo", X_AND("'id':7"), 400, "must be a string"},
    {"echo", X_AND("'outputs':[{'name':'z'}]"), 400, "no output \\'z\\'"},
    {"echo", X_AND("'outputs':[{'name':'y','parameters':{'classification':1}}]"), 400, "not supported"},
    {"echo", BINARY_X("[1,2]", 8), 400, "0 bytes of binary data, but its inputs take 8"},
    {"echo", BINARY_X("[1,2]", 4), 400, "binary_data_size of 8"},
    {"by%20columns", X("[2,10]", "[]"), 400, "a batch of 10, but the model takes at most 9"},
    {"pairs", X("[2]", "[1,2]"), 200, "[1,2]"},
    {"pairs", X("[4]", "[1,2,3,4]"), 200, "[1,2,3,4]"},
    {"pairs", X("[6]", "[]"), 400, "shape [6], but the model expects [4]"},
    {"sequence", X("[2,3]", "[1,2,3,4,5,6]"), 200, "'shape':[2,3],'data':[1,2,3,4,5,6]"},
    {"sequence", X("[1,10]", "[]"), 400, "a tokens of 10, but the model takes at most 9"},
    {"sequence", X("[1,0]", "[]"), 400, "{'error':'expected tokens from 1 to 9, found 0'}"},
    {"sequence", X("[3]", "[1,2,3]"), 400, "shape [3], but the model expects [2, 9]"},
};

START_TEST(each_request_gets_its_own_answer_and_spoils_no_other) {
    int client = dial(&common);
    for (size_t i = 0; i < LENGTH(requests); i++) {
        infer(client, requests[i].model, requests[i].json);
        infer(client, "echo", X("[1,2]", "[7,8]"));
        EXPECT(client, requests[i].status, requests[i].text);
        EXPECT(client, 200, "[7,8]");
    }
}
END_TEST

START_TEST(json_has_a_limit_of_values_that_text_does_not_count_toward) {
    static char filler[120001], json[sizeof filler + 256];
    for (size_t i = 0; i + 1 < sizeof filler; i++) filler[i] = "{},"[i % 3];
    int client = dial(&common);
    snprintf(json, sizeof json, X_AND("'more':[%s0]"), filler);
    infer(client, "echo", json);
    EXPECT(client, 400, "more values than this model");
    snprintf(json, sizeof json, X_AND("'more':'\\'%s'"), filler);
    infer(client, "echo", json);
    EXPECT(client, 200, "[1,2]");
}
END_TEST

static void expect_binary(int client, const void *data, size_t length) {
    reply heard = EXPECT(client, 200, "'binary_data_size':");
    ck_assert_uint_eq(heard.binary_length, length);
    ck_assert_msg(memcmp(heard.binary, data, length) == 0, "the binary data differs");
}

START_TEST(a_repeated_header_still_reads_new_data) {
    int client = dial(&common);
    for (int i = 0; i < 3; i++) {
        float x[] = {(float)i, 5};
        infer_binary(client, "echo", BINARY_X("[1,2]", 8), x, sizeof x);
        expect_binary(client, x, sizeof x);
    }
    float x[] = {1, 2, 3, 4};
    infer_binary(client, "fixed", BINARY_X("[1,2]", 8), x, 8);
    EXPECT(client, 400, "expects [2]");
    infer_binary(client, "echo", BINARY_X("[1,2]", 8), x, 8);
    expect_binary(client, x, 8);
    infer_binary(client, "echo", BINARY_X("[1,2]", 8), x, 7);
    EXPECT(client, 400, "7 bytes of binary data");
    infer_binary(client, "echo", "", x, sizeof x);
    expect_binary(client, x, sizeof x);
    infer_binary(client, "by%20columns", "", x, sizeof x);
    expect_binary(client, x, sizeof x);
    infer_binary(client, "sequence", "", x, sizeof x);
    EXPECT(client, 200, "'shape':[1,4]");
}
END_TEST

START_TEST(tensors_come_in_the_requests_order_and_either_form) {
    int client = dial(&common);
    infer_binary(client, "types",
                 "{'inputs':[{'name':'b','datatype':'INT8','shape':[2],'parameters':{'binary_data_size':2}},"
                 "{'name':'c','datatype':'FP16','shape':[4],'data':[1,2,3,4]},"
                 "{'name':'d','datatype':'INT64','shape':[],'data':[5]},"
                 "{'name':'a','datatype':'BOOL','shape':[2],'parameters':{'binary_data_size':2}}],"
                 "'parameters':{'binary_data_output':true},"
                 "'outputs':[{'name':'B'},{'name':'D','parameters':{'binary_data':false}},{'name':'A'}]}",
                 "\x09\x08\x01\x00", 4);
    reply heard = EXPECT(client, 200, "'data':[5]},{'name':'A'");
    ck_assert_uint_eq(heard.binary_length, 4);
    ck_assert_mem_eq(heard.binary, "\x09\x08\x01\x00", 4);
}
END_TEST

enum { WIDE = 262144 };

START_TEST(large_tensors_go_both_ways) {
    static float x[2 * WIDE];
    static char json[2 * WIDE + 256];
    for (size_t i = 0; i < LENGTH(x); i++) x[i] = (float)(i % 7);
    int client = dial(&common);
    infer_binary(client, "wide", BINARY_X("[2,262144]", 2097152), x, sizeof x);
    expect_binary(client, x, sizeof x);

    char *data = stpcpy(json, "{'inputs':[{'name':'x','datatype':'FP32','shape':[1,262144],'data':["),
         *at = data;
    for (size_t i = 0; i < WIDE; i++, at += 2) at[0] = (char)('0' + i % 7), at[1] = ',';
    stpcpy(at - 1, "]}]}");
    infer(client, "wide", json);
    EXPECT(client, 200, data);
}
END_TEST

START_TEST(connections_that_share_batches_get_their_own_rows) {
    int clients[32];
    for (size_t i = 0; i < LENGTH(clients); i++) clients[i] = dial(&common);
    for (int round = 0; round < 5; round++) {
        for (size_t i = 0; i < LENGTH(clients); i++)
            infer_binary(clients[i], "echo", BINARY_X("[1,2]", 8), (float[]){(float)i, (float)round}, 8);
        for (size_t i = 0; i < LENGTH(clients); i++)
            expect_binary(clients[i], (float[]){(float)i, (float)round}, 8);
    }
}
END_TEST

START_TEST(each_model_can_be_reached_whatever_the_others_are_named) {
    static const char *const names[] = {"a", "a/", "a/infer", "a/versions", "a/b/"};
    server served = START("name0.json", "name1.json", "name2.json", "name3.json", "name4.json", "--port=0",
                          "--threads=1", "--device=cpu");
    int client = dial(&served);
    for (size_t i = 0; i < 2 * LENGTH(names); i++) {
        const char *name = names[i / 2];
        char model[64], path[128], expected[64];
        snprintf(model, sizeof model, "%s%s", name, i % 2 ? "/versions/1" : "");
        snprintf(expected, sizeof expected, "name':'%s',", name);
        infer(client, model, X("[2]", "[1,2]"));
        EXPECT(client, 200, expected);
        snprintf(path, sizeof path, "/v2/models/%s", model);
        get(client, path);
        ck_assert_ptr_nonnull(strstr(EXPECT(client, 200, expected).body, "platform"));
        snprintf(path, sizeof path, "/v2/models/%s/ready", model);
        get(client, path);
        ck_assert_ptr_nonnull(strstr(EXPECT(client, 200, expected).body, "ready"));
    }
    close(client);
    server_stop(&served);
    ASSERT_EXITS(1, "\"a\" and \"a/ready\"", "name0.json", "name5.json", "--port=0", "--device=cpu");
    ASSERT_EXITS(1, "would share a path", "name6.json", "name0.json", "--port=0", "--device=cpu");
}
END_TEST

void add_protocol_tests(TCase *tests) {
    tcase_add_test(tests, each_model_can_be_reached_whatever_the_others_are_named);
    tcase_add_test(tests, pages_answer);
    tcase_add_test(tests, each_request_gets_its_own_answer_and_spoils_no_other);
    tcase_add_test(tests, json_has_a_limit_of_values_that_text_does_not_count_toward);
    tcase_add_test(tests, a_repeated_header_still_reads_new_data);
    tcase_add_test(tests, tensors_come_in_the_requests_order_and_either_form);
    tcase_add_test(tests, large_tensors_go_both_ways);
    tcase_add_test(tests, connections_that_share_batches_get_their_own_rows);
}
