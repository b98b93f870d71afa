/* What steps touch. A resource is a whole piece of memory, and an access is one step's use of a range of it.
 */
#pragma once

#include "core/memory/buffer.h"
#include "core/memory/vector_clock.h"

typedef struct weir__step weir__step;

/* Added to WEIR__READ and WEIR__WRITE in an access's mode. */
enum {
    WEIR__SCRATCH = 4,    /* it is ordered, but neither needs nor makes its bytes valid */
    WEIR__ALLOW_HOST = 8, /* the step can take plain host memory here */
    WEIR__IN_BODY = 16,   /* a step in this step's body makes it: it may not happen, and is checked there */
    WEIR__PARTLY = 32,    /* the step may write less than this, though a temp counts as written */
};

/* A root buffer, a temp, an event, all of host memory, one step's staging, or a slot that was left open. */
typedef struct weir__resource {
    weir__buffer_kind kind;
    uint32_t index;      /* in its plan */
    weir_buffer *buffer; /* the root; NULL for host memory, an event and a scalar slot */
    const char *name;    /* a slot's */
    weir_type type;      /* a slot's */
    size_t bytes;
    cu_address address;    /* for a temp, once it has memory */
    uint64_t tracker_base; /* its address in the one space in which the tracker sees every resource */
    bool sealed, written;
    bool device_only; /* some step cannot take host memory in its place */
    bool has_context; /* it is device memory, and `context_index` is decided */
    uint8_t context_index;
    bool inherited; /* it is a parent run's, which keeps it and orders it */
    bool claimed;
    weir__timestamp taken_from; /* the use by an explicit stream from which the run took it over, or zeros */
    weir__step *first_step;     /* that touches it */
    struct weir__resource *next, *next_buffer;

    /* For a temp. */
    size_t pending_accesses;              /* by steps that have not retired */
    weir__block *block;                   /* NULL unless it has memory of its own */
    struct weir__temp_lifetime *lifetime; /* NULL until its run has a layout */
    bool placed_by_lead;                  /* of its group, in memory that is not the scheduler's */
    bool too_large;                       /* for the pool ever to hold */
    /* While lowering; see uninitialized.h. */
    bool fully_written, needs_zeros, may_fall_short;
    uint8_t body_depth; /* at which it starts afresh: 0, unless it is a graph's that is replayed in a body */
    struct weir__temp_contents *contents; /* NULL until a step writes only a part of it */
} weir__resource;

typedef struct {
    size_t bytes, pitch;
} weir__rows;

typedef struct {
    weir__resource *resource;
    weir__range range;
    const weir__rows *rows; /* if it touches only the start of each row of the range */
    unsigned mode;
} weir__access;

/* The values of a frozen plan's temps and slots in one instance, by resource. An eager run passes NULL. */
typedef struct {
    cu_address *addresses;
    weir_arg *scalars;      /* of type 0 where a slot is not bound */
    uint64_t *large_values; /* room that is used in place of the plan's, or NULL */
} weir__values;

/* Where the resource starts. That is 0 for a frozen temp or slot that has no memory yet. */
static inline cu_address weir__base_address(const weir__resource *resource, const weir__values *values) {
    return values ? values->addresses[resource->index] : resource->address;
}

static inline cu_address weir__address(const weir__access *access, const weir__values *values) {
    return weir__base_address(access->resource, values) + access->range.begin;
}

static inline weir__range weir__tracked_range(const weir__access *access) {
    uint64_t base = access->resource->tracker_base;
    return (weir__range){base + access->range.begin, base + access->range.end};
}

static inline size_t weir__access_bytes(const weir__access *access) {
    return access->range.end - access->range.begin;
}

static inline size_t weir__row_count(const weir__access *access) {
    if (!access->rows) return 1;
    return (weir__access_bytes(access) - access->rows->bytes) / access->rows->pitch + 1;
}

static inline weir__region weir__access_region(const weir__access *access) {
    if (!access->rows) return weir__region_of(access->range);
    return (weir__region){access->range.begin, access->rows->bytes, access->rows->pitch,
                          weir__row_count(access)};
}
