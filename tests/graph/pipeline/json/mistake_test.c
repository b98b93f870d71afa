/* Each mistake is one edit to a good file, and its message names the file, the path and what was expected. */
#include "files.h"

#include <stdio.h>

static const char good[] =
    "{'weir': 1, 'name': 'test', 'batch': {'max': 8},\n"
    " 'modules': {'k': {'path': 'steps.so'}},\n"
    " 'inputs': {'x': {'dtype': 'f32', 'shape': ['batch', 2]}},\n"
    " 'outputs': {'y': {'dtype': 'F32', 'shape': ['batch * 2']}},\n"
    " 'weights': {'w': {'path': 'w.npy'}},\n"
    " 'temps': {'t': {'shape': [16], 'dtype': 'f32'}, 'u': {'dtype': 'f64', 'shape': [1]}},\n"
    " 'steps': [{'fill': {'to': 'u', 'value': 0}},\n"
    "  {'kernel': 'k.round_down', 'grid': [1], 'args': {'n': 16, 'x': 'w', 'y': 't'}},\n"
    "  {'kernel': 'nn.add', 'args': {'a': 'x', 'b': 't', 'y': 'y', 'n': '2 * batch'}},\n"
    "  {'kernel': 'k.scale', 'grid': ['batch'], 'block': [32], 'args': {'n': 2, 'a': 0.5, 'x': 'y'}}]}";

#define FIRST_STEP "{'fill': {'to': 'u', 'value': 0}}"

