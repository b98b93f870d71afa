/* Making and freeing a batcher. */
#include "core/base/options.h"
#include "graph/batcher/graphs.h"
#include "graph/batcher/queue.h"
#include "graph/batcher/rows.h"

#include <string.h>

enum { DEFAULT_DELAY_US = 500, DEFAULT_QUEUED = 1024, DEFAULT_IN_FLIGHT = 4 };
enum { MAX_BUCKETS = 256, MAX_SLOTS = 256, MAX_IN_FLIGHT = 32, MAX_ROWS = 1 << 24 };
#define MAX_DELAY_US ((size_t)INT64_MAX / 1000)

static void destroy(void *object) {
    weir_batcher *batcher = object;
    for (size_t i = 0; i < batcher->batch_count * batcher->bucket_count; i++) {
        weir_unref(batcher->replays[i]);
        weir_unref(batcher->graphs[i]);
    }
    for (size_t i = 0; i < batcher->batch_count; i++) {
        weir_buffer **memory = batcher->batches[i].memory;
        for (size_t slot = 0; memory && slot < batcher->slot_count; slot++) weir_unref(memory[slot]);
        free((void *)memory);
    }
    for (size_t i = 0; i < batcher->slot_count; i++) free(batcher->slots[i].name);
    free((void *)batcher->replays);
    free((void *)batcher->graphs);
    free(batcher->batches);
    free(batcher->slots);
    free(batcher->buckets);
    weir_unref(batcher->runtime);
    free(batcher);
}

static weir_status check_limit(size_t value, size_t limit, const char *what, weir_error *error) {
    if (value <= limit) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu %s are past a batcher's limit of %zu", value, what, limit);
}

static weir_status check_options(const weir_batcher_options *options, weir_error *error) {
    if (!options->build) return WEIR__INVALID(error, "a batcher needs a function to build its ops");
    if (!options->max_rows == !options->bucket_count)
        return WEIR__INVALID(error, "a batcher needs either max_rows or buckets, and not both");
    if (!options->input_count && !options->output_count)
        return WEIR__INVALID(error, "a batcher needs an input or an output");
    if (options->bucket_count && !options->buckets) return WEIR__INVALID(error, "the buckets are NULL");
    if (options->input_count && !options->inputs) return WEIR__INVALID(error, "the inputs are NULL");
    if (options->output_count && !options->outputs) return WEIR__INVALID(error, "the outputs are NULL");
    bool past = check_limit(options->bucket_count, MAX_BUCKETS, "buckets", error) ||
                check_limit(options->input_count, MAX_SLOTS, "inputs", error) ||
                check_limit(options->output_count, MAX_SLOTS, "outputs", error) ||
                check_limit(options->max_rows, MAX_ROWS, "rows", error) ||
                check_limit(options->max_in_flight, MAX_IN_FLIGHT, "batches in flight", error);
    return past ? WEIR_ERR_LIMIT : WEIR_OK;
}

static void add_bucket(weir_batcher *batcher, size_t rows) {
    size_t *buckets = batcher->buckets, at = 0;
    while (at < batcher->bucket_count && buckets[at] < rows) at++;
    if (at < batcher->bucket_count && buckets[at] == rows) return;
    memmove(&buckets[at + 1], &buckets[at], (batcher->bucket_count - at) * sizeof *buckets);
    batcher->bucket_count++;
    buckets[at] = rows;
    batcher->max_rows = WEIR__MAX(batcher->max_rows, rows);
}

static weir_status take_buckets(weir_batcher *batcher, const weir_batcher_options *options,
                                weir_error *error) {
    batcher->buckets = weir__calloc(MAX_BUCKETS, sizeof *batcher->buckets);
    if (!batcher->buckets) return weir__no_memory(error);
    for (size_t i = 0; i < options->bucket_count; i++) {
        if (!options->buckets[i]) return WEIR__INVALID(error, "bucket %zu has no rows", i);
        add_bucket(batcher, options->buckets[i]);
    }
    for (size_t rows = 1; rows < options->max_rows; rows *= 2) add_bucket(batcher, rows);
    if (options->max_rows) add_bucket(batcher, options->max_rows);
    return check_limit(batcher->max_rows, MAX_ROWS, "rows", error);
}

