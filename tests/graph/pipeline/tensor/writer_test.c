#include "files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const weir_tensor three = {.type = WEIR_U32, .rank = 1, .shape = {3}};
static const uint32_t values[] = {5, 6, 7, 8};

static void write_three(const char *path) {
    weir_npy_writer *writer = weir_npy_begin(path, &three, &err);
    ASSERT_OK(weir_npy_append(writer, values, 1, &err));
    ASSERT_OK(weir_npy_append(writer, values + 1, 2, &err));
    ASSERT_OK(weir_npy_commit(writer, &err));
}

static void assert_holds(const char *path, const void *expected, size_t size) {
    char got[256];
    int descriptor = open(path, O_RDONLY);
    ck_assert_int_eq(read(descriptor, got, sizeof got), size);
    ck_assert_mem_eq(got, expected, size);
    close(descriptor);
}

static void assert_holds_three(const char *path) {
    char expected[140] = "\x93NUMPY\1\0\x76";
    sprintf(expected + 10, "%-117s\n", "{'descr': '<u4', 'fortran_order': False, 'shape': (3,), }");
    memcpy(expected + 128, values, 12);
    assert_holds(path, expected, sizeof expected);
}

static mode_t mode_of(const char *path) {
    struct stat info;
    ck_assert(!lstat(path, &info));
    return info.st_mode;
}

START_TEST(a_new_file_is_as_numpy_writes_it) {
    mode_t mask = umask(027);
    write_three(PATH);
    umask(mask);
    assert_holds_three(PATH);
    ck_assert_uint_eq(mode_of(PATH), S_IFREG | 0640);
    ck_assert_uint_eq(files_in_folder(), 1);
}
END_TEST

START_TEST(a_trimmed_file_has_the_rows_that_were_appended) {
    weir_tensor longer = three;
    longer.shape[0] = 1000000;
    weir_npy_writer *writer = weir_npy_begin(PATH, &longer, &err);
    ASSERT_OK(weir_npy_append(writer, values, 3, &err));
    ASSERT_OK(weir_npy_trim(writer, &err));
    ASSERT_OK(weir_npy_commit(writer, &err));
    assert_holds_three(PATH);
}
END_TEST

START_TEST(every_type_and_rank_comes_back) {
    for (weir_type type = WEIR_BOOL; type <= WEIR_F64; type++) {
        if (type == WEIR_BF16) continue;
        weir_tensor want = {.type = type, .rank = type % 9, .shape = {1, 1, 1, 1, 1, 0, 1000000, 1000000}};
        uint64_t one = 1, got = 0;
        size_t count = want.rank <= 5;
        weir_npy_writer *writer = weir_npy_begin(PATH, &want, &err);
        ASSERT_OK(weir_npy_append(writer, &one, count, &err));
        ASSERT_OK(weir_npy_commit(writer, &err));
        const weir_tensor *tensor = open_tensor(NULL);
        ck_assert(tensor->type == type && tensor->rank == want.rank);
        ck_assert(memcmp(tensor->shape, want.shape, want.rank * sizeof(size_t)) == 0);
        ASSERT_OK(weir_tensor_read(file, tensor, 0, count, type, &got, &err));
        ck_assert_uint_eq(got, count);
    }
}
END_TEST

START_TEST(links_and_the_mode_stay) {
    ck_assert(!mkdir("sub", 0700) && !symlink("../" PATH, "sub/near") && !symlink("sub/near", "far"));
    write_three("far"); /* which dangles */
    assert_holds_three(PATH);
    save_bytes("old", 3);
    ck_assert(!chmod(PATH, 0626));
    write_three("far");
    assert_holds_three(PATH);
    ck_assert(S_ISLNK(mode_of("far")) && S_ISLNK(mode_of("sub/near")));
    ck_assert_uint_eq(mode_of(PATH), S_IFREG | 0626);
    ck_assert_uint_eq(files_in_folder(), 3);
}
END_TEST

