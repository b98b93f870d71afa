/* Named dimensions and ONNX files. tests/graph/pipeline/json/networks/make.py says what these two compute. */
#include "program.h"

#include <weir/tensor.h>

#include <unistd.h>

static void write_sequence_pipeline(void) {
    write_text("p.json",
               "{'weir': 1, 'name': 'echo', 'batch': {'max': 4}, 'dimensions': {'sequence': {'max': 9}},"
               " 'inputs': {'x': {'dtype': 'f32', 'shape': ['batch', 'sequence']}},"
               " 'outputs': {'y': {'dtype': 'f32', 'shape': ['batch', 'sequence']}},"
               " 'steps': [{'copy': {'to': 'y', 'from': 'x'}}]}");
}

START_TEST(a_dimension_is_at_its_maximum_unless_it_is_given) {
    write_sequence_pipeline();
    ON_CPU("check p.json", 0, "");
    ASSERT_HAS(ended.out, "batch   1 to 4\nsize    sequence: 1 to 9\ninput   x: f32 [batch, sequence]\n");
    ASSERT_HAS(ended.out, "at      batch 1, sequence 9\nkernels 0\n");
    ON_CPU("check p.json --max sequence=5 --batch 2", 0, "");
    ASSERT_HAS(ended.out, "at      batch 2, sequence 5\n");
    ON_CPU("dot p.json --size sequence=7 --size batch=3", 0, "");
    ASSERT_HAS(ended.out, "21");
    ON_CPU("dot p.json --size sequence=10", 1, "expected sequence from 1 to 9, found 10");
    ON_CPU("dot p.json --size tokens=1", 1,
           "there is no dimension 'tokens'; the pipeline has: batch, sequence");
    ON_CPU("dot p.json --max tokens=1", 1, "the file has: batch, sequence");
    ON_CPU("dot p.json --size batch=1 --batch 2", 1, "--batch is 2, but --size gives batch as 1");
}

START_TEST(rows_of_any_length_go_through_in_pieces) {
    write_sequence_pipeline();
    write_counting("x.npy", 11, 7, 0);
    ON_CPU("run p.json --in x=x.npy --out y=y.npy", 0, "");
    assert_counting("y.npy", 11, 7, 0, 1);
    write_counting("x.npy", 11, 10, 0);
    ON_CPU("run p.json --in x=x.npy --out y=y.npy", 1, "inputs.x: expected sequence from 1 to 9, found 10");
}

/* Returns false, as a skip, in a build that cannot read them. */
static bool link_networks(void) {
    ck_assert_int_eq(symlink(data_path("pipeline_tests/pair.onnx"), "pair.onnx"), 0);
    ck_assert_int_eq(symlink(data_path("pipeline_tests/tile.onnx"), "tile.onnx"), 0);
    await_weir(start_weir("--device cpu check pair.onnx", NULL));
    return !strstr(ended.err, "protobuf-c") || !skip("this build does not read ONNX files");
}

START_TEST(check_tries_a_network_at_example_sizes) {
    if (!link_networks()) return;
    ON_CPU("check pair.onnx --precision f16", 0, "using example sizes: sequence 128\n");
    ASSERT_HAS(ended.out, "pair.onnx: ok\nname    pair\nbatch   no maximum\nsize    sequence: no maximum\n"
                          "input   input.1: f32 [batch, sequence]\ninput   /a/b: f32 [batch, sequence]\n"
                          "output  sum: f32 [batch, sequence]\noutput  count: i64 []\n"
                          "output  none: f32 [batch, 0]\noutput  less: bool [batch, sequence]\n"
                          "at      batch 1, sequence 128\nkernels ");
    ON_CPU("check tile.onnx", 1, "using example sizes: height 224, width 224\n");
    ASSERT_HAS(ended.err, "--size NAME=N");
    ON_CPU("dot tile.onnx --size height=2 --size width=2 --batch 3", 0, "");
    ASSERT_HAS(ended.out, "digraph");
}

START_TEST(bench_reports_every_size) {
    if (!link_networks()) return;
    WEIR("bench pair.onnx --batch 2 --size sequence=3 --json", 0, "");
    ASSERT_HAS(ended.out, "\"batch\": 2,\n  \"sizes\": {\n    \"batch\": 2,\n    \"sequence\": 3\n  }");
}

/* Asserts the type and the shape of the file's tensor, and reads it. */
static void read_result(const char *path, weir_type type, uint32_t rank, size_t count, void *to) {
    weir_error error = {0};
    weir_tensor_file *file = weir_tensor_file_open(path, &error);
    const weir_tensor *tensor = weir_tensor_file_find(file, NULL, &error);
    ck_assert_msg(tensor && tensor->type == type && tensor->rank == rank && tensor->count == count, "%s",
                  path);
    ck_assert_int_eq(weir_tensor_read(file, tensor, 0, count, type, to, &error), WEIR_OK);
    weir_tensor_file_close(file);
}

#define PAIR "run pair.onnx --in input.1=a.npy --in /a/b=b.npy "

START_TEST(run_takes_a_networks_sizes_from_the_files) {
    if (!link_networks()) return;
    write_counting("a.npy", 2, 3, 0);
    write_counting("b.npy", 2, 3, 10);
    WEIR(PAIR "--out sum=sum.npy --out count=count.npy --out none=none.npy --out less=less.npy", 0, "");
    assert_counting("sum.npy", 2, 3, 10, 2);
    int64_t count;
    bool less[6];
    read_result("count.npy", WEIR_I64, 0, 1, &count);
    read_result("none.npy", WEIR_F32, 2, 0, less);
    read_result("less.npy", WEIR_BOOL, 2, 6, less);
    ck_assert(count == 6 && less[0] && less[5]);

    ON_CPU(PAIR "--out y=y.npy", 1, "there is no output 'y'; the pipeline has: sum, count, none, less");
    ON_CPU(PAIR "--out sum=y.npy --batch 3", 1, "--batch is 3, but the inputs have batch 2");
    ON_CPU(PAIR "--out sum=y.npy --max sequence=2", 1, "expected sequence from 0 to 2, found 3");
    write_counting("b.npy", 2, 4, 0);
    ON_CPU(PAIR "--out sum=y.npy", 1, "expected sequence to be 3, as in \"input.1\", found 4");
}

void add_size_tests(Suite *suite) {
    TCase *tests = add_program_case(suite, "sizes");
    tcase_add_test(tests, a_dimension_is_at_its_maximum_unless_it_is_given);
    tcase_add_test(tests, rows_of_any_length_go_through_in_pieces);
    tcase_add_test(tests, check_tries_a_network_at_example_sizes);
    tcase_add_test(tests, bench_reports_every_size);
    tcase_add_test(tests, run_takes_a_networks_sizes_from_the_files);
}
