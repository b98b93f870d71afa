/* weir run. */
#include "program.h"
#include "staged_files.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUM "run sum.json --in b=b.npy --in a=a.npy "
#define COPY "run p.json --in x=x.npy --out y=y.npy "

static void write_sum_inputs(size_t rows) {
    write_sum_pipeline();
    write_counting("a.npy", rows, 3, 0);
    write_counting("b.npy", rows, 3, 1000);
}

START_TEST(pieces_give_every_row_in_order) {
    write_sum_inputs(23);
    WEIR(SUM "--out echo=echo.npy --out sum=sum.npy --trace t.json", 0, "");
    assert_counting("sum.npy", 23, 3, 1000, 2);
    assert_counting("echo.npy", 23, 3, 0, 1);
    ck_assert_msg(!strchr(ended.err, '%') && !*ended.out, "it printed: %s%s", ended.err, ended.out);
    json_t *trace = json_load_file("t.json", 0, NULL);
    ck_assert_uint_gt(json_array_size(json_object_get(trace, "traceEvents")), 6);
    json_decref(trace);
    ASSERT_HAS(read_text("t.json"), "adding");
    ck_assert_str_eq(listing(), "a.npy b.npy echo.npy sum.json sum.npy t.json ");
}

START_TEST(any_number_of_rows_will_do) {
    static const size_t counts[] = {0, 1, 4, 5, 8, 12};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        write_sum_inputs(counts[i]);
        ON_CPU(SUM "--out sum=sum.npy", 0, "");
        assert_counting("sum.npy", counts[i], 3, 1000, 2);
    }
}

START_TEST(an_output_can_replace_an_input_through_a_link) {
    write_sum_inputs(23);
    ck_assert(!chmod("a.npy", 0640) && !symlink("a.npy", "link"));
    ON_CPU(SUM "--out sum=link --batch 3", 0, "");
    assert_counting("a.npy", 23, 3, 1000, 2);
    struct stat file;
    ck_assert(!stat("a.npy", &file) && (file.st_mode & ACCESSPERMS) == 0640);
    ck_assert_str_eq(listing(), "a.npy b.npy link sum.json ");
}

START_TEST(the_batch_is_found_inside_an_expression) {
    write_copy_pipeline(100, "[2, 'batch * 3 + 1']");
    write_counting("x.npy", 2, 22, 0);
    WEIR(COPY, 0, "");
    assert_counting("y.npy", 2, 22, 0, 1);
    write_counting("x.npy", 2, 21, 0);
    ON_CPU(COPY, 1, "expected shape [2, 22] (at batch 7; batch.max is 100), found [2, 21]");
    write_counting("x.npy", 2, 304, 0);
    ON_CPU(COPY, 1, "expected shape [2, 301] (at batch 100;");

    write_copy_pipeline(8, "[2, '10 - batch']");
    write_counting("x.npy", 2, 7, 0);
    ON_CPU(COPY, 0, "");
    assert_counting("y.npy", 2, 7, 0, 1);

    write_copy_pipeline(20, "[2, '(batch + 1) / 2']");
    ON_CPU(COPY, 1, "fit both batch 13 and batch 14; choose with --batch");
    ON_CPU(COPY "--batch 14", 0, "");
}

START_TEST(a_pipeline_with_no_batch_takes_its_one_shape) {
    write_copy_pipeline(0, "[2, 5]");
    write_counting("x.npy", 2, 5, 0);
    ON_CPU(COPY, 0, "");
    assert_counting("y.npy", 2, 5, 0, 1);
    write_counting("x.npy", 4, 5, 0);
    ON_CPU(COPY, 1, "expected shape [2, 5], found [4, 5] in x.npy");
}

START_TEST(bf16_is_written_as_f32) {
    write_text("p.json", "{'weir': 1, 'name': 'narrow', 'batch': {'max': 4},"
                         " 'inputs': {'x': {'dtype': 'bf16', 'shape': ['batch', 3]}},"
                         " 'outputs': {'y': {'dtype': 'bf16', 'shape': ['batch', 3]}},"
                         " 'steps': [{'copy': {'to': 'y', 'from': 'x'}}]}");
    write_counting("x.npy", 9, 3, -5);
    ON_CPU(COPY, 0, "");
    assert_counting("y.npy", 9, 3, -5, 1);
}

START_TEST(a_mistake_is_named_and_changes_nothing) {
    write_sum_inputs(5);
    write_counting("wide.npy", 5, 4, 0);
    write_counting("long.npy", 6, 3, 0);
    write_text("old", "old");
#define WITH_A "run sum.json --out sum=old --in a=a.npy "
    ON_CPU(WITH_A "--in c=b.npy", 1, "there is no input 'c'; the pipeline has: a, b");
    ON_CPU(WITH_A, 1, "add --in b=FILE");
    ON_CPU(WITH_A "--in b=absent.npy", 1, "absent.npy");
    ON_CPU(WITH_A "--in b=sum.json", 1, "sum.json");
    ON_CPU(WITH_A "--in b=wide.npy", 1, "input 'b': expected shape [batch, 3], found [5, 4] in wide.npy");
    ON_CPU(WITH_A "--in b=long.npy", 1, "expected 5 rows, as 'a' has, found 6 in long.npy");
    ON_CPU(SUM "--out y=old", 1, "there is no output 'y'; the pipeline has: sum, echo");
    ON_CPU(SUM "--out sum=old --out echo=./old", 1, "named for two results");
    ON_CPU(SUM "--out sum=old --out echo=.", 1, "not a regular file");
    ON_CPU(SUM "--out sum=old --out echo=new --trace no/t.json", 1, "cannot write 'no/t.json'");
    ck_assert_str_eq(read_text("old"), "old");
    ck_assert_str_eq(listing(), "a.npy b.npy long.npy old sum.json wide.npy ");
}

