#include "core/context/context.h"

#include "core/context/device_choice.h"
#include "core/module/binary.h"
#include "core/stream/stream.h"
#include "weir_fill.h"

#include <weir/interop.h>

#include <stdio.h>

enum { LEAST_COMPUTE_CAPABILITY = 75 };

static bool tear_down(weir__chore *chore) {
    weir_context *context = WEIR__CONTAINER(chore, weir_context, teardown);
    for (weir__program *program = context->builtins, *next; program; program = next) {
        next = program->next;
        weir__program_free(program);
    }
    for (size_t i = 0; i < WEIR__LENGTH(context->pools); i++) weir__pool_destroy(&context->pools[i]);
    if (context->raw && context->origin == WEIR__PRIMARY)
        context->driver->DevicePrimaryCtxRelease(context->device);
    if (context->raw && context->origin == WEIR__OWN) context->driver->CtxDestroy(context->raw);
    if (context->release) context->release(context->release_data);
    pthread_mutex_destroy(&context->streams_lock);
    pthread_mutex_destroy(&context->builtins_lock);
    free(context);
    return true;
}

static void destroy(void *object) {
    weir_context *context = object;
    context->teardown.attempt = tear_down;
    weir__janitor_add(&context->teardown);
}

static cu_result read_limits(weir_context *context) {
    int major = 0, minor = 0;
    const struct {
        unsigned attribute;
        int *value;
    } wanted[] = {
        {CU__DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU__DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
        {CU__DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &context->limits.grid[0]},
        {CU__DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, &context->limits.grid[1]},
        {CU__DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, &context->limits.grid[2]},
        {CU__DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, &context->limits.block[0]},
        {CU__DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, &context->limits.block[1]},
        {CU__DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, &context->limits.block[2]},
        {CU__DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &context->limits.shared_bytes},
        {CU__DEVICE_ATTRIBUTE_MAX_PITCH, &context->limits.pitch},
        {CU__DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &context->limits.multiprocessors},
    };
    cu_result result = context->driver->DriverGetVersion(&context->limits.driver_version);
    for (size_t i = 0; !result && i < WEIR__LENGTH(wanted); i++)
        result = context->driver->DeviceGetAttribute(wanted[i].value, wanted[i].attribute, context->device);
    context->limits.compute_capability = major * 10 + minor;
    return result;
}

static cu_result acquire(weir_context *context) {
    const weir__driver *driver = context->driver;
    if (context->origin == WEIR__BORROWED) return CU__SUCCESS;
    if (context->origin == WEIR__PRIMARY)
        return driver->DevicePrimaryCtxRetain(&context->raw, context->device);
    cu_context made;
    cu_result result = driver->CtxCreate(&made, 0, context->device);
    if (result) return result;
    context->raw = made;
    return driver->CtxPopCurrent(&made);
}

static cu_result find_lenders_device(weir_context *context) {
    WEIR__WITHIN(context);
    cu_context current = NULL;
    context->driver->CtxGetCurrent(&current);
    return current == context->raw ? context->driver->CtxGetDevice(&context->device)
                                   : CU__ERROR_INVALID_CONTEXT;
}

static weir_status open_device(weir_context *context, int ordinal, weir_error *error) {
    const weir__driver *driver = context->driver;
    char model[96] = "";
    cu_result result =
        context->raw ? find_lenders_device(context) : driver->DeviceGet(&context->device, ordinal);
    if (!result) result = driver->DeviceGetName(model, sizeof model, context->device);
    if (!result) result = read_limits(context);
    snprintf(context->name, sizeof context->name, "%s:%d (%s)", driver->is_cpu ? "cpu" : "cuda",
             context->device, model);
    if (!result && context->limits.compute_capability < LEAST_COMPUTE_CAPABILITY)
        return WEIR__FAIL(error, WEIR_ERR_NO_DEVICE, "%s is sm_%d; weir needs sm_%d or later", context->name,
                          context->limits.compute_capability, LEAST_COMPUTE_CAPABILITY);
    if (!result) result = acquire(context);
    if (!result) {
        WEIR__WITHIN(context);
        result = driver->MemGetInfo(&context->limits.free_memory, &context->limits.memory);
    }
    return weir__driver_status(context, result, "opening the device", error);
}

/* Both of these stall, so they must not be left to the first fill or the first stream. */
static weir_status warm_up(weir_context *context, weir_error *error) {
    const weir__program *fill = weir__context_builtin(context, &weir_fill_image, error);
    if (!fill) return error->status;
    context->fill_kernel = &fill->functions[0];
    return weir_context_reserve(context, WEIR_MEMORY_PINNED, 1, error);
}

static weir_status refuse_fork(weir_error *error) {
    return WEIR__FAIL(
        error, WEIR_ERR_UNSUPPORTED,
        "this process was forked after its parent had used weir, and CUDA does not survive that: "
        "fork before the first call, or exec");
}

weir_status weir__check_fork(weir_error *error) {
    return weir__forked() ? refuse_fork(error) : WEIR_OK;
}

/* A context that is not open yet, or NULL. */
static weir_context *new_context(const weir_context_options *given, int *ordinal, weir_error *error) {
    weir_context_options options;
    const weir__driver *driver;
    if (weir__check_fork(error)) return NULL;
    if (WEIR__READ_OPTIONS(weir_context_options, &options, given, error)) return NULL;
    if (weir__choose_device(&options, &driver, ordinal, error)) return NULL;
    weir__janitor_settle(); /* a context released just now may still hold the device's memory */

    weir_context *context = weir__object_new(sizeof *context, destroy, error);
    if (!context) return NULL;
    context->driver = driver;
    context->origin = options.own ? WEIR__OWN : WEIR__PRIMARY;
    weir__pool_init(&context->pools[WEIR_MEMORY_MANAGED], context, WEIR_MEMORY_MANAGED, 0);
    weir__pool_init(&context->pools[WEIR_MEMORY_DEVICE], context, WEIR_MEMORY_DEVICE, options.device_cap);
    weir__pool_init(&context->pools[WEIR_MEMORY_PINNED], context, WEIR_MEMORY_PINNED, options.pinned_cap);
    pthread_mutex_init(&context->streams_lock, NULL);
    pthread_mutex_init(&context->builtins_lock, NULL);
    return context;
}

static weir_context *open_context(weir_context *context, int ordinal, weir_error *error) {
    weir_error cause = {0};
    if (!open_device(context, ordinal, &cause)) warm_up(context, &cause);
    weir__janitor_init();
    if (!cause.status) return context;
    weir__pass_on(error, &cause, NULL);
    weir_unref(context);
    return NULL;
}

weir_context *weir_context_new(const weir_context_options *options, weir_error *error) {
    int ordinal;
    weir_context *context = new_context(options, &ordinal, error);
    return context ? open_context(context, ordinal, error) : NULL;
}

weir_context *weir_context_borrow(struct CUctx_st *raw, weir_release_function *release, void *data,
                                  const weir_context_options *options, weir_error *error) {
    int ordinal;
    if (!raw) weir_fail(error, WEIR_ERR_INVALID, "the context to borrow is NULL");
    weir_context *context = raw ? new_context(options, &ordinal, error) : NULL;
    if (!context) {
        if (release) release(data);
        return NULL;
    }
    context->origin = WEIR__BORROWED;
    context->raw = raw;
    context->release = release;
    context->release_data = data;
    return open_context(context, ordinal, error);
}

struct CUctx_st *weir_context_raw(const weir_context *context) {
    return context ? context->raw : NULL;
}

const weir__program *weir__context_builtin(weir_context *context, const weir_module_image *image,
                                           weir_error *error) {
    pthread_mutex_lock(&context->builtins_lock);
    weir__program *program = context->builtins;
    while (program && program->image != image) program = program->next;
    if (!program && (program = weir__program_load(context, image, error))) {
        program->next = context->builtins;
        context->builtins = program;
    }
    pthread_mutex_unlock(&context->builtins_lock);
    return program;
}

uint64_t weir__new_owner_id(void) {
    static _Atomic uint64_t last;
    return atomic_fetch_add(&last, 1) + 1;
}

weir_status weir__context_check(weir_context *context, weir_error *error) {
    if (!context) return WEIR__INVALID(error, "the context is NULL");
    if (weir__forked()) return refuse_fork(error);
    return weir__driver_status(context, atomic_load(&context->fault), NULL, error);
}

weir_status weir__context_require(weir_context *context, unsigned attribute, const char *feature,
                                  weir_error *error) {
    weir_status status = weir__context_check(context, error);
    if (status) return status;
    int present = 0;
    context->driver->DeviceGetAttribute(&present, attribute, context->device);
    return present ? WEIR_OK
                   : WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "%s has no %s", context->name, feature);
}