static const mistake mistakes[] = {
    {"'weir': 1", "'weir': 2, 'new': 0", "weir: expected 1, the version of the format, found 2"},
    {"'name': 'test',", "", "name: expected the pipeline's name, found nothing"},
    {"'test'", "'a\\nb'", "name: expected a name of 1 to 256 bytes, with no control characters"},
    {"'temps'", "'temp'", "temp: unknown key; expected one of (weir, name, batch,"},
    {"'max': 8", "'max': 0", "batch.max: expected an integer from 1 to 16777216, found 0"},
    {"'max': 8", "'max': '8'", "batch.max: expected an integer from 1 to 16777216, found \"8\""},
    {"'max': 8", "'max': true", "batch.max: expected an integer from 1 to 16777216, found true"},
    {"'max': 8", "'max': {'a': 8}", "batch.max: expected an integer from 1 to 16777216, found an object"},
    {"{'w': {'path': 'w.npy'}}", "['w']",
     "weights: expected an object of named tensors, found an array of 1"},
    {"{'y': {'dtype': 'F32', 'shape': ['batch * 2']}}", "{}",
     "outputs: expected at least one output, found an empty object"},
    {"{'max': 8}", "8", "batch: expected an object with keys among (max), found 8"},
    {" 'batch': {'max': 8},", "",
     "inputs.x.shape[0]: expected a number, since the file has no \"batch\" key"},
    {"'a': 0.5", "'a': 0.5, 'a': 1",
     "steps[3].args.a: expected each key once, found this one again on line 10"},
    {"[32]", "[32,]", "steps[3].block: expected JSON at line 10"},
    {"'F32'", "'float'", "outputs.y.dtype: expected an element type (bool, u8,"},
    {"[16]", "16", "temps.t.shape: expected an array of up to 8 dimensions, found 16"},
    {"[16]", "[16.5]",
     "temps.t.shape[0]: at batch 1, expected an integer from 1 to 1099511627776, found 16.5"},
    {"[16]", "['batch - 1']", "temps.t.shape[0]: at batch 1, expected an integer from 1 to"},
    {"[16]", "['batch * 65536', 1048576]", "temps.t.shape: at batch 8, expected a tensor of at most 1 TiB"},
    {"[16]", "['(16']", "temps.t.shape[0]: at batch 1, expected ')' at column 4"},
    {"[16]", "['batches']", "temps.t.shape[0]: at batch 1, expected a number, batch or '(' at column 1"},
    {"[16]", "['9223372036854775808']", "temps.t.shape[0]: at batch 1, expected a number below 2^63"},
    {"[16]", "['16 + 0 / (8 - batch)']", "temps.t.shape[0]: at batch 8, expected a divisor other than 0"},
    {"[16]", "['16 + batch * 4611686018427387904 * 0']",
     "temps.t.shape[0]: at batch 8, expected a result that does not overflow"},
    {"'u': {", "'x': {", "temps.x: expected a new name, found one of the inputs"},
    {"'u': {'dtype'", "'a.b': {'type'", "temps[\"a.b\"].type: unknown key"},
    {"'k': {", "'nn': {", "modules.nn: expected a name with no '.'"},
    {"'steps.so'", "'none.so'", "modules.k: "},
    {"'steps.so'", "'steps.so', 'signatures': false",
     "modules.k.signatures: expected an object with a signature for each kernel, found false"},
    {"'steps.so'", "'steps.so', 'signatures': {'scale': 1}",
     "modules.k.signatures.scale: expected a signature"},
    {"'w.npy'", "'none.npy'", "weights.w.path: "},
    {"'w.npy'", "'w.npy', 'tensor': 'w'", "weights.w.tensor: "},
    {"'nn.add'", "'add'", "steps[2].kernel: expected MODULE.KERNEL"},
    {"'nn.add'", "'nn.sum'", "steps[2].kernel: expected a kernel of nn (linear,"},
    {"'k.scale'", "'j.scale'",
     "steps[3].kernel: expected a kernel of one of the modules (nn, k), found \"j.scale\""},
    {"'k.scale'", "'k.scal'", "steps[3].kernel: expected a kernel of that module ("},
    {"'nn.add'", "'nn.add', 'grid': [1]",
     "steps[2].grid: unknown key; expected one of (kernel, args, label)"},
    {"'grid': [1], ", "", "steps[1].grid: at batch 1, expected an array of 1 to 3 sizes, found nothing"},
    {"'block': [32], ", "", "steps[3]: at batch 1, scale: block x is 0, expected 1 or more"},
    {"'a': 0.5, ", "", "steps[3].args.a: expected a number that fits f32, found nothing"},
    {"'a': 0.5", "'a': 1e39", "steps[3].args.a: expected a number that fits f32, found 1e+39"},
    {"'a': 0.5", "'alpha': 0.5", "steps[3].args.alpha: unknown key; expected one of (n, a, x)"},
    {"'n': 2,", "'n': -1,", "steps[3].args.n: expected an integer from 0 to 4294967295, found -1"},
    {"'b': 't'", "'b': 'h'",
     "steps[2].args.b: expected the name of an input, output, weight or temp (x, y, w, t, u), found \"h\""},
    {"'b': 't'", "'b': null", "steps[2].args.b: expected the name of"},
    {"'x': 'w'", "'x': null", "steps[1]: at batch 1, round_down: "},
    {"'b': 't'", "'b': 'u'", "steps[2].args.b: expected a tensor of f32, but \"u\" is of f64"},
    {"'b': 't'", "'b': 'y'", "steps[2].args.b: \"y\" is read before it is written"},
    {"'to': 'u'", "'to': 'w'",
     "steps[0].fill.to: expected a tensor that can be written, but \"w\" is a weight"},
    {"'outputs': {", "'outputs': {'z': {'dtype': 'u8', 'shape': []}, ", "outputs.z: it is never written"},
    {"'n': 2,", "'n': 3,", "steps[3]: at batch 1, scale: "},
    {"'max': 8", "'max': 9", "steps[2]: at batch 9, "},
    {"'n': 16", "'n': 15", "steps[2]: at batch 8, expected earlier steps to write all that it reads"},
    {"'2 * batch'", "2", "outputs.y: at batch 8, only part of it is written"},
    {FIRST_STEP, "{'label': 'a'}", "steps[0]: expected one of the keys (kernel, copy, fill, model)"},
    {FIRST_STEP, "{'fill': {}, 'copy': {}}", "steps[0].fill: unknown key; expected one of (copy, label)"},
    {FIRST_STEP, "{'copy': {'to': 't', 'from': 't'}}", "steps[0].copy.from: expected another tensor"},
    {FIRST_STEP, "{'copy': {'to': 'u', 'from': 'x'}}", "steps[0].copy.from: expected a tensor of f64"},
    {FIRST_STEP, "{'copy': {'to': 't', 'from': 'x'}}", "steps[0]: at batch 1, copy: "},
};

static weir_pipeline *try_edit(const char *before, const char *after) {
    return try_edit_of(good, before, after);
}

static void save_weight(void) {
    save_array("w.npy", WEIR_F32, 0, 16, (const float[16]){0});
}

START_TEST(each_mistake_is_named) {
    save_weight();
    assert_mistakes(good, mistakes, LENGTH(mistakes));
}
END_TEST

