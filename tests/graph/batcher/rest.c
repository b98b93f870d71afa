#include "rest.h"

#include "graph/batcher/state.h"

uint64_t *rest_until(weir_batcher *resting) {
    return &resting->builder.rest_until;
}
