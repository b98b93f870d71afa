/* A graph that has been checked, with what its plans share. */
#pragma once

#include "graph/pipeline/model/network/graph.h"

#include <pthread.h>

enum { WEIR__MAX_PLANS = 64, WEIR__MAX_PROOFS = 1024 };

/* Fills a graph that starts as {0}, and that the caller frees either way. The message leaves out the path. */
typedef weir_status weir__graph_reader(const char *path, weir__graph *graph, weir_error *error);

struct weir__network {
    weir_context *context;
    weir_nn *nn;
    weir_type precision;
    bool is_unfused; /* for tests: no passes, and a kernel for each map */
    char *path;      /* absolute */
    weir__graph_reader *read;

    pthread_mutex_t compile_lock; /* for the weights' data, for the proofs, and for adding plans */
    weir__graph graph;
    size_t *proofs[WEIR__MAX_PROOFS]; /* a ring of the trials' shapes at which rows were found independent */
    size_t proof_count;               /* ever */

    pthread_mutex_t plan_lock; /* for these; a change of the list takes both locks */
    struct weir__network_plan *plans[WEIR__MAX_PLANS];
    uint64_t last_uses[WEIR__MAX_PLANS], uses;
    size_t plan_count;
};

/* Reads and checks the file, or returns NULL with a message that starts with its path. */
weir__network *weir__network_load(weir_context *context, const char *path, weir__graph_reader *read,
                                  weir_type precision, weir_error *error);

/* Frees the large weights that were only laid out for the device. A plan that must lay one out in another way
 * calls the second function, which reads the file again. Both need the compile lock. */
void weir__network_shed_weights(weir__network *network);
weir_status weir__network_restore_weights(void *network, weir_error *error);
