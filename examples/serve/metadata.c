#include "metadata.h"

#include "elements.h"

#include <time.h>

static json_t *version_text(size_t version) {
    return json_sprintf("%zu", version);
}

static json_t *shape_from(const weir_tensor *tensor, uint32_t first_axis) {
    json_t *shape = json_array();
    for (uint32_t i = first_axis; i < tensor->rank; i++)
        json_array_append_new(shape,
                              json_integer(tensor->shape[i] == VARIES ? -1 : (json_int_t)tensor->shape[i]));
    return shape;
}

static json_t *tensor_metadata(const signature *served, const weir_tensor *tensor) {
    (void)served;
    return json_pack("{ss ss so}", "name", tensor->name, "datatype", datatype_name(tensor->type), "shape",
                     shape_from(tensor, 0));
}

/* Triton leaves the batch out of a shape here. */
static json_t *tensor_config(const signature *served, const weir_tensor *tensor) {
    return json_pack("{ss ss+ so}", "name", tensor->name, "data_type", "TYPE_", datatype_name(tensor->type),
                     "dims", shape_from(tensor, served->batch ? 1 : 0));
}

static json_t *list_tensors(const signature *served, weir_side side,
                            json_t *(*describe)(const signature *served, const weir_tensor *tensor)) {
    json_t *tensors = json_array();
    for (size_t i = 0; i < served->count[side]; i++)
        json_array_append_new(tensors, describe(served, &served->tensors[side][i].tensor));
    return tensors;
}

json_t *metadata_of_model(model *served) {
    revision *latest = model_latest(served);
    json_t *json = json_pack("{ss s[o] ss so so}", "name", served->name, "versions",
                             version_text(latest->file.version), "platform", "weir_pipeline", "inputs",
                             list_tensors(&latest->signature, WEIR_INPUT, tensor_metadata), "outputs",
                             list_tensors(&latest->signature, WEIR_OUTPUT, tensor_metadata));
    revision_release(latest);
    return json;
}

json_t *metadata_config(model *served) {
    revision *latest = model_latest(served);
    const signature *found = &latest->signature;
    json_t *batching = NULL;
    if (found->batch)
        batching = json_pack("{sI}", "max_queue_delay_microseconds",
                             (json_int_t)served->host->options->max_delay_us);
    json_t *json =
        json_pack("{ss ss ss sI so so so*}", "name", served->name, "platform", "weir_pipeline", "backend",
                  "weir", "max_batch_size", (json_int_t)(found->batch ? found->dimensions[0].max : 0),
                  "input", list_tensors(found, WEIR_INPUT, tensor_config), "output",
                  list_tensors(found, WEIR_OUTPUT, tensor_config), "dynamic_batching", batching);
    revision_release(latest);
    return json;
}

static json_t *duration(uint64_t count, uint64_t nanoseconds) {
    return json_pack("{sI sI}", "count", (json_int_t)count, "ns", (json_int_t)nanoseconds);
}

static uint64_t stat_of(service *shared, const model *served, size_t offset) {
    return service_sum(shared, served, runner_read_stat, offset);
}

static uint64_t counter_of(service *shared, const model *served, weir_batcher_counter_id counter) {
    return service_sum(shared, served, runner_read_counter, counter);
}

/* In milliseconds since 1970, or 0 if there has been none. */
static json_int_t last_inference(const service *shared, const model *served) {
    uint64_t last = 0;
    for (size_t i = 0; i < shared->model_count * shared->options->threads; i++)
        if (shared->runners[i].model == served && shared->runners[i].stats.last_ns > last)
            last = shared->runners[i].stats.last_ns;
    struct timespec now;
    if (!last || !timespec_get(&now, TIME_UTC)) return 0;
    return now.tv_sec * 1000 + now.tv_nsec / 1000000 - (json_int_t)((uv_hrtime() - last) / 1000000);
}

static json_t *inference_statistics(service *shared, const model *served) {
    uint64_t successes = stat_of(shared, served, STAT(outcomes[OUTCOME_OK])), failures = 0;
    for (size_t how = OUTCOME_OK + 1; how < OUTCOME_COUNT; how++)
        failures += stat_of(shared, served, STAT(outcomes) + how * sizeof(uint64_t));
    /* There is no cache of replies, but Triton's clients need its counts. */
    return json_pack("{so so so so so so so so}", "success",
                     duration(successes, stat_of(shared, served, STAT(total_ns))), "fail",
                     duration(failures, stat_of(shared, served, STAT(failed_ns))), "queue",
                     duration(successes, counter_of(shared, served, WEIR_BATCHER_WAIT_NS)), "compute_input",
                     duration(successes, stat_of(shared, served, STAT(reading_ns))), "compute_infer",
                     duration(successes, counter_of(shared, served, WEIR_BATCHER_RUN_NS)), "compute_output",
                     duration(successes, stat_of(shared, served, STAT(writing_ns))), "cache_hit",
                     duration(0, 0), "cache_miss", duration(0, 0));
}

static json_t *model_statistics(service *shared, const model *served) {
    return json_pack("{ss so sI sI sI so}", "name", served->name, "version", version_text(served->version),
                     "last_inference", last_inference(shared, served), "inference_count",
                     (json_int_t)stat_of(shared, served, STAT(rows)), "execution_count",
                     (json_int_t)counter_of(shared, served, WEIR_BATCHER_BATCHES), "inference_stats",
                     inference_statistics(shared, served));
}

json_t *metadata_statistics(service *shared, const model *served) {
    json_t *list = json_array();
    for (const model *each = shared->models; each < shared->models + shared->model_count; each++)
        if (!served || each == served) json_array_append_new(list, model_statistics(shared, each));
    return json_pack("{so}", "model_stats", list);
}

json_t *metadata_model_names(const service *shared) {
    json_t *names = json_array();
    for (size_t i = 0; i < shared->model_count; i++)
        json_array_append_new(names, json_string(shared->models[i].name));
    return json_pack("{so}", "models", names);
}

json_t *metadata_repository_index(service *shared) {
    const char *state = service_is_ready(shared) ? "READY" : "UNAVAILABLE";
    json_t *index = json_array();
    for (const model *each = shared->models; each < shared->models + shared->model_count; each++)
        json_array_append_new(index, json_pack("{ss so ss}", "name", each->name, "version",
                                               version_text(each->version), "state", state));
    return index;
}
