#include "shared.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

weir_link_input read_input(const char *name) {
    char relative[64];
    snprintf(relative, sizeof relative, "modules/%s", name);
    FILE *file = fopen(data_path(relative), "rb");
    ck_assert_msg(file, "cannot open %s", data_path(relative));
    char *data = malloc(MIB);
    size_t bytes = fread(data, 1, MIB, file);
    ck_assert(feof(file));
    ck_assert_int_eq(fclose(file), 0);
    return (weir_link_input){name, data, bytes};
}

weir_module *link_files(weir_context *context, const char *first, const char *second,
                        const weir_module_options *options) {
    weir_link_input one = read_input(first), other = second ? read_input(second) : (weir_link_input){0};
    weir_link_input inputs[] = {one, other};
    weir_module *module = weir_module_link(context, inputs, second ? 2 : 1, options, &err);
    free((void *)one.data);
    free((void *)other.data);
    return module;
}

typedef struct {
    weir_context *context;
    const char *first, *second;
} link_job;

static void *run_link_job(void *data) {
    const link_job *job = data;
    return link_files(job->context, job->first, job->second, NULL);
}

void assert_another_thread_links(weir_context *context, const char *first, const char *second) {
    link_job job = {context, first, second};
    pthread_t thread;
    void *module = NULL;
    ck_assert(!pthread_create(&thread, NULL, run_link_job, &job) && !pthread_join(thread, &module));
    ck_assert_msg(module, "%s", err.message);
    weir_unref((weir_module *)module);
}

bool lacks_nvcc(void) {
    return access(data_path("modules/whole.ptx"), R_OK) != 0 && skip("the build found no nvcc");
}

bool lacks_jitlink(const weir_module *result) {
    if (result || !strstr(err.message, "needs nvJitLink")) return false;
    skip(err.message);
    err = (weir_error){0};
    return true;
}

void run_both_ways(weir_device_op *op) {
    ASSERT_RUNS(weir_ref(op));
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(rt, op, NULL, &err);
    ck_assert_msg(graph, "%s", err.message);
    ASSERT_RUNS(weir_op_replay(graph));
}