static weir_status add_slot(weir_batcher *batcher, const weir_batch_slot *slot, weir_error *error) {
    size_t bytes;
    if (!slot->name) return WEIR__INVALID(error, "an input or an output has no name");
    if (!slot->row_bytes) return WEIR__INVALID(error, "the rows of '%s' have no bytes", slot->name);
    if (__builtin_mul_overflow(slot->row_bytes, batcher->max_rows, &bytes))
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu rows of '%s' are more bytes than memory can have",
                          batcher->max_rows, slot->name);
    for (size_t i = 0; i < batcher->slot_count; i++)
        if (strcmp(batcher->slots[i].name, slot->name) == 0)
            return WEIR__INVALID(error, "'%s' stands twice among the inputs and outputs", slot->name);
    char *name = weir__strdup(slot->name);
    if (!name) return weir__no_memory(error);
    batcher->slots[batcher->slot_count++] = (weir__batch_slot){name, slot->row_bytes};
    return WEIR_OK;
}

static weir_status take_slots(weir_batcher *batcher, const weir_batcher_options *options, weir_error *error) {
    size_t inputs = options->input_count, count = inputs + options->output_count;
    batcher->input_count = inputs;
    batcher->slots = weir__calloc(count, sizeof *batcher->slots);
    if (!batcher->slots) return weir__no_memory(error);
    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = add_slot(batcher, i < inputs ? &options->inputs[i] : &options->outputs[i - inputs], error);
    return status;
}

static weir_status make_batches(weir_batcher *batcher, size_t count, weir_error *error) {
    batcher->batches = weir__calloc(count, sizeof *batcher->batches);
    batcher->graphs = (weir_graph **)weir__calloc(count * batcher->bucket_count, sizeof *batcher->graphs);
    batcher->replays =
        (weir_device_op **)weir__calloc(count * batcher->bucket_count, sizeof *batcher->replays);
    if (!batcher->batches || !batcher->graphs || !batcher->replays) return weir__no_memory(error);
    batcher->batch_count = count;
    for (weir__batch *batch = batcher->batches; batch < batcher->batches + count; batch++) {
        batch->batcher = batcher;
        weir__list_init(&batch->link);
        weir__list_init(&batch->to_copy);
        weir__list_init(&batch->gathered);
    }
    return WEIR_OK;
}

static void sum_row_bytes(weir_batcher *batcher) {
    for (size_t i = 0; i < batcher->slot_count; i++) {
        if (i < batcher->input_count)
            batcher->input_row_bytes += batcher->slots[i].row_bytes;
        else
            batcher->output_row_bytes += batcher->slots[i].row_bytes;
    }
}

/* Starting them later would hold the loop. */
static void start_copy_threads(weir_batcher *batcher) {
    if (weir__rows_need_threads(batcher, WEIR__GATHER, batcher->max_rows) ||
        weir__rows_need_threads(batcher, WEIR__SCATTER, batcher->max_rows))
        weir__thread_pool_start_workers(weir__runtime_copy_threads(batcher->runtime));
}

static weir_status set_up(weir_batcher *batcher, const weir_batcher_options *options, weir_error *error) {
    size_t delay_us = options->max_delay_us ? options->max_delay_us : DEFAULT_DELAY_US;
    batcher->max_delay_ns = WEIR__MIN(delay_us, MAX_DELAY_US) * 1000;
    batcher->max_queued = options->max_queued ? options->max_queued : DEFAULT_QUEUED;
    weir__batcher_queue_init(batcher);
    weir__list_init(&batcher->free_batches);
    weir__list_init(&batcher->finished_batches);

    if (take_buckets(batcher, options, error) || take_slots(batcher, options, error) ||
        make_batches(batcher, options->max_in_flight ? options->max_in_flight : DEFAULT_IN_FLIGHT, error) ||
        weir__batcher_freeze(batcher, options, error))
        return error->status;
    sum_row_bytes(batcher);
    start_copy_threads(batcher);
    return WEIR_OK;
}

weir_batcher *weir_batcher_new(weir_runtime *runtime, const weir_batcher_options *given, weir_error *error) {
    weir_batcher_options options;
    weir_error cause = {0};
    bool valid = !weir__runtime_check(runtime, &cause) && !weir__runtime_check_open(runtime, &cause) &&
                 !WEIR__READ_OPTIONS(weir_batcher_options, &options, given, &cause) &&
                 !check_options(&options, &cause);
    weir_batcher *batcher = valid ? weir__object_new(sizeof *batcher, destroy, &cause) : NULL;
    if (batcher) {
        batcher->runtime = weir_ref(runtime);
        if (!set_up(batcher, &options, &cause)) return batcher;
        weir_unref(batcher);
    }
    weir__propagate(error, &cause, NULL);
    return NULL;
}

uint64_t weir_batcher_counter(const weir_batcher *batcher, weir_batcher_counter_id counter) {
    bool known = batcher && (size_t)counter < WEIR__LENGTH(batcher->counters);
    return known ? weir__batcher_counted(batcher, counter) : 0;
}