START_TEST(a_failure_leaves_the_old_file_and_no_other) {
    save_bytes("old", 3);
    weir_npy_writer *writer = weir_npy_begin(PATH, &three, &err);
    ASSERT_OK(weir_npy_append(writer, values, 3, &err));
    weir_npy_abandon(writer);

    writer = weir_npy_begin(PATH, &three, &err);
    ASSERT_OK(weir_npy_append(writer, values, 2, &err));
    ASSERT_STATUS(weir_npy_commit(writer, &err), WEIR_ERR_INVALID, "only 2 of 3");

    writer = weir_npy_begin(PATH, &three, &err);
    ASSERT_OK(weir_npy_append(writer, values, 3, &err));
    ASSERT_STATUS(weir_npy_append(writer, values, 1, &err), WEIR_ERR_INVALID, "past the shape's 3");
    ASSERT_STATUS(weir_npy_commit(writer, &err), WEIR_ERR_INVALID, "past the shape's 3");

    writer = weir_npy_begin(PATH, &three, &err);
    ASSERT_STATUS(weir_npy_append(writer, NULL, 3, &err), WEIR_ERR_INVALID, "elements to append are NULL");
    ASSERT_STATUS(weir_npy_commit(writer, &err), WEIR_ERR_INVALID, "elements to append are NULL");

    writer = weir_npy_begin(PATH, &(weir_tensor){.type = WEIR_U32, .rank = 2, .shape = {2, 2}}, &err);
    ASSERT_OK(weir_npy_append(writer, values, 3, &err));
    ASSERT_STATUS(weir_npy_trim(writer, &err), WEIR_ERR_INVALID, "3 elements are not whole rows");
    ASSERT_STATUS(weir_npy_commit(writer, &err), WEIR_ERR_INVALID, "3 elements are not whole rows");

    struct rlimit limit;
    writer = weir_npy_begin(PATH, &three, &err);
    ck_assert(!getrlimit(RLIMIT_FSIZE, &limit));
    setrlimit(RLIMIT_FSIZE,
              &(struct rlimit){130, limit.rlim_max}); /* Check writes a file at each assertion */
    weir_npy_append(writer, values, 3, NULL);
    setrlimit(RLIMIT_FSIZE, &limit);
    ASSERT_STATUS(weir_npy_commit(writer, &err), WEIR_ERR_INVALID, "File too large");

    writer = weir_npy_begin("taken", &three, &err);
    ASSERT_OK(weir_npy_append(writer, values, 3, &err));
    ck_assert(!mkdir("taken", 0700));
    ASSERT_STATUS(weir_npy_commit(writer, &err), WEIR_ERR_INVALID, "Is a directory");

    assert_holds(PATH, "old", 3);
    ck_assert_uint_eq(files_in_folder(), 2);
}
END_TEST

START_TEST(a_pipe_is_written_and_not_replaced) {
    ck_assert(!mkfifo(PATH, 0600));
    int reader = open(PATH, O_RDONLY | O_NONBLOCK);
    write_three(PATH);
    char got[256];
    ck_assert_int_eq(read(reader, got, sizeof got), 140);
    weir_npy_writer *writer = weir_npy_begin(PATH, &three, &err);
    ASSERT_OK(weir_npy_append(writer, values, 2, &err));
    ASSERT_STATUS(weir_npy_trim(writer, &err), WEIR_ERR_INVALID, "cannot rewrite its header");
    ASSERT_STATUS(weir_npy_commit(writer, &err), WEIR_ERR_INVALID, "cannot rewrite its header");
    writer = weir_npy_begin(PATH, &three, &err);
    close(reader);
    ASSERT_STATUS(weir_npy_append(writer, values, 3, &err), WEIR_ERR_INVALID, "Broken pipe");
    weir_npy_abandon(writer);
    ck_assert(S_ISFIFO(mode_of(PATH)));
}
END_TEST

START_TEST(what_cannot_be_written_is_refused_at_the_start) {
    ck_assert(!symlink("loop", "loop"));
    ASSERT_NULL(weir_npy_begin("loop", &three, &err), WEIR_ERR_INVALID, "symbolic links");
    ASSERT_NULL(weir_npy_begin("no/such", &three, &err), WEIR_ERR_INVALID, "no/such: cannot write it");
    ASSERT_NULL(weir_npy_begin(".", &three, &err), WEIR_ERR_INVALID, "Is a directory");
    ASSERT_NULL(weir_npy_begin(PATH, &(weir_tensor){.type = WEIR_BF16}, &err), WEIR_ERR_UNSUPPORTED, "bf16");
    weir_tensor huge = {.type = WEIR_U16, .rank = 1, .shape = {INT64_MAX}};
    ASSERT_NULL(weir_npy_begin(PATH, &huge, &err), WEIR_ERR_LIMIT, "2^63");
    huge.rank = 9;
    ASSERT_NULL(weir_npy_begin(PATH, &huge, &err), WEIR_ERR_LIMIT, "9 dimensions");
    ASSERT_NULL(weir_npy_begin("", &three, &err), WEIR_ERR_INVALID, "needs a path");
    ASSERT_NULL(weir_npy_begin(PATH, NULL, &err), WEIR_ERR_INVALID, "needs a type and a shape");
    ASSERT_STATUS(weir_npy_append(NULL, values, 1, &err), WEIR_ERR_INVALID, "writer is NULL");
    ASSERT_STATUS(weir_npy_trim(NULL, &err), WEIR_ERR_INVALID, "writer is NULL");
    ASSERT_STATUS(weir_npy_commit(NULL, &err), WEIR_ERR_INVALID, "writer is NULL");
    ck_assert_uint_eq(files_in_folder(), 1);
}
END_TEST

void add_writer_tests(Suite *suite) {
    TCase *tests = add_file_case(suite, "writing");
    tcase_add_test(tests, a_new_file_is_as_numpy_writes_it);
    tcase_add_test(tests, a_trimmed_file_has_the_rows_that_were_appended);
    tcase_add_test(tests, every_type_and_rank_comes_back);
    tcase_add_test(tests, links_and_the_mode_stay);
    tcase_add_test(tests, a_failure_leaves_the_old_file_and_no_other);
    tcase_add_test(tests, a_pipe_is_written_and_not_replaced);
    tcase_add_test(tests, what_cannot_be_written_is_refused_at_the_start);
}
