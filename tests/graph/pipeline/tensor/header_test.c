#include "files.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define NPY(descr, shape) "{'descr': " descr ", 'fortran_order': False, 'shape': " shape ", }\n"
#define ENTRY(name, dtype, shape, offsets) \
    "'" name "':{'dtype':'" dtype "','shape':" shape ",'data_offsets':" offsets "}"

static const float six[] = {1, 2, 3, 4, 5, 6};

typedef struct {
    const char *header;
    weir_status status;
    const char *text;
} refusal;

START_TEST(npy_headers_of_every_version_and_style_are_read) {
    static const char *const headers[] = {
        NPY("'<f4'", "(2, 3)"), NPY("u'<f4'", "(2L, 3L)"),
        "{\"shape\":(2,3,),\"fortran_order\":False,\"descr\":\"=f4\"}   \r\n"};
    for (int i = 0; i < 9; i++) {
        save_npy(1 + i / 3, headers[i % 3], six, sizeof six);
        const weir_tensor *t = open_tensor(NULL);
        ck_assert(t->type == WEIR_F32 && t->rank == 2 && t->shape[0] == 2 && t->shape[1] == 3);
        float got[6];
        ASSERT_OK(weir_tensor_read(file, t, 0, t->count, WEIR_F32, got, &err));
        ck_assert_mem_eq(got, six, sizeof six);
    }
    ASSERT_NULL(weir_tensor_file_find(file, "w", &err), WEIR_ERR_INVALID, "one tensor, with no name");
    save_npy(4, headers[0], six, sizeof six);
    ASSERT_UNOPENED(WEIR_ERR_UNSUPPORTED, "version 4.0");
}
END_TEST

START_TEST(scalars_and_empty_arrays_are_read) {
    const weir_tensor *t = open_array("<f4", true, "", six + 4, 4);
    float got;
    ck_assert(t->rank == 0 && t->count == 1);
    ASSERT_OK(weir_tensor_read(file, t, 0, 1, WEIR_F32, &got, &err));
    ck_assert_float_eq(got, 5);
    t = open_array("<f8", true, "3, 0, 2", NULL, 0);
    ck_assert(t->rank == 3 && t->count == 0);
    ASSERT_OK(weir_tensor_read(file, t, 0, 0, WEIR_F32, NULL, &err));
    WEIR_AUTO weir_buffer *empty = weir_buffer_new(ctx, WEIR_F32, 0, &err);
    ASSERT_OK(weir_tensor_upload(file, t, empty, &err));
}
END_TEST