weir_status weir_context_status(weir_context *context, weir_error *error) {
    return weir__context_check(context, error);
}

const char *weir_context_name(const weir_context *context) {
    return context ? context->name : "";
}

bool weir_context_is_cpu(const weir_context *context) {
    return context && context->driver->is_cpu;
}

static weir__pool *pool_of(weir_context *context, weir_memory memory) {
    return context && (size_t)memory < WEIR__LENGTH(context->pools) ? &context->pools[memory] : NULL;
}

size_t weir_context_in_use(weir_context *context, weir_memory memory) {
    weir__pool *pool = pool_of(context, memory);
    return pool ? weir__pool_in_use(pool) : 0;
}

size_t weir_context_reserved(weir_context *context, weir_memory memory) {
    weir__pool *pool = pool_of(context, memory);
    return pool ? weir__pool_reserved(pool) : 0;
}

weir_status weir_context_reserve(weir_context *context, weir_memory memory, size_t bytes, weir_error *error) {
    weir_status status = weir__context_check(context, error);
    if (status || !bytes) return status;
    weir__pool *pool = pool_of(context, memory);
    if (!pool) return WEIR__INVALID(error, "%d is not a weir_memory", (int)memory);
    weir_error cause = {0};
    weir__pool_give(pool, weir__pool_allocate(pool, bytes, &cause));
    return cause.status ? weir__pass_on(error, &cause, NULL) : WEIR_OK;
}

weir_status weir_context_trim(weir_context *context, weir_error *error) {
    weir_status status = weir__context_check(context, error);
    if (status) return status;
    weir__janitor_settle();
    weir__reap_streams(context);
    for (size_t i = 0; i < WEIR__LENGTH(context->pools); i++) weir__pool_trim(&context->pools[i]);
    return WEIR_OK;
}
