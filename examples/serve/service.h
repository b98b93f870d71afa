/* What all loops share: one device, the models on it, and each loop's runners. */
#pragma once

#include "runner.h"

#include <weir/context.h>

typedef struct {
    const options *options;
    weir_context *context;
    model *models;
    size_t model_count;
    size_t max_tensors;      /* on one side of any model */
    runner *runners;         /* model_count for each loop */
    uv_mutex_t runners_lock; /* keeps a runner from stopping while another loop reads its batcher */
    size_t max_connections;  /* the option, or less if descriptors are short */
    atomic_bool stopping, is_stuck;
    atomic_bool takes_connections; /* the main loop is listening, or has connections that it may pass on */
    atomic_size_t connections;     /* within the limit, on all loops */
    atomic_size_t refused_connections, malformed_requests;
} service;

/* Both block. Close it even if it failed to open. */
weir_status service_open(service *self, const options *given, weir_error *error);
void service_close(service *self);

/* Any thread. */
bool service_is_ready(service *self);