/* The temp is wider than the layer that uses it, which is no mistake. */
static const char layers[] =
    "{'weir': 1, 'name': 'test', 'batch': {'max': 8},"
    " 'inputs': {'x': {'dtype': 'f32', 'shape': ['batch', 4]}},"
    " 'outputs': {'y': {'dtype': 'f32', 'shape': ['batch', 4]}},"
    " 'weights': {'w': {'path': 'w.npy'}, 'v': {'path': 'v.npy'}},"
    " 'temps': {'t': {'dtype': 'f32', 'shape': ['batch', 9]}},"
    " 'steps': [{'kernel': 'nn.linear', 'args':"
    "   {'m': 'batch', 'n': 4, 'k': 4, 'x': 'x', 'w': 'w', 'bias': 'v', 'y': 't'}},"
    "  {'kernel': 'nn.gelu', 'args': {'n': 'batch * 4', 'x': 't'}},"
    "  {'kernel': 'nn.add', 'args': {'n': '4 * batch', 'a': 'x', 'b': 't', 'y': 'x'}},"
    "  {'copy': {'to': 'y', 'from': 'x'}},"
    "  {'kernel': 'nn.layer_norm', 'args': {'m': 'batch', 'n': 4, 'eps': 1, 'w': 'v', 'bias': 'v', 'x': "
    "'y'}},"
    "  {'kernel': 'nn.softmax', 'args': {'n': 4, 'm': 'batch', 'x': 'y'}}]}";

START_TEST(a_layer_that_would_skip_or_mix_rows_is_refused) {
    save_weight();
    save_array("v.npy", WEIR_F32, 0, 4, (const float[4]){0});
    weir_pipeline_free(load_text(layers));
    ASSERT_NULL(try_edit_of(layers, "'batch * 4'", "4"), WEIR_ERR_INVALID,
                "steps[1].args.x: at batch 8, expected sizes that cover the 32 elements in \"t\", found 4");
    ASSERT_NULL(try_edit_of(layers, "'4 * batch'", "4"), WEIR_ERR_INVALID, "steps[2].args.a: at batch 8");
    ASSERT_NULL(try_edit_of(layers, "'k': 4", "'k': 3"), WEIR_ERR_INVALID, "steps[0].args.x: at batch 1");
    ASSERT_NULL(try_edit_of(layers, "'n': 4, 'm': 'batch'", "'n': 4, 'm': 1"), WEIR_ERR_INVALID,
                "steps[5].args.x: at batch 8");
    ASSERT_NULL(try_edit_of(layers, "'n': 4, 'm': 'batch'", "'m': 4, 'n': 'batch'"), WEIR_ERR_INVALID,
                "steps[5].args.m: at batch 8, expected a multiple of batch, found 4");
    ASSERT_NULL(try_edit_of(layers, "'bias': 'v'", "'bias': 'w'"), WEIR_ERR_INVALID,
                "steps[0].args.bias: at batch 1, expected a weight of n elements, which is 4, found 16");
    ASSERT_NULL(try_edit_of(layers, "'w': 'v'", "'w': 'w'"), WEIR_ERR_INVALID, "steps[4].args.w: at batch 1");
}
END_TEST

START_TEST(what_a_file_cannot_express_is_refused) {
    save_weight();
    ASSERT_NULL(try_edit("'k.scale'", "'k.clamp'"), WEIR_ERR_UNSUPPORTED,
                "steps[3].kernel: expected a kernel that takes numbers and buffers, but 'range' is");
    ASSERT_NULL(try_text(HEAD "'inputs': {}, 'outputs': {'y': {'dtype': 'bool', 'shape': []}},"
                              "'steps': [{'fill': {'to': 'y', 'value': 'yes'}}]}"),
                WEIR_ERR_INVALID, "steps[0].fill.value: expected true or false, found \"yes\"");
}
END_TEST

