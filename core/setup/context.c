/* Creating and destroying a context, with its pools and weir's own kernels. */
#include "core/base/options.h"
#include "core/context/device.h"
#include "core/context/device_choice.h"
#include "core/context/library.h"
#include "core/launch/command.h"
#include "core/memory/guard.h"
#include "core/module/builtin.h"

#include <weir/interop.h>

typedef struct {
    weir_context context;
    weir__pool pools[WEIR__POOLS];
} context_with_pools;

typedef struct {
    weir_context_options options;
    int ordinal;
} request;

static bool tear_down(weir__deferred_release *release) {
    weir_context *context = WEIR__CONTAINER(release, weir_context, teardown);
    WEIR__ASSERT(weir__list_empty(&context->reclaimers));
    weir__builtins_free(context);
    weir__unload_released_libraries(context);
    for (size_t i = 0; i < WEIR__POOLS; i++) weir__pool_destroy(&context->pools[i]);
    weir__device_close(context);
    pthread_mutex_destroy(&context->reclaimers_lock);
    pthread_mutex_destroy(&context->builtins_lock);
    free(context);
    return true;
}

/* Freeing the pools and unloading the kernels both wait for the device. */
static void destroy(void *object) {
    weir_context *context = object;
    weir__defer_release(&context->teardown, tear_down);
}

/* Both of these stall, so they must not be left to the first fill or the first stream. */
static weir_status warm_up(weir_context *context, weir_error *error) {
    if (weir__load_fill_kernel(context, error)) return error->status;
    return weir_context_reserve(context, WEIR_MEMORY_PINNED, 1, error);
}

/* A context that is not open yet, or NULL. */
static weir_context *new_context(const weir_context_options *given, request *wanted, weir_error *error) {
    weir_context_options *options = &wanted->options;
    const weir__driver *driver;
    if (weir__check_fork(error)) return NULL;
    if (WEIR__READ_OPTIONS(weir_context_options, options, given, error)) return NULL;
    if (weir__choose_device(options, &driver, &wanted->ordinal, error)) return NULL;
    weir__flush_deferred_releases(); /* a context released just now may still hold the device's memory */

    context_with_pools *memory = weir__object_new(sizeof *memory, destroy, error);
    if (!memory) return NULL;
    weir_context *context = &memory->context;
    context->pools = memory->pools;
    context->driver = driver;
    context->origin = options->own ? WEIR__OWN : WEIR__PRIMARY;
    weir__pool_init(&context->pools[WEIR_MEMORY_MANAGED], context, WEIR_MEMORY_MANAGED, 0);
    weir__pool_init(&context->pools[WEIR_MEMORY_DEVICE], context, WEIR_MEMORY_DEVICE, options->device_cap);
    weir__pool_init(&context->pools[WEIR_MEMORY_PINNED], context, WEIR_MEMORY_PINNED, options->pinned_cap);
    weir__guards_init(context);
    weir__list_init(&context->reclaimers);
    pthread_mutex_init(&context->reclaimers_lock, NULL);
    pthread_mutex_init(&context->builtins_lock, NULL);
    return context;
}

static weir_context *open_context(weir_context *context, const request *wanted, weir_error *error) {
    weir_error cause = {0};
    if (!weir__device_open(context, wanted->ordinal, &wanted->options, &cause)) warm_up(context, &cause);
    weir__watch_for_fork();
    weir__deferred_releases_init();
    if (!cause.status) return context;
    weir__propagate(error, &cause, NULL);
    weir_unref(context);
    return NULL;
}

weir_context *weir_context_new(const weir_context_options *options, weir_error *error) {
    request wanted;
    weir_context *context = new_context(options, &wanted, error);
    return context ? open_context(context, &wanted, error) : NULL;
}

weir_context *weir_context_borrow(struct CUctx_st *raw, weir_release_function *release, void *data,
                                  const weir_context_options *options, weir_error *error) {
    request wanted;
    if (!raw) weir_fail(error, WEIR_ERR_INVALID, "the context to borrow is NULL");
    weir_context *context = raw ? new_context(options, &wanted, error) : NULL;
    if (!context) {
        if (release) release(data);
        return NULL;
    }
    context->origin = WEIR__BORROWED;
    context->raw = raw;
    context->release = release;
    context->release_data = data;
    return open_context(context, &wanted, error);
}
