/* What a runtime tells the others on its context about its temps, and what it learns of theirs. They share
 * one pool but no lock, so each figure may be a moment out of date. */
#pragma once

#include "core/context/context.h"

typedef struct {
    weir_context *context;
    size_t held_bytes, reserved_bytes;
    size_t growing_bytes; /* that it is about to hold, as the pool grows for it */
    bool is_stuck;        /* no run is getting further, so the held bytes will not come back by themselves */
    uint64_t waiting_since; /* for memory that the others hold, by uv_hrtime(); or 0 */
} weir__temp_share;

/* A `change` that is negative has wrapped. */
void weir__share_change_held(weir__temp_share *share, size_t change);
void weir__share_set_reserved(weir__temp_share *share, size_t bytes);
void weir__share_set_growing(weir__temp_share *share, size_t bytes);
void weir__share_set_stuck(weir__temp_share *share, bool is_stuck);

/* The bytes that the others hold and will give back, and the sum of their largest reservations. */
size_t weir__returning_elsewhere(const weir__temp_share *share);
size_t weir__reserved_elsewhere(const weir__temp_share *share);

/* A runtime that waits for the others' memory says so at each attempt. One that falls silent, as when its
 * loop is not running, soon loses its place. */
void weir__share_wait(weir__temp_share *share);
void weir__share_end_wait(weir__temp_share *share);

/* Whether another runtime has waited longer. */
bool weir__another_waited_longer(const weir__temp_share *share);
