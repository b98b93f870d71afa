#include "graph/batcher/options.h"

#include <string.h>

enum {
    DEFAULT_DELAY_US = 500,
    DEFAULT_QUEUED = 1024,
    DEFAULT_IN_FLIGHT = 4,
    DEFAULT_GRAPH_BYTES = 128 << 20
};
enum { MAX_BUCKETS = 256, MAX_SLOTS = 4096, MAX_IN_FLIGHT = 32, MAX_ROWS = 1 << 24 };
#define MAX_DELAY_US ((size_t)INT64_MAX / 1000)
#define MAX_SIZE ((size_t)1 << 40)

static weir_status check_limit(size_t value, size_t limit, const char *what, weir_error *error) {
    if (value <= limit) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu %s are past a batcher's limit of %zu", value, what, limit);
}

static weir_status check_function(const weir_batcher_options *options, weir_error *error) {
    if (!options->build && !options->build_at)
        return WEIR__INVALID(error, "a batcher needs a function to build its ops");
    if (options->build_at) {
        if (options->build || options->max_rows)
            return WEIR__INVALID(error, "a batcher that has build_at takes neither build nor max_rows");
        if (options->bucket_count && !options->batch)
            return WEIR__INVALID(error, "a batcher that has build_at and buckets needs a batch");
        return WEIR_OK;
    }
    if (options->dimension_count || options->batch || options->pad || options->may_batch)
        return WEIR__INVALID(error, "a batcher needs build_at for its dimensions");
    if (options->like) return WEIR__INVALID(error, "a batcher needs build_at for the option like");
    if (!options->max_rows == !options->bucket_count)
        return WEIR__INVALID(error, "a batcher needs either max_rows or buckets, and not both");
    return WEIR_OK;
}

static weir_status check_options(const weir_batcher_options *options, weir_error *error) {
    if (check_function(options, error)) return error->status;
    if (!options->input_count && !options->output_count)
        return WEIR__INVALID(error, "a batcher needs an input or an output");
    if (options->bucket_count && !options->buckets) return WEIR__INVALID(error, "the buckets are NULL");
    if (options->input_count && !options->inputs) return WEIR__INVALID(error, "the inputs are NULL");
    if (options->output_count && !options->outputs) return WEIR__INVALID(error, "the outputs are NULL");
    if (options->dimension_count && !options->dimensions)
        return WEIR__INVALID(error, "the dimensions are NULL");
    bool past = check_limit(options->bucket_count, MAX_BUCKETS, "buckets", error) ||
                check_limit(options->input_count, MAX_SLOTS, "inputs", error) ||
                check_limit(options->output_count, MAX_SLOTS, "outputs", error) ||
                check_limit(options->dimension_count, WEIR__MAX_BATCH_DIMENSIONS, "dimensions", error) ||
                check_limit(options->max_in_flight, MAX_IN_FLIGHT, "batches in flight", error);
    return past ? WEIR_ERR_LIMIT : WEIR_OK;
}

static size_t find_dimension(const weir_batcher *batcher, const char *name) {
    for (size_t i = 0; name && i < batcher->dimension_count; i++)
        if (strcmp(batcher->dimensions[i].name, name) == 0) return i;
    return WEIR__NO_DIMENSION;
}

static weir_status add_dimension(weir_batcher *batcher, weir_dimension dimension, weir_error *error) {
    if (!dimension.name) return WEIR__INVALID(error, "a dimension has no name");
    if (!dimension.max || dimension.max > MAX_SIZE)
        return WEIR__INVALID(error, "the dimension %s needs a maximum from 1 to 2^40", dimension.name);
    if (find_dimension(batcher, dimension.name) != WEIR__NO_DIMENSION)
        return WEIR__INVALID(error, "%s stands twice among the dimensions", dimension.name);
    dimension.name = weir__strdup(dimension.name);
    if (!dimension.name) return weir__no_memory(error);
    batcher->dimensions[batcher->dimension_count++] = dimension;
    return WEIR_OK;
}

