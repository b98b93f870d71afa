/* Taking requests. */
#include "graph/batcher/batch.h"
#include "graph/batcher/builder.h"
#include "graph/batcher/queue.h"

/* The arguments of either kind of submit. */
typedef struct {
    bool has_sizes;
    size_t rows;
    const size_t *sizes;
    const void *const *inputs;
    void *const *outputs;
    weir_output_allocator *allocate;
} arguments;

static void on_request_failed(weir_future *future) {
    weir__batch_request *request = weir__request_state(future);
    if (request->batch) {
        weir__batch_drop(request->batch, request);
        return;
    }
    weir__queue_remove(request);
    weir__tidy_queue(request->batcher, request->queue);
    weir__batcher_wake(request->batcher);
}

static weir_status take_memory(weir__batch_request *request, const arguments *given, weir_error *error) {
    const weir_batcher *batcher = request->batcher;
    size_t count = given->allocate ? batcher->input_count : batcher->slot_count;
    for (size_t i = 0; i < count; i++) {
        bool is_input = i < batcher->input_count;
        request->memory[i] = NULL;
        if (is_input && given->inputs) request->memory[i] = (char *)given->inputs[i];
        if (!is_input && given->outputs) request->memory[i] = given->outputs[i - batcher->input_count];
        if (!request->memory[i])
            return WEIR__INVALID(error, "the memory for %s '%s' is NULL", is_input ? "input" : "output",
                                 batcher->slots[i].name);
    }
    return WEIR_OK;
}

static weir_status take_sizes(weir__batch_request *request, const arguments *given, weir_error *error) {
    const weir_batcher *batcher = request->batcher;
    if (given->has_sizes != (batcher->build_at != NULL))
        return WEIR__INVALID(error, "this batcher takes requests through weir_batcher_submit%s()",
                             batcher->build_at ? "_at" : "");
    if (batcher->dimension_count && !given->sizes) return WEIR__INVALID(error, "the sizes are NULL");
    for (size_t i = 0; i < batcher->dimension_count; i++) {
        const weir_dimension *dimension = &batcher->dimensions[i];
        if (i == batcher->batch_dimension)
            request->rows = given->sizes[i];
        else if (given->sizes[i] > dimension->max)
            return WEIR__INVALID(error, "the request has a %s of %zu, but the batcher takes at most %zu",
                                 dimension->name, given->sizes[i], dimension->max);
        if (i == batcher->padded_dimension) request->length = given->sizes[i];
    }
    if (!request->rows || request->rows > batcher->max_rows)
        return WEIR__INVALID(error, "the request has %zu rows, but the batcher takes from 1 to %zu",
                             request->rows, batcher->max_rows);
    return WEIR_OK;
}

static weir_status check_admission(const weir__batch_request *request, weir_error *error) {
    const weir_batcher *batcher = request->batcher;
    if (weir__request_options(request->future)->stream)
        return WEIR__INVALID(error, "a request shares its batch with others, so it cannot choose a stream");
    weir_status status = weir__runtime_check_open(batcher->runtime, error);
    if (status || weir__batcher_counted(batcher, WEIR_BATCHER_QUEUED) < batcher->max_queued) return status;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "the batcher's queue is at its limit of %zu requests",
                      batcher->max_queued);
}

static weir_status accept_request(weir__batch_request *request, const arguments *given, weir_error *error) {
    weir_batcher *batcher = request->batcher;
    weir__batch_queue *queue = weir__queue_for(batcher, given->sizes);
    if (!queue) return weir__no_memory(error);
    weir_status status = weir__request_accept(request->future, on_request_failed, error);
    if (status) {
        weir__queue_free_if_unused(queue);
        return status;
    }
    if (!batcher->holds_itself) weir_ref(batcher);
    batcher->holds_itself = true;
    request->queue = queue;
    request->submitted_at = uv_hrtime();
    weir__queue_append(request);
    bool is_first = weir__queue_first(queue) == request;
    if (is_first || queue->rows >= batcher->max_rows) weir__batcher_wake(batcher);
    return WEIR_OK;
}

static weir_future *submit(weir_batcher *batcher, const arguments *given, const weir_submit_options *options,
                           weir_error *error) {
    if (!batcher) {
        weir_fail(error, WEIR_ERR_INVALID, "the batcher is NULL");
        return weir__request_new(NULL, options, 0, NULL); /* it refuses, and destroys the data */
    }
    size_t bytes = sizeof(weir__batch_request) + batcher->slot_count * sizeof(char *);
    weir_future *future = weir__request_new(batcher->runtime, options, bytes, error);
    if (!future) return NULL;
    weir__batch_request *request = weir__request_state(future);
    *request = (weir__batch_request){.future = future,
                                     .batcher = batcher,
                                     .rows = given->rows,
                                     .max_requests = SIZE_MAX,
                                     .allocate = given->allocate};
    weir__list_init(&request->link);
    if (take_sizes(request, given, error) || take_memory(request, given, error) ||
        check_admission(request, error) || accept_request(request, given, error)) {
        weir__request_refuse(future);
        return NULL;
    }
    return future;
}

weir_future *weir_batcher_submit(weir_batcher *batcher, size_t rows, const void *const *inputs,
                                 void *const *outputs, const weir_submit_options *options,
                                 weir_error *error) {
    return submit(batcher, &(arguments){.rows = rows, .inputs = inputs, .outputs = outputs}, options, error);
}

weir_future *weir_batcher_submit_at(weir_batcher *batcher, const size_t *sizes, const void *const *inputs,
                                    weir_output_allocator *allocate, const weir_submit_options *options,
                                    weir_error *error) {
    const arguments given = {
        .has_sizes = true, .rows = 1, .sizes = sizes, .inputs = inputs, .allocate = allocate};
    return submit(batcher, &given, options, error);
}
