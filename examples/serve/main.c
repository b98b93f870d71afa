/* weir-serve: models behind the Open Inference Protocol. docs/serving.md has a map of these files. */
#include "announce.h"
#include "bytes.h"
#include "descriptors.h"
#include "lifecycle.h"
#include "log.h"

#include <jansson.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

/* For the connections that wait over the limit, the loops and the driver. */
enum { OTHER_DESCRIPTORS = 2048 };

static weir_status start(lifecycle *life, const options *given, uv_loop_t *loop, weir_error *error) {
    service *shared = life->service;
    /* A taken port is reported before the models take their time to load. */
    if (listener_bind(life->listener, given, error) || service_open(shared, given, error))
        return error->status;
    for (size_t i = 0; i < given->threads; i++) {
        runner *runners = shared->runners + i * shared->model_count;
        if (worker_start(&life->workers[i], shared, runners, &life->worker_event, error))
            return error->status;
        shared->host.runtimes[i] = life->workers[i].runtime;
        life->worker_count++;
    }
    if (service_load_models(shared, error) || lifecycle_start(life, error) ||
        listener_start(life->listener, loop, shared, life->workers, error))
        return error->status;

    for (size_t i = 0; i < given->threads; i++) worker_wake(&life->workers[i]); /* to take their batchers */
    for (size_t i = 0; i < shared->model_count; i++) announce_model(&shared->models[i], "serving");
    printf("listening on %s\n", life->listener->url);
    fflush(stdout);
    return WEIR_OK;
}

int main(int argc, char **argv) {
    /* By default glibc raises this threshold after a large free, and a reload's buffers would then stay
     * resident. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    if (!descriptors_open_stdio()) {
        log_line("cannot open /dev/null in place of a closed standard stream");
        return EXIT_FAILURE;
    }
    options given;
    int code = options_parse(&given, argc, argv);
    if (code != OPTIONS_RUN) return code;
    descriptors_raise_limit();
    descriptors_reserve(given.max_connections + OTHER_DESCRIPTORS);
    bytes_set_budget(given.max_buffered);
    json_object_seed(0); /* before there are threads to race for it */

    service shared = {.options = &given};
    listener acceptor;
    lifecycle life = {
        .service = &shared, .listener = &acceptor, .workers = calloc(given.threads, sizeof(worker))};
    uv_loop_t *loop = uv_default_loop();
    code = loop && life.workers ? lifecycle_init(&life, loop) : UV_ENOMEM;
    if (code) {
        log_line("cannot start: %s", uv_strerror(code));
        free(life.workers);
        return EXIT_FAILURE;
    }

    weir_error error = {0};
    if (start(&life, &given, loop, &error)) {
        log_line("%s", error.message);
        lifecycle_stop(&life);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    service_close(&shared);
    free(life.workers);
    return error.status || life.has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
