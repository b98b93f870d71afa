#include "graph/replay/executable.h"

#include "core/context/stall.h"

cu_result weir__executable_new(const weir__dag *dag, cu_graph graph, cu_exec *exec) {
    weir__begin_stall(dag->context);
    cu_result result = dag->context->driver->GraphInstantiateWithFlags(exec, graph, 0);
    weir__end_stall(dag->context);
    return result;
}

static void destroy(const weir_context *context, bool stalls, const cu_exec *execs, size_t count) {
    if (stalls) weir__begin_stall(context);
    for (size_t i = 0; i < count; i++) context->driver->GraphExecDestroy(execs[i]);
    if (stalls) weir__end_stall(context);
}

void weir__executable_destroy(const weir__dag *dag, cu_exec exec) {
    destroy(dag->context, dag->has_conditionals, &exec, 1);
}

/* A launch that overtakes the upload can hang for good, so the upload is awaited. */
cu_result weir__executable_upload(const weir__dag *dag, cu_exec exec) {
    const weir__driver *driver = dag->context->driver;
    cu_stream stream;
    weir__begin_stall(dag->context); /* a new stream can wait for running kernels too */
    cu_result result = driver->StreamCreateWithPriority(&stream, CU__STREAM_NON_BLOCKING, 0);
    bool has_stream = result == CU__SUCCESS;
    if (!result) result = driver->GraphUpload(exec, stream);
    weir__end_stall(dag->context);
    if (!result) result = driver->StreamSynchronize(stream);
    if (has_stream) driver->StreamDestroy(stream);
    return result;
}

weir__discarded_executables *weir__discarded_executables_new(const weir__dag *dag, size_t capacity) {
    weir__discarded_executables *list = weir__calloc(1, sizeof *list + capacity * sizeof(cu_exec));
    if (!list) return NULL;
    list->context = dag->context;
    list->stalls = dag->has_conditionals;
    return list;
}

static void destroy_all(const weir__discarded_executables *list) {
    WEIR__USE_CONTEXT(list->context);
    destroy(list->context, list->stalls, list->execs, list->count);
}

static bool destroy_in_background(weir__deferred_release *release) {
    weir__discarded_executables *list = WEIR__CONTAINER(release, weir__discarded_executables, release);
    destroy_all(list);
    weir_unref(list->context);
    free(list);
    return true;
}

void weir__discard_executables(weir__discarded_executables *list) {
    if (list->count && (list->stalls || !weir__try_begin_launches(list->context))) {
        weir_ref(list->context);
        weir__defer_release(&list->release, destroy_in_background);
        return;
    }
    if (list->count) {
        destroy_all(list);
        weir__end_launches(list->context);
    }
    free(list);
}