START_TEST(what_is_not_a_pipeline_file_is_refused) {
    ASSERT_NULL(try_text(""), WEIR_ERR_INVALID, "p.json: expected JSON at line 1");
    ASSERT_NULL(try_text("[1]"), WEIR_ERR_INVALID, "p.json: expected an object");
    ASSERT_NULL(try_text("\xFF\xFE{"), WEIR_ERR_INVALID, "p.json: expected UTF-8, found UTF-16");
    ASSERT_NULL(weir_pipeline_load(ctx, in_folder("none.json"), &err), WEIR_ERR_INVALID,
                "none.json: cannot read it");
    ASSERT_NULL(weir_pipeline_load(ctx, in_folder(""), &err), WEIR_ERR_INVALID, "cannot read it");
    ASSERT_NULL(weir_pipeline_load(ctx, NULL, &err), WEIR_ERR_INVALID, "needs a context and a path");
    ck_assert_ptr_null(weir_pipeline_load(ctx, in_folder("p.json"), NULL));
}
END_TEST

START_TEST(a_size_that_fails_between_the_ends_fails_its_op) {
    save_weight();
    weir_pipeline *pipeline = try_edit("'n': 2,", "'n': '2 + 0 / (batch - 3)',");
    ASSERT_REFUSED(weir_pipeline_op(pipeline, 3), WEIR_ERR_INVALID,
                   "steps[3].args.n: at batch 3, expected a divisor");
    weir_pipeline_free(pipeline);
}
END_TEST

static weir_pipeline *try_with_steps(size_t count) {
    char *steps = malloc(count * sizeof FIRST_STEP), *end = stpcpy(steps, FIRST_STEP);
    for (size_t i = 4; i < count; i++) end = stpcpy(end, "," FIRST_STEP);
    weir_pipeline *pipeline = try_edit(FIRST_STEP, steps);
    free(steps);
    return pipeline;
}

/* The good file with `count` more members, which all have this value, after `opening`. */
static weir_pipeline *try_with_members(const char *opening, size_t count, const char *value) {
    char *members = malloc(strlen(opening) + 1 + count * (strlen(value) + 16)),
         *end = stpcpy(members, opening);
    for (size_t i = 0; i < count; i++) end += sprintf(end, "'m%zu': %s,", i, value);
    weir_pipeline *pipeline = try_edit(opening, members);
    free(members);
    return pipeline;
}

START_TEST(limits_are_kept) {
    save_weight();
    weir_pipeline *longest = try_with_steps(16384);
    ck_assert_msg(longest, "%s", err.message);
    weir_pipeline_free(longest);
    ASSERT_NULL(try_with_steps(16385), WEIR_ERR_LIMIT, "steps: 16385 steps are past the limit of 16384");
    ASSERT_NULL(try_with_members("'modules': {", 1024, "0"), WEIR_ERR_LIMIT,
                "modules: 1025 modules are past the limit of 1024");
    ASSERT_NULL(try_with_members("'temps': {", 65532, "0"), WEIR_ERR_LIMIT,
                "temps: the file is past the limit of 65536 tensors");
    ASSERT_NULL(try_edit("[16]", "[[[[[[[[[[[[[[1]]]]]]]]]]]]]]"), WEIR_ERR_LIMIT,
                "[0][0]: nested past the limit of 16");
    char *blank = calloc(16 * MIB + 1, 1);
    save_bytes("large.json", blank, 16 * MIB + 1);
    free(blank);
    ASSERT_NULL(weir_pipeline_load(ctx, in_folder("large.json"), &err), WEIR_ERR_LIMIT, "limit of 16 MiB");
}
END_TEST

START_TEST(a_long_list_of_names_leaves_room_for_the_wrong_one) {
    char text[8192],
        *end = stpcpy(text, HEAD X_TO_Y "'steps': [{'fill': {'to': 'typo', 'value': 0}}], 'temps': {");
    for (int i = 0; i < 100; i++) end += sprintf(end, "'temp_%d': " ROWS(u8, 1) "%s", i, i < 99 ? "," : "}}");
    ASSERT_NULL(try_text(text), WEIR_ERR_INVALID, ", ...), found \"typo\"");
}
END_TEST

void add_mistake_tests(Suite *suite) {
    TCase *tests = add_folder_case(suite, "mistakes");
    tcase_add_test(tests, each_mistake_is_named);
    tcase_add_test(tests, a_layer_that_would_skip_or_mix_rows_is_refused);
    tcase_add_test(tests, what_a_file_cannot_express_is_refused);
    tcase_add_test(tests, what_is_not_a_pipeline_file_is_refused);
    tcase_add_test(tests, a_size_that_fails_between_the_ends_fails_its_op);
    tcase_add_test(tests, limits_are_kept);
    tcase_add_test(tests, a_long_list_of_names_leaves_room_for_the_wrong_one);
}
