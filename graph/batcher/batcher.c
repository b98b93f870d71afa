/* Making and freeing a batcher. */
#include "core/base/options.h"
#include "graph/batcher/options.h"
#include "graph/batcher/schedule.h"
#include "graph/batcher/set_up.h"
#include "graph/batcher/shape.h"

static void free_queues(weir_batcher *batcher) {
    for (weir__link *chain = batcher->chains; chain < batcher->chains + WEIR__QUEUE_CHAINS; chain++) {
        for (weir__link *link = chain->next, *next; link != chain; link = next) {
            next = link->next;
            weir__batch_queue *queue = WEIR__CONTAINER(link, weir__batch_queue, in_chain);
            for (size_t i = 0; i < batcher->bucket_count; i++) weir__shape_free(queue->shapes[i]);
            free(queue);
        }
    }
}

static bool free_batcher(weir__deferred_release *release) {
    weir_batcher *batcher = WEIR__CONTAINER(release, weir_batcher, release);
    free_queues(batcher);
    for (weir__batch *batch = batcher->batches; batch < batcher->batches + batcher->batch_count; batch++) {
        for (size_t i = 0; batch->pinned && i < batcher->slot_count; i++) weir_unref(batch->pinned[i]);
        free((void *)batch->pinned);
        weir_unref(batch->arena);
    }
    for (size_t i = 0; i < batcher->slot_count; i++) free(batcher->slots[i].name);
    for (size_t i = 0; i < batcher->dimension_count; i++) free((char *)batcher->dimensions[i].name);
    weir_unref(batcher->bindings);
    if (batcher->destroy_data) batcher->destroy_data(batcher->data);
    pthread_mutex_destroy(&batcher->shapes_lock);
    free(batcher->batches);
    free(batcher->slots);
    free(batcher->outputs);
    free(batcher->dimensions);
    free(batcher->buckets);
    free(batcher);
    return true;
}

/* A batcher of many shapes may have hundreds of graphs, which would hold the loop. */
static void destroy(void *object) {
    weir_batcher *batcher = object;
    weir_runtime *runtime = batcher->runtime;
    if (batcher->build_at && weir__batcher_counted(batcher, WEIR_BATCHER_SHAPES))
        weir__defer_release(&batcher->release, free_batcher);
    else
        free_batcher(&batcher->release);
    weir_unref(runtime);
}

static void init(weir_batcher *batcher, weir_runtime *runtime, const weir_batcher_options *options) {
    batcher->runtime = weir_ref(runtime);
    batcher->data = options->data;
    batcher->destroy_data = options->destroy_data;
    for (size_t i = 0; i < WEIR__QUEUE_CHAINS; i++) weir__list_init(&batcher->chains[i]);
    weir__list_init(&batcher->waiting);
    weir__list_init(&batcher->shapes);
    pthread_mutex_init(&batcher->shapes_lock, NULL);
    weir__list_init(&batcher->free_batches);
    weir__list_init(&batcher->finished_batches);
    weir__batcher_init_timer(batcher);
}

/* Only the runtime's thread can tell whether it is closing. */
static weir_status check_runtime(const weir_runtime *runtime, const weir_batcher_options *options,
                                 weir_error *error) {
    if (weir__runtime_check(runtime, error)) return error->status;
    return options->build_at ? WEIR_OK : weir__runtime_check_open(runtime, error);
}

weir_batcher *weir_batcher_new(weir_runtime *runtime, const weir_batcher_options *given, weir_error *error) {
    weir_batcher_options options = {0};
    weir_error cause = {0};
    bool valid = !WEIR__READ_OPTIONS(weir_batcher_options, &options, given, &cause) &&
                 !check_runtime(runtime, &options, &cause);
    weir_batcher *batcher = valid ? weir__object_new(sizeof *batcher, destroy, &cause) : NULL;
    if (batcher) {
        init(batcher, runtime, &options);
        if (!weir__batcher_take_options(batcher, &options, &cause) &&
            !weir__batcher_set_up(batcher, &options, &cause))
            return batcher;
        weir_unref(batcher);
    } else if (options.destroy_data) {
        options.destroy_data(options.data);
    }
    weir__propagate(error, &cause, NULL);
    return NULL;
}

uint64_t weir_batcher_counter(const weir_batcher *batcher, weir_batcher_counter_id counter) {
    bool known = batcher && (size_t)counter < WEIR__LENGTH(batcher->counters);
    return known ? weir__batcher_counted(batcher, counter) : 0;
}
