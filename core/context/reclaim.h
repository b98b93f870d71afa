/* An explicit stream keeps what its work uses until it notices that the work has ended. Code that finds a
 * buffer busy, or a pool empty, asks all such holders to look again before it gives up. Any thread. */
#pragma once

#include "core/context/context.h"

/* It is a member of the holder. */
typedef struct weir__reclaimer {
    /* Drops what finished work used. It must not wait for the device, nor call the functions below. */
    void (*reclaim)(struct weir__reclaimer *reclaimer);
    weir__link link;
} weir__reclaimer;

void weir__reclaimer_add(weir_context *context, weir__reclaimer *reclaimer,
                         void (*reclaim)(weir__reclaimer *reclaimer));

/* Once this has returned, the reclaimer is not running and will not be called. */
void weir__reclaimer_remove(weir_context *context, weir__reclaimer *reclaimer);

/* Calls every reclaimer. Hold no stream's lock. */
void weir__context_reclaim(weir_context *context);
