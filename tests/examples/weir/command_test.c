/* The command line, and every subcommand but run. */
#include "program.h"

#include <jansson.h>
#include <sys/stat.h>
#include <unistd.h>

START_TEST(help_and_version_go_to_stdout) {
    WEIR("run --help", 0, "");
    ASSERT_HAS(ended.out, "Usage: weir");
    ck_assert_str_eq(ended.err, "");
    WEIR("--version", 0, "");
    ck_assert_str_eq(ended.out, "weir " WEIR_VERSION "\n");
}

START_TEST(a_usage_error_names_its_cause) {
    static const char *const mistakes[][2] = {
        {"", "expected a command"},
        {"serve", "found 'serve'"},
        {"check", "check needs a pipeline file"},
        {"check a b", "unexpected argument 'b'"},
        {"check a --json", "check has no option --json"},
        {"check a --fast", "unknown option '--fast'"},
        {"check a -xy", "unknown option '-x'"},
        {"check a --device", "--device needs a value"},
        {"check a --device gpu", "expected cuda, cuda:N, cpu"},
        {"bench a --batch 0", "found '0'"},
        {"bench a --batch -1", "found '-1'"},
        {"bench a --batch 99999999999999999999", "expects a whole number"},
        {"check a --size n", "--size expects NAME=N, found 'n'"},
        {"check a --size n=", "--size expects a whole number from 0, found ''"},
        {"check a --max n=0", "--max expects a whole number from 1, found '0'"},
        {"check a --max n=1 --max n=2", "--max names 'n' twice"},
        {"check a --precision f64", "expects f32, f16 or bf16, found 'f64'"},
        {"run a --out y=1 --size n=1", "run has no option --size"},
        {"run a --in x=x.npy", "at least one --out"},
        {"run a --out y.npy", "expects NAME=FILE, found 'y.npy'"},
        {"run a --out y=1 --trace=", "--trace needs a value"},
        {"run a --out y=1 --out y=2", "names 'y' twice"}};
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        WEIR(mistakes[i][0], 2, mistakes[i][1]);
        ck_assert_str_eq(ended.out, "");
    }
}

START_TEST(doctor_runs_a_kernel_on_the_device) {
    WEIR("doctor", 0, on_gpu() ? "using cuda" : "using cpu");
    ASSERT_HAS(ended.out, on_gpu() ? "kernel   ok       ran on cuda" : "kernel   ok       ran on cpu");
    if (on_gpu()) ASSERT_HAS(ended.out, "gpu      ok       cuda:0");
}

static void write_compiler(const char *path, const char *script) {
    write_text(path, script);
    ck_assert_int_eq(chmod(path, S_IRWXU), 0);
}

START_TEST(doctor_says_what_to_do) {
    setenv("PATH", ".", 1);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    unsetenv("WEIR_DEVICE");
    unsetenv("CUDA_HOME");
    unsetenv("CUDA_PATH");
    WEIR("doctor", 0, "using cpu");
    ASSERT_HAS(ended.out, "gpu      missing");
    ASSERT_HAS(ended.out, "clang    missing");
    ASSERT_HAS(ended.out, "apt install clang-19");

    write_compiler("clang", "#!/bin/sh\necho Debian clang version 14.0.6\n");
    write_compiler("nvcc", "#!/bin/sh\necho Cuda compilation tools, release 12.6, V12.6.85\n");
    WEIR("doctor --device cuda", 1, "no CUDA device");
    ASSERT_HAS(ended.out, "too old  clang is version 14");
    ASSERT_HAS(ended.out, "nvcc is for CUDA 12.6");
    ASSERT_HAS(ended.out, "kernel   failed");
}

START_TEST(check_lists_inputs_and_outputs) {
    write_sum_pipeline();
    ON_CPU("check sum.json", 0, "");
    ASSERT_HAS(ended.out, "sum.json: ok\nname    adder\nbatch   1 to 4\n"
                          "input   a: f32 [batch, 3]\ninput   b: f32 [batch, 3]\n"
                          "output  sum: f32 [batch, 3]\noutput  echo: f32 [batch, 3]\n"
                          "at      batch 1\nkernels 1\nmemory  0 bytes of weights, and ");
    ASSERT_HAS(ended.out, " of temps for one run\n");
    write_copy_pipeline(8, "[2, 'batch * 2']");
    ON_CPU("check p.json", 0, "");
    ASSERT_HAS(ended.out, "x: f32 [2, 2..16]");
    ck_assert_int_eq(symlink(data_path("pipelines"), "shipped"), 0);
    ON_CPU("check shipped/classifier.json", 0, "");
    ASSERT_HAS(ended.out, "y: f32 [batch, 3]");
}

START_TEST(check_fails_for_a_bad_file) {
    ON_CPU("check absent.json", 1, "absent.json");
    write_copy_pipeline(8, "['rows']");
    ON_CPU("check p.json", 1, "rows");
    ck_assert_str_eq(ended.out, "");
}

START_TEST(dot_draws_the_steps) {
    write_sum_pipeline();
    ON_CPU("dot sum.json --batch 4", 0, "");
    ck_assert_int_eq(strncmp(ended.out, "digraph", 7), 0);
    ASSERT_HAS(ended.out, "adding");
    ON_CPU("dot sum.json --batch 5", 1, "batch.max in sum.json is 4");
}

START_TEST(bench_reports_both_rows) {
    write_sum_pipeline();
    WEIR("bench sum.json --batch 3 --json", 0, "");
    json_t *report = json_loads(ended.out, 0, NULL), *rows[2];
    const char *device, *name, *unit;
    int batch, runs;
    ck_assert_msg(!json_unpack(report, "{ss si s[oo!]!}", "device", &device, "batch", &batch, "rows",
                               &rows[0], &rows[1]),
                  "%s", ended.out);
    ASSERT_HAS(device, on_gpu() ? "cuda" : "cpu");
    ck_assert_int_eq(batch, 3);
    for (int i = 0; i < 2; i++) {
        double p50, p90, p99;
        ck_assert(!json_unpack(rows[i], "{ss ss sf sf sf si!}", "name", &name, "unit", &unit, "p50", &p50,
                               "p90", &p90, "p99", &p99, "runs", &runs));
        ck_assert_str_eq(name, i ? "replay" : "eager");
        ck_assert_str_eq(unit, "us");
        ck_assert_msg(0 < p50 && p50 <= p90 && p90 <= p99 && runs >= 3, "%s", ended.out);
    }
    json_decref(report);
}

int main(void) {
    Suite *suite = suite_create("command");
    TCase *tests = add_program_case(suite, "commands");
    tcase_add_test(tests, help_and_version_go_to_stdout);
    tcase_add_test(tests, a_usage_error_names_its_cause);
    tcase_add_test(tests, doctor_runs_a_kernel_on_the_device);
    tcase_add_test(tests, doctor_says_what_to_do);
    tcase_add_test(tests, check_lists_inputs_and_outputs);
    tcase_add_test(tests, check_fails_for_a_bad_file);
    tcase_add_test(tests, dot_draws_the_steps);
    tcase_add_test(tests, bench_reports_both_rows);
    add_run_tests(suite);
    add_size_tests(suite);
    return run_suite(suite, true);
}