START_TEST(bad_npy_headers_are_refused_with_the_cause) {
    static const refusal cases[] = {
        {NPY("'|O'", "(1,)"), WEIR_ERR_UNSUPPORTED, "tensor: the object dtype '|O'"},
        {NPY("[('a', '<f4')]", "(1,)"), WEIR_ERR_UNSUPPORTED, "structured dtype"},
        {NPY("'<c8'", "(1,)"), WEIR_ERR_UNSUPPORTED, "complex dtype '<c8'"},
        {NPY("'|S3'", "(1,)"), WEIR_ERR_UNSUPPORTED, "string dtype '|S3'"},
        {NPY("'<U3'", "(1,)"), WEIR_ERR_UNSUPPORTED, "string dtype '<U3'"},
        {NPY("'<M8[ns]'", "(1,)"), WEIR_ERR_UNSUPPORTED, "datetime dtype '<M8[ns]'"},
        {NPY("'<m8[s]'", "(1,)"), WEIR_ERR_UNSUPPORTED, "timedelta dtype '<m8[s]'"},
        {NPY("'|V2'", "(1,)"), WEIR_ERR_UNSUPPORTED, "void dtype '|V2'"},
        {NPY("'<f16'", "(1,)"), WEIR_ERR_UNSUPPORTED, "'<f16'"},
        {NPY("'<b2'", "(1,)"), WEIR_ERR_UNSUPPORTED, "'<b2'"},
        {NPY("''", "(1,)"), WEIR_ERR_UNSUPPORTED, "unknown dtype"},
        {NPY("'<f4'", "(7,)"), WEIR_ERR_INVALID, "24 bytes of data, and its shape needs 28"},
        {NPY("'<f4'", "(-1,)"), WEIR_ERR_INVALID, "a dimension of 0 or more at column 52"},
        {NPY("'<f4'", "(18446744073709551617,)"), WEIR_ERR_INVALID, "below 2^63"},
        {NPY("'<f4'", "(4294967296, 4294967296)"), WEIR_ERR_LIMIT, "2^63 bytes"},
        {NPY("'<f4'", "(0, 4294967296, 4294967296)"), WEIR_ERR_LIMIT, "2^63 bytes"},
        {NPY("'<f4'", "(1,1,1,1,1,1,1,1,1)"), WEIR_ERR_LIMIT, "8 dimensions"},
        {NPY("'<f4'", "(1,)") "x", WEIR_ERR_INVALID, "only padding"},
        {"{'descr': '<f4', 'shape': (1,)}", WEIR_ERR_INVALID, "once each"},
        {"{'shape': (1,), 'shape': (1,)}", WEIR_ERR_INVALID, "once each"},
        {"{'descr': '<f4", WEIR_ERR_INVALID, "a closing quote"},
        {"", WEIR_ERR_INVALID, "'{'"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        save_npy(1, cases[i].header, six, sizeof six);
        ASSERT_UNOPENED(cases[i].status, cases[i].text);
    }
}
END_TEST

START_TEST(bad_safetensors_headers_are_refused_with_the_cause) {
    static const char *const cases[][2] = {
        {"{" ENTRY("a", "F32", "[7]", "[0,28]") "}", "truncated"},
        {"{" ENTRY("a", "F8_E5M2", "[28]", "[0,28]") "}", "truncated"},
        {"{" ENTRY("a", "F32", "[5]", "[0,24]") "}", "needs 20 bytes, but its offsets span 24"},
        {"{" ENTRY("a", "F32", "[5]", "[0,20]") "}", "last 4 bytes belong to no tensor"},
        {"{" ENTRY("a", "F32", "[5]", "[4,24]") "}", "gap"},
        {"{" ENTRY("a", "F32", "[6]", "[24,0]") "}", "in order"},
        {"{" ENTRY("a", "F32", "[6]", "[-4,20]") "}", "data_offsets"},
        {"{" ENTRY("a", "F32", "[-6]", "[0,24]") "}", "\"shape\" of integers"},
        {"{" ENTRY("a", "F32", "[4611686018427387910]", "[0,24]") "}", "2^63"},
        {"{" ENTRY("a", "U8", "[16]", "[0,16]") "," ENTRY("b", "U8", "[16]", "[8,24]") "}", "\"b\" overlaps"},
        {"{" ENTRY("a", "U8", "[8]", "[0,8]") "," ENTRY("a", "U8", "[16]", "[8,24]") "}", "duplicate"},
        {"{'a':3}", "\"dtype\""},
        {" []", "not a JSON object"},
        {"{'a'", "not valid at byte 4"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        save_safetensors(cases[i][0], six, sizeof six);
        ASSERT_UNOPENED(WEIR_ERR_INVALID, cases[i][1]);
    }
    save_bytes("\1\0\0\2\0\0\0\0{}", 10);
    ASSERT_UNOPENED(WEIR_ERR_LIMIT, "32 MiB");
}
END_TEST

START_TEST(only_the_tensor_that_cannot_be_read_is_refused) {
    save_safetensors("{'__metadata__':{'format':'pt'},"
                     "'w':{'dtype':'F32','shape':[4],'data_offsets':[8,24]},"
                     "'q':{'dtype':'F8_E4M3','shape':[4],'data_offsets':[0,4]},"
                     "'r':{'dtype':'F32','shape':[1,1,1,1,1,1,1,1,1],'data_offsets':[4,8]}}  ",
                     six, sizeof six);
    weir_tensor copy = *open_tensor("w");
    float got[4];
    ASSERT_OK(weir_tensor_read(file, &copy, 0, 4, WEIR_F32, got, &err));
    ck_assert(got[0] == 3 && got[1] == 4 && got[2] == 5 && got[3] == 6);
    ASSERT_NULL(weir_tensor_file_find(file, "q", &err), WEIR_ERR_UNSUPPORTED, "\"q\" has the type F8_E4M3");
    ASSERT_NULL(weir_tensor_file_find(file, "r", &err), WEIR_ERR_UNSUPPORTED, "9 dimensions");
    ASSERT_NULL(weir_tensor_file_find(file, "x", &err), WEIR_ERR_INVALID, "no tensor \"x\"");
    ASSERT_NULL(weir_tensor_file_find(file, NULL, &err), WEIR_ERR_INVALID, "has 3 tensors");
    ASSERT_STATUS(weir_tensor_read(file, weir_tensor_file_at(file, 0), 0, 0, WEIR_F32, got, &err),
                  WEIR_ERR_UNSUPPORTED, "F8_E4M3");
    ck_assert_ptr_null(weir_tensor_file_at(file, 3));
}
END_TEST

START_TEST(a_file_may_have_empty_tensors_or_none) {
    save_safetensors("{" ENTRY("a", "F32", "[6]", "[0,24]") "," ENTRY("b", "F32", "[0]", "[0,0]") "}", six,
                     sizeof six);
    ck_assert_uint_eq(open_tensor("a")->count, 6);
    ck_assert_uint_eq(open_tensor("b")->count, 0);

    weir_tensor_file_close(file);
    save_safetensors("{}", NULL, 0);
    file = weir_tensor_file_open(PATH, &err);
    ck_assert_msg(file && !weir_tensor_file_at(file, 0), "%s", err.message);
    ASSERT_NULL(weir_tensor_file_find(file, "a", &err), WEIR_ERR_INVALID, "the file has no tensors");
    ASSERT_NULL(weir_tensor_file_find(NULL, "a", &err), WEIR_ERR_INVALID, "the tensor file is NULL");
}
END_TEST

START_TEST(each_of_many_tensors_is_found) {
    enum { COUNT = 2000 };
    static char header[COUNT * 80];
    static uint32_t data[COUNT];
    char *at = header, name[16];
    for (uint32_t i = 0; i < COUNT; i++) {
        data[i] = i;
        at += sprintf(at, "%c" ENTRY("t%u", "U32", "[]", "[%u,%u]"), i ? ',' : '{', i, 4 * i, 4 * i + 4);
    }
    *at = '}';
    save_safetensors(header, data, sizeof data);
    open_tensor("t0");
    for (uint32_t i = 0; i < COUNT; i++) {
        sprintf(name, "t%u", i);
        data[i] = 0;
        weir_tensor_read(file, weir_tensor_file_find(file, name, &err), 0, 1, WEIR_U32, &data[i], &err);
    }
    ASSERT_HOST_IOTA(data, COUNT, 0);
}
END_TEST

START_TEST(other_files_are_named_for_what_they_are) {
    ASSERT_UNOPENED(WEIR_ERR_INVALID, "tensor: cannot open it: No such file");
    static const char *const cases[][2] = {{"", "empty"},
                                           {"PK\3\4 and so on", "zip archive"},
                                           {"version https://git-lfs.github.com/spec/v1", "Git LFS"},
                                           {"\x93NUMPY", "truncated"},
                                           {"1,2,3\n", "neither safetensors nor .npy"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        save_bytes(cases[i][0], strlen(cases[i][0]));
        ASSERT_UNOPENED(WEIR_ERR_INVALID, cases[i][1]);
    }
    ck_assert(!unlink(PATH) && !mkfifo(PATH, 0600));
    ASSERT_UNOPENED(WEIR_ERR_INVALID, "a pipe");
    ASSERT_NULL(weir_tensor_file_open(".", &err), WEIR_ERR_INVALID, "a directory");
    ASSERT_NULL(weir_tensor_file_open(NULL, &err), WEIR_ERR_INVALID, "NULL");
    char long_path[900] = "";
    memset(long_path, 'x', sizeof long_path - 1);
    ASSERT_NULL(weir_tensor_file_open(long_path, &err), WEIR_ERR_INVALID, "too long");
}
END_TEST

void add_header_tests(Suite *suite) {
    TCase *tests = add_file_case(suite, "headers");
    tcase_add_test(tests, npy_headers_of_every_version_and_style_are_read);
    tcase_add_test(tests, scalars_and_empty_arrays_are_read);
    tcase_add_test(tests, bad_npy_headers_are_refused_with_the_cause);
    tcase_add_test(tests, bad_safetensors_headers_are_refused_with_the_cause);
    tcase_add_test(tests, only_the_tensor_that_cannot_be_read_is_refused);
    tcase_add_test(tests, a_file_may_have_empty_tensors_or_none);
    tcase_add_test(tests, each_of_many_tensors_is_found);
    tcase_add_test(tests, other_files_are_named_for_what_they_are);
}
