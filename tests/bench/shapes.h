/* The shapes of work that the scale row grows. */
#pragma once

#include "bench.h"

struct workload {
    struct session *session;
    weir_buffer *x; /* ELEMENTS_PER_OP for each op */
    size_t count;   /* of launches or 2D copies */
    weir_callback *on_done;
    void *data;
};

enum { ELEMENTS_PER_OP = 16 };

struct shape {
    const char *name;
    void (*submit)(const struct workload *work);
    size_t device_cap; /* the memory that it has beside x; 0 for no limit */
    bool is_cancelled; /* so that none of it reaches the driver */
};

/* The last has no name. */
extern const struct shape shapes[];
