/* What all loops share: one device, the models on it, and each loop's runners. */
#pragma once

#include "runner.h"

#include <weir/context.h>

typedef struct {
    const options *options;
    model_host host; /* each worker adds a reference to its runtime */
    source_list sources;
    model *models;
    size_t model_count, loaded_count;
    runner *runners;         /* model_count for each loop */
    uv_mutex_t runners_lock; /* keeps a runner from dropping a batcher while another loop reads it */
    size_t max_connections;  /* the option, or less if descriptors are short */
    atomic_bool stopping, is_stuck;
    atomic_bool takes_connections; /* the main loop is listening, or has connections that it may pass on */
    atomic_size_t connections;     /* within the limit, on all loops */
    atomic_size_t refused_connections, malformed_requests;
} service;

/* All three block. The models are loaded once every loop has its runtime. Close it even if it failed to open,
 * after the loops have ended. */
weir_status service_open(service *self, const options *given, weir_error *error);
weir_status service_load_models(service *self, weir_error *error);
void service_close(service *self);

/* Any thread. */
bool service_is_ready(service *self);

/* A value of one model's runner, summed over all loops. Any thread. */
uint64_t service_sum(service *self, const model *served, runner_reader *read_one, size_t which);