static weir_status take_dimensions(weir_batcher *batcher, const weir_batcher_options *options,
                                   weir_error *error) {
    batcher->dimensions = weir__calloc(options->dimension_count, sizeof *batcher->dimensions);
    if (!batcher->dimensions) return weir__no_memory(error);
    for (size_t i = 0; i < options->dimension_count; i++)
        if (add_dimension(batcher, options->dimensions[i], error)) return error->status;
    batcher->batch_dimension = find_dimension(batcher, options->batch);
    batcher->padded_dimension = find_dimension(batcher, options->pad);
    if (options->batch && batcher->batch_dimension == WEIR__NO_DIMENSION)
        return WEIR__INVALID(error, "there is no dimension %s to batch", options->batch);
    if (!options->pad) return WEIR_OK;
    if (batcher->padded_dimension == WEIR__NO_DIMENSION)
        return WEIR__INVALID(error, "there is no dimension %s to pad", options->pad);
    if (batcher->padded_dimension == batcher->batch_dimension)
        return WEIR__INVALID(error, "%s is the batch, so it cannot be the padded dimension too",
                             options->pad);
    if (batcher->dimensions[batcher->padded_dimension].max < 2)
        return WEIR__INVALID(error, "%s needs a maximum of 2 or more to be padded", options->pad);
    return WEIR_OK;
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

/* With `build`, each bucket costs set-up a graph for each batch in flight, so there are half as many. */
static void add_default_buckets(weir_batcher *batcher, size_t max_rows) {
    for (size_t rows = 1; rows < max_rows; rows *= 2) {
        add_bucket(batcher, rows);
        if (batcher->build_at) add_bucket(batcher, WEIR__MIN(rows + rows / 2, max_rows));
    }
    add_bucket(batcher, max_rows);
}

static weir_status take_buckets(weir_batcher *batcher, const weir_batcher_options *options,
                                weir_error *error) {
    size_t max_rows = options->max_rows;
    if (options->build_at) max_rows = options->batch ? batcher->dimensions[batcher->batch_dimension].max : 1;
    if (check_limit(max_rows, MAX_ROWS, "rows", error)) return error->status;
    batcher->buckets = weir__calloc(MAX_BUCKETS, sizeof *batcher->buckets);
    if (!batcher->buckets) return weir__no_memory(error);
    if (!options->bucket_count) add_default_buckets(batcher, max_rows);
    for (size_t i = 0; i < options->bucket_count; i++) {
        if (!options->buckets[i]) return WEIR__INVALID(error, "bucket %zu has no rows", i);
        add_bucket(batcher, options->buckets[i]);
    }
    if (options->batch && batcher->max_rows != max_rows)
        return WEIR__INVALID(error, "the largest bucket must be the maximum of %s, which is %zu",
                             options->batch, max_rows);
    return check_limit(batcher->max_rows, MAX_ROWS, "rows", error);
}

static weir_status check_row_bytes(const weir_batcher *batcher, const weir_batch_slot *slot,
                                   weir_error *error) {
    size_t bytes;
    if (!slot->row_bytes) return WEIR__INVALID(error, "the rows of '%s' have no bytes", slot->name);
    if (__builtin_mul_overflow(slot->row_bytes, batcher->max_rows, &bytes))
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%zu rows of '%s' are more bytes than memory can have",
                          batcher->max_rows, slot->name);
    return WEIR_OK;
}

static weir_status add_slot(weir_batcher *batcher, const weir_batch_slot *slot, weir_error *error) {
    if (!slot->name) return WEIR__INVALID(error, "an input or an output has no name");
    if (batcher->build && check_row_bytes(batcher, slot, error)) return error->status;
    for (size_t i = 0; i < batcher->slot_count; i++)
        if (strcmp(batcher->slots[i].name, slot->name) == 0)
            return WEIR__INVALID(error, "'%s' stands twice among the inputs and outputs", slot->name);
    char *name = weir__strdup(slot->name);
    if (!name) return weir__no_memory(error);
    batcher->slots[batcher->slot_count++] = (weir__batch_slot){.name = name, .row_bytes = slot->row_bytes};
    return WEIR_OK;
}

static weir_status take_slots(weir_batcher *batcher, const weir_batcher_options *options, weir_error *error) {
    size_t inputs = options->input_count, count = inputs + options->output_count;
    batcher->input_count = inputs;
    batcher->slots = weir__calloc(count, sizeof *batcher->slots);
    batcher->outputs = weir__calloc(options->output_count, sizeof *batcher->outputs);
    if (!batcher->slots || !batcher->outputs) return weir__no_memory(error);
    weir_status status = WEIR_OK;
    for (size_t i = 0; !status && i < count; i++)
        status = add_slot(batcher, i < inputs ? &options->inputs[i] : &options->outputs[i - inputs], error);
    return status;
}

static weir_status make_batches(weir_batcher *batcher, size_t count, weir_error *error) {
    batcher->batches = weir__calloc(count, sizeof *batcher->batches);
    if (!batcher->batches) return weir__no_memory(error);
    while (batcher->batch_count < count) {
        weir__batch *batch = &batcher->batches[batcher->batch_count++];
        batch->batcher = batcher;
        weir__list_init(&batch->link);
        weir__list_init(&batch->to_copy);
        weir__list_init(&batch->gathered);
        weir__list_append(&batcher->free_batches, &batch->link);
        batch->pinned = (weir_buffer **)weir__calloc(batcher->slot_count, sizeof *batch->pinned);
        if (!batch->pinned) return weir__no_memory(error);
    }
    return WEIR_OK;
}

weir_status weir__batcher_take_options(weir_batcher *batcher, const weir_batcher_options *options,
                                       weir_error *error) {
    if (check_options(options, error)) return error->status;
    batcher->build = options->build;
    batcher->build_at = options->build_at;
    batcher->may_batch = options->may_batch;
    batcher->builder.pauses_in_set_up = options->like != NULL;
    batcher->shared_bytes = SIZE_MAX;
    size_t delay_us = options->max_delay_us ? options->max_delay_us : DEFAULT_DELAY_US;
    batcher->max_delay_ns = WEIR__MIN(delay_us, MAX_DELAY_US) * 1000;
    batcher->max_queued = options->max_queued ? options->max_queued : DEFAULT_QUEUED;
    batcher->max_graph_bytes = options->max_graph_bytes ? options->max_graph_bytes : DEFAULT_GRAPH_BYTES;
    if (take_dimensions(batcher, options, error) || take_buckets(batcher, options, error) ||
        take_slots(batcher, options, error))
        return error->status;
    return make_batches(batcher, options->max_in_flight ? options->max_in_flight : DEFAULT_IN_FLIGHT, error);
}