START_TEST(a_failed_write_changes_nothing) {
    write_copy_pipeline(64, "['batch', 1024]");
    write_sparse("x.npy", 1024, 1024);
    write_text("y.npy", "old");
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, limit.rlim_max}), 0);
    ON_CPU(COPY, 1, "y.npy");
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert_str_eq(read_text("y.npy"), "old");
    ck_assert_str_eq(listing(), "p.json x.npy y.npy ");
}

START_TEST(memory_does_not_grow_with_the_input) {
    write_text("p.json",
               "{'weir': 1, 'name': 'ones', 'batch': {'max': 64},"
               " 'inputs': {'x': {'dtype': 'f32', 'shape': ['batch', 4096]}},"
               " 'temps': {'t': {'dtype': 'f32', 'shape': ['batch', 4096]}},"
               " 'outputs': {'y': {'dtype': 'f32', 'shape': ['batch', 1]}},"
               " 'steps': [{'copy': {'to': 't', 'from': 'x'}}, {'fill': {'to': 'y', 'value': 1}}]}");
    write_sparse("x.npy", 256, 4096);
    ON_CPU(COPY, 0, "");
    long small_kib = ended.peak_kib;
    write_sparse("x.npy", 4096, 4096); /* 64 MiB */
    ON_CPU(COPY, 0, "");
    assert_counting("y.npy", 4096, 1, 1, 0);
    ck_assert_int_lt(ended.peak_kib, small_kib + 32 * 1024);
}

static int terminal;
static char screen[16384];

static void read_until(const char *text) {
    while (!strstr(screen, text)) {
        size_t length = strlen(screen);
        ck_assert_msg(read(terminal, screen + length, sizeof screen - 1 - length) > 0,
                      "no \"%s\" in: %.1500s", text, screen);
    }
}

static pid_t start_on_terminal(const char *words) {
    terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ck_assert_msg(terminal >= 0 && !grantpt(terminal) && !unlockpt(terminal), "no pseudo-terminal");
    memset(screen, 0, sizeof screen);
    return start_weir(words, ptsname(terminal));
}

START_TEST(a_terminal_shows_progress) {
    write_sum_inputs(23);
    pid_t child = start_on_terminal(SUM "--out sum=sum.npy --device cpu");
    read_until("\r  0%  0 of 23 rows");
    read_until("\r100%  23 of 23 rows\r\n");
    await_weir(child);
    ck_assert_int_eq(ended.status, 0);
    close(terminal);
}

START_TEST(ctrl_c_or_a_kill_changes_nothing) {
    write_copy_pipeline(1, "['batch', 1]");
    write_sparse("x.npy", 16 * MIB, 1);
    write_text("y.npy", "old");
    pid_t child = start_on_terminal(_i ? COPY "--trace t.json --device cpu" : COPY);
    read_until("rows\r");
    ck_assert(_i ? !kill(child, SIGTERM) : write(terminal, "\3", 1) == 1);
    read_until("interrupted");
    await_weir(child);
    ck_assert_int_eq(ended.status, _i ? -SIGTERM : -SIGINT);
    ck_assert_str_eq(read_text("y.npy"), "old");
    ck_assert_str_eq(listing(), "p.json x.npy y.npy ");
    close(terminal);
}

/* A run cannot be made to fail just there, so this calls the program's code. */
START_TEST(staged_files_replace_all_destinations_or_none) {
    static const char *const names[] = {"a", "b", "blocked", "c", "d"};
    write_text("a", "old");
    write_text("d", "old");
    staged_file *staged = NULL;
    for (size_t i = 0; i < LENGTH(names); i++) write_text(staged_files_add(&staged, names[i], &err), "new");
    ck_assert_int_eq(mkdir("blocked", S_IRWXU), 0);
    staged_files_finish(staged, &err);
    ASSERT_ERROR(err, WEIR_ERR_INVALID, "cannot write 'blocked'");
    ck_assert_str_eq(read_text("a"), "old");
    ck_assert_str_eq(read_text("d"), "old");
    ck_assert_str_eq(listing(), "a blocked d ");
}

void add_run_tests(Suite *suite) {
    TCase *tests = add_program_case(suite, "run");
    tcase_add_test(tests, pieces_give_every_row_in_order);
    tcase_add_test(tests, any_number_of_rows_will_do);
    tcase_add_test(tests, an_output_can_replace_an_input_through_a_link);
    tcase_add_test(tests, the_batch_is_found_inside_an_expression);
    tcase_add_test(tests, a_pipeline_with_no_batch_takes_its_one_shape);
    tcase_add_test(tests, bf16_is_written_as_f32);
    tcase_add_test(tests, a_mistake_is_named_and_changes_nothing);
    tcase_add_test(tests, a_failed_write_changes_nothing);
    tcase_add_test(tests, memory_does_not_grow_with_the_input);
    tcase_add_test(tests, a_terminal_shows_progress);
    tcase_add_loop_test(tests, ctrl_c_or_a_kill_changes_nothing, 0, 2);
    tcase_add_test(tests, staged_files_replace_all_destinations_or_none);
}
