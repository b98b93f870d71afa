#include "batching.h"

weir_batcher *batcher;
weir_buffer *weights, *seen;
static size_t row_width;

static weir_device_op *build(void *data, size_t rows) {
    (void)data;
    size_t count = rows * row_width;
    WEIR_AUTO weir_buffer *x = weir_slot("x", WEIR_U32, count), *y = weir_slot("y", WEIR_U32, count);
    WEIR_AUTO weir_buffer *w = weir_slot_with_default("w", weights);
    WEIR_AUTO weir_buffer *some = w ? weir_buffer_view(w, 0, count, NULL) : NULL;
    WEIR_AUTO weir_buffer *in = weir_temp(WEIR_U32, count), *sum = weir_temp(WEIR_U32, count);
    if (!x || !y || !some || !in || !sum)
        return weir_op_error(&(weir_error){WEIR_ERR_NO_MEMORY, 0, "out of host memory"});
    WEIR_AUTO weir_buffer *copy = seen ? view(seen, 0, count) : NULL;
    return WEIR_ALL(weir_op_copy(in, x), weir_op_copy(sum, some), mix(sum, in), weir_op_copy(y, sum),
                    copy ? weir_op_copy(copy, in) : weir_op_empty());
}

void make_weights(size_t width, size_t rows) {
    row_width = width;
    weights = new_u32(width * rows, FIRST_WEIGHT);
}

weir_batcher *try_batcher(weir_batcher_options options) {
    weir_batch_slot x = {"x", row_width * sizeof(uint32_t)}, y = {"y", x.row_bytes};
    options.size = sizeof options;
    if (!options.build) options.build = build;
    if (!options.inputs) options.inputs = &x;
    if (!options.outputs) options.outputs = &y;
    options.input_count = options.output_count = 1;
    return weir_batcher_new(rt, &options, &err);
}

void open_batcher(size_t width, weir_batcher_options options) {
    size_t rows = options.max_rows;
    for (size_t i = 0; i < options.bucket_count; i++)
        if (options.buckets[i] > rows) rows = options.buckets[i];
    make_weights(width, rows);
    batcher = try_batcher(options);
    ck_assert_msg(batcher, "%s", err.message);
}

void close_batcher(void) {
    weir_unref(batcher);
    weir_unref(weights);
    weir_unref(seen);
    batcher = NULL;
    weights = seen = NULL;
}

uint64_t batched(weir_batcher_counter_id which) {
    return weir_batcher_counter(batcher, which);
}

weir_promise *hold_batches(void) {
    weir_promise *hold = weir_promise_new(&err);
    weir_unref(submit_with(after(hold, fill(weights, FIRST_WEIGHT)), NULL));
    return hold;
}

void let_batches_go(weir_promise *hold) {
    ASSERT_OK(weir_promise_resolve(hold, &err));
    weir_unref(hold);
}

static void free_arrays(request *asked) {
    free(asked->x);
    free(asked->y);
    asked->x = asked->y = NULL;
}

static void on_answer(weir_future *future, const weir_error *error, void *data) {
    request *asked = data;
    ck_assert_msg(asked->future == future, "a callback came twice, or inside the submit");
    note_done(future, error, &asked->seen);
    asked->future = NULL;
    asked->weight = asked->y[0] - 3 * asked->first;
    for (size_t i = 0; i < asked->count; i++) {
        uint32_t right = 3 * (asked->first + (uint32_t)i) + asked->weight;
        if (!error && asked->y[i] != right) ck_abort_msg("element %zu is %u, not %u", i, asked->y[i], right);
    }
    free_arrays(asked);
    if (asked->then) asked->then(asked);
}

bool try_ask(request *asked, size_t rows, weir_submit_options options) {
    static uint32_t next = 1;
    size_t count = rows * row_width, bytes = (count ? count : 1) * sizeof(uint32_t);
    *asked = (request){.x = malloc(bytes), .y = malloc(bytes), .first = next, .count = count};
    for (size_t i = 0; i < count; i++) {
        asked->x[i] = next++;
        asked->y[i] = UNTOUCHED;
    }
    options.size = sizeof options;
    options.on_done = on_answer;
    options.on_retired = note_retired;
    options.destroy_data = note_destroyed;
    options.data = asked;
    asked->future =
        weir_batcher_submit(batcher, rows, (const void *[]){asked->x}, (void *[]){asked->y}, &options, &err);
    weir_unref(asked->future);
    if (asked->future) return true;
    ck_assert_int_eq(asked->seen.destroyed, 1);
    ck_assert_int_eq(asked->seen.calls + asked->seen.retired, 0);
    free_arrays(asked);
    return false;
}

void ask(request *asked, size_t rows) {
    ck_assert_msg(try_ask(asked, rows, (weir_submit_options){0}), "%s", err.message);
}
