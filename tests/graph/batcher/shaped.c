#include "shaped.h"

#include "codes.h"
#include "core/base/deferred_release.h"

struct shaped_model model;

static weir_tensor tensor_at(const size_t *sizes) {
    size_t planes = model.is_square ? sizes[TOKENS] : sizes[PLANES];
    return (weir_tensor){.type = WEIR_U32,
                         .rank = 4,
                         .shape = {sizes[BATCH], planes, sizes[TOKENS], 2},
                         .count = sizes[BATCH] * planes * sizes[TOKENS] * 2};
}

static weir_device_op *check_row(weir_buffer *x, size_t first) {
    WEIR_AUTO weir_buffer *start = weir_buffer_view(x, first, 1, NULL), *code = weir_temp(WEIR_U32, 1);
    return WEIR_THEN(weir_op_copy(code, start), add(code, 0U - GOOD_START), check_code(code));
}

weir_device_op *build_at(void *data, const size_t *sizes, weir_tensor *tensors) {
    (void)data;
    model.builds++;
    if (pthread_equal(pthread_self(), model.loop_thread)) model.builds_on_loop++;
    if (sizes[TOKENS] && sizes[TOKENS] == model.refused_length)
        return weir_op_error(&(weir_error){WEIR_ERR_INVALID, 0, "not that length"});
    if (sizes[TOKENS] && sizes[TOKENS] == model.slow_length) {
        model.is_slow_building = true;
        for (int waited = 0; !model.may_finish && waited < 20000; waited++) uv_sleep(1);
    }
    tensors[0] = tensors[1] = tensor_at(sizes);
    if (model.halves_output) tensors[1].shape[2] /= 2;
    size_t count = tensors[0].count;
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_U32, count);
    WEIR_AUTO weir_buffer *y = weir_slot("y", WEIR_U32, model.halves_output ? count / 2 : count);
    if (!x || !y) return weir_op_error(&(weir_error){WEIR_ERR_NO_MEMORY, 0, "out of host memory"});
    if (model.halves_output) return fill(y, 1);
    weir_device_op *op = WEIR_ALL(fill(y, 1), mix(y, x));
    for (size_t row = 0; model.checks_rows && row < sizes[BATCH]; row++)
        op = WEIR_ALL(op, check_row(x, row * count / sizes[BATCH]));
    if (model.own_elements) {
        WEIR_AUTO weir_buffer *own =
            weir_buffer_new(ctx, WEIR_U32, (MAX_TOKENS - sizes[TOKENS] + 1) * model.own_elements, NULL);
        WEIR_AUTO weir_buffer *first = weir_buffer_view(own, 0, 1, NULL);
        op = WEIR_ALL(op, fill(first, 0));
    }
    return model.hold.flags ? gated(model.hold, op) : op;
}

static void note_data_destroyed(void *data) {
    (void)data;
    model.destroyed++;
}

weir_batcher *new_batcher(weir_batcher_options options, weir_error *error) {
    static const weir_dimension dimensions[] = {
        {"batch", MAX_ROWS}, {"planes", MAX_PLANES}, {"tokens", MAX_TOKENS}};
    options.size = sizeof options;
    if (!options.build_at) options.build_at = build_at;
    options.destroy_data = note_data_destroyed;
    options.inputs = &(weir_batch_slot){.name = "x"};
    options.outputs = &(weir_batch_slot){.name = "y"};
    options.input_count = options.output_count = 1;
    if (!options.dimensions) options.dimensions = dimensions;
    if (!options.dimension_count) options.dimension_count = DIMENSIONS;
    return weir_batcher_new(rt, &options, error);
}

weir_batcher *try_shapes(weir_batcher_options options) {
    return new_batcher(options, &err);
}

void open_shapes(weir_batcher_options options) {
    batcher = try_shapes(options);
    ck_assert_msg(batcher, "%s", err.message);
    model.builds = model.builds_on_loop = 0;
}

void reset_model(void) {
    memset(&model, 0, sizeof model);
    model.loop_thread = pthread_self();
}

void close_shapes(void) {
    uv_run(loop, UV_RUN_DEFAULT);
    close_batcher();
    weir__flush_deferred_releases();
}

bool allocate(void *data, const weir_tensor *outputs, void **memory) {
    shaped *asked = data;
    ck_assert_ptr_null(asked->y);
    ck_assert_str_eq(outputs->name, "y");
    ck_assert_uint_eq(outputs->count, asked->shape.count);
    ck_assert_mem_eq(outputs->shape, asked->shape.shape, 4 * sizeof(size_t));
    if (asked->has_no_memory) return false;
    *memory = asked->y = malloc(outputs->count ? outputs->count * sizeof(uint32_t) : 1);
    return true;
}

static void on_answer(weir_future *future, const weir_error *error, void *data) {
    shaped *asked = data;
    note_done(future, error, &asked->seen);
    for (size_t i = 0; !error && i < asked->shape.count; i++)
        if (asked->y[i] != 3 * asked->x[i] + 1)
            ck_abort_msg("element %zu is %u, for %u", i, asked->y[i], asked->x[i]);
    free(asked->x);
    free(asked->y);
    asked->future = NULL;
}

bool try_at(shaped *asked, size_t rows, size_t planes, size_t tokens) {
    static uint32_t next = 1000;
    const size_t sizes[] = {rows, planes, tokens};
    *asked = (shaped){.shape = tensor_at(sizes)};
    size_t count = asked->shape.count;
    asked->x = malloc(count ? count * sizeof(uint32_t) : 1);
    for (size_t i = 0; i < count; i++) asked->x[i] = i % (count / rows) ? next++ : GOOD_START;
    asked->future =
        weir_batcher_submit_at(batcher, sizes, (const void *[]){asked->x}, allocate,
                               WEIR_SUBMIT_OPTIONS(.on_done = on_answer, .on_retired = note_retired,
                                                   .data = asked, .destroy_data = note_destroyed),
                               &err);
    weir_unref(asked->future);
    if (!asked->future) free(asked->x);
    return asked->future != NULL;
}

void ask_at(shaped *asked, size_t rows, size_t planes, size_t tokens) {
    ck_assert_msg(try_at(asked, rows, planes, tokens), "%s", err.message);
}

void run_one(size_t rows, size_t planes, size_t tokens) {
    shaped asked;
    ask_at(&asked, rows, planes, tokens);
    uv_run(loop, UV_RUN_DEFAULT);
    ASSERT_SUCCEEDED(asked.seen);
}
