/* The plan: an op as flat steps, what each one touches, and the edges between them. Eager runs and frozen
 * graphs both start from it. */
#pragma once

#include "async/plan/op.h"
#include "core/base/list.h"
#include "core/base/table.h"
#include "core/launch/command.h"
#include "core/memory/claim.h"
#include "core/stream/timeline.h"

typedef struct weir__step weir__step;
typedef struct weir__plan weir__plan;

enum { WEIR__MAX_CONTEXTS = 16 };

/* A runtime's contexts. Steps and resources name one by its index here, which is their site. */
typedef struct {
    weir_context *at[WEIR__MAX_CONTEXTS];
    atomic_size_t count;
} weir__contexts;

/* The context's site, or -1. */
int weir__find_site(const weir__contexts *contexts, const weir_context *context);

/* Added to WEIR__READ and WEIR__WRITE in an access's mode. */
enum {
    WEIR__SCRATCH = 4,  /* it has no bearing on what is valid */
    WEIR__HOST_TOO = 8, /* the step can reach plain host memory */
    WEIR__PERHAPS = 16, /* it is a body's, which may not run, and whose own steps check it */
};

/* Something that steps touch: a root buffer, a temp, all of host memory, or a slot left open by a freeze. */
typedef struct weir__resource {
    weir__buffer_kind kind;
    uint32_t index;
    weir_buffer *buffer; /* the root; NULL for host memory and for a scalar slot */
    const char *name;    /* a slot's */
    weir_type type;      /* a slot's */
    size_t bytes;
    cu_address address; /* for a temp, once it has memory */
    uint64_t base;      /* where it lies for the tracker */
    bool sealed, written;
    bool device_only; /* some step cannot take host memory in its place */
    bool claimed;
    bool located; /* it is device memory, and `site` is settled */
    uint8_t site;
    weir__timestamp taken_from; /* the explicit stream that had it, if the run took it over */
    bool borrowed;              /* it is an enclosing run's, which keeps it and orders it */
    size_t users;               /* accesses to a temp by steps that have not retired */
    weir__block *block;         /* a temp's memory */
    bool whole;                 /* while lowering: all of a temp has been written */
    weir__range_set filled;     /* or else this much */
    size_t noted_at_depth;      /* see unwritten.c */
    weir__step *first_user;
    struct weir__resource *next;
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

enum {
    WEIR__EDGE_HOST = 1,      /* it orders host memory */
    WEIR__EDGE_HOST_DATA = 2, /* and `to` reads what `from` writes there */
};

typedef struct weir__edge {
    weir__step *from; /* NULL once that step has retired */
    weir__step *to;
    struct weir__edge *next_in, *next_out;
    unsigned flags;
} weir__edge;

/* The values of a frozen plan's temps and slots in one instance, by resource. NULL for an eager run. */
typedef struct {
    cu_address *addresses;
    weir_arg *scalars; /* of type 0 where a slot is not bound */
} weir__frame;

/* What each kind of step does. Any function may be NULL. See run.h for those that only an eager run calls. */
typedef struct {
    const char *name;
    bool on_host;    /* it has no device work, and starts once everything before it has retired */
    bool nested;     /* it runs other ops, which see to what is valid */
    bool copies_out; /* its `finish` writes host memory */
    bool freezable;

    /* For a step that is one command, eager or frozen. */
    void (*command)(const weir__step *step, const weir__frame *frame, weir__command *command);
    /* Checks a frozen step against the scalars of one replay. */
    weir_status (*check)(const weir__step *step, const weir__frame *frame, weir_error *error);
    /* For any other device work: puts it on a stream, which a freeze may be capturing. */
    weir_status (*enqueue)(weir__step *step, const weir__frame *frame, cu_stream stream, weir_error *error);

    void (*begin)(weir__step *step);
    bool (*prepare)(weir__step *step);
    void (*issued)(weir__step *step, weir__timeline *timeline);
    bool (*finish)(weir__step *step);
    bool (*abandon)(weir__step *step);
    void (*release)(weir__step *step);
} weir__step_kind;

typedef enum {
    WEIR__BLOCKED,   /* by its predecessors */
    WEIR__READY,     /* in its run's list */
    WEIR__SHORT,     /* of memory for a temp */
    WEIR__PARKED,    /* in the queue for something else: staging, an instance, its turn on the loop */
    WEIR__AWAITING,  /* something outside; its kind can `abandon` that */
    WEIR__NESTING,   /* its child run is under way */
    WEIR__WORKING,   /* a function or another thread is touching host memory for it */
    WEIR__IN_FLIGHT, /* on a stream */
    WEIR__ENDED,     /* on the device; it retires once its predecessors have */
    WEIR__RETIRED
} weir__phase;

struct weir__step {
    const weir__step_kind *kind;
    const weir_device_op *op;
    const char *label;
    weir__plan *plan;
    weir__step *next; /* in program order */
    weir__edge *in, *out;
    weir__access *accesses; /* its own, then those declared around it */
    void *state;            /* its kind's */
    uint32_t access_count;
    uint32_t index; /* for whoever is going over the steps */

    /* How far an eager run has got with it. */
    weir__link link;
    weir__fence fence;
    uint32_t unissued, unretired; /* predecessors */
    uint8_t phase, site;
    bool located; /* its kind chose the site */
    bool issued, prepared, skipped;
    bool essential;        /* it keeps other runs in order, and so is never skipped */
    bool after_retirement; /* its predecessors must have retired, not just been issued */
    bool writes_late;      /* it, or what it joins, writes host memory after the device has finished */
    bool starved_of_data;  /* host memory that it reads did not get written */
};

typedef struct {
    weir__step *first, *last;
    size_t count;
} weir__steps;

struct weir__plan {
    uint64_t serial; /* 0 once the plan is gone; the tracker's references check it */
    weir__arena arena;
    weir_context *context;
    weir__contexts *several;      /* NULL if that is the only one, and every site is 0 */
    struct weir_runtime *runtime; /* that it is for */
    const weir__plan *outer;      /* the enclosing run's */
    bool freezing, has_temps, has_event_waits;
    uint8_t home;  /* the site of whatever could be anywhere */
    bool confined; /* every step must run at home */
    bool dry_run;  /* it will never run, has no runtime, and may leave slots open */
    weir__steps steps;
    weir__resource *resources, *host;
    uint32_t resource_count;
    uint64_t virtual_bytes; /* of the tracker's space that temps and slots have taken */
    size_t scopes;          /* temps of one name are different temps in different scopes */
    weir__table known;      /* resources, and shared ops */
};

/* The context's site in a plan, or -1. A drawing has no runtime, so it takes on contexts as it meets them. */
int weir__site_in(const weir__plan *plan, weir_context *context);

extern const weir__step_kind weir__empty_step;
/* An empty step that the tracker added. It is no part of its op, and outlives a cancel. */
extern const weir__step_kind weir__join_step;

/* A step that is in no list yet, with room for this many accesses; or NULL. */
weir__step *weir__step_new(weir__plan *plan, const weir__step_kind *kind, size_t access_room);

/* Puts `step` after `previous`, or first if that is NULL. */
void weir__steps_insert(weir__steps *steps, weir__step *previous, weir__step *step);

/* Makes `to` wait for `from`, which has not retired. False if host memory has run out. */
bool weir__add_edge(weir__step *from, weir__step *to, unsigned flags);

static inline bool weir__is_for_device(const weir__step *step) {
    return step->kind->command || step->kind->enqueue;
}

/* The step's kernel, or else its kind. */
const char *weir__step_name(const weir__step *step);

/* Words a refusal to touch a resource: WEIR_ERR_BUSY, WEIR_ERR_DEPENDENCY, or a write to what is sealed. */
weir_status weir__refuse_access(const weir__step *step, const weir__resource *resource, weir_status status,
                                weir_error *error);

weir_status weir__refuse_unwritten(const weir__step *step, const weir__access *access, weir_error *error);

/* The access's bytes, in the one space in which the tracker sees every resource. */
static inline weir__range weir__tracked_range(const weir__access *access) {
    uint64_t base = access->resource->base;
    return (weir__range){base + access->range.begin, base + access->range.end};
}

/* The part of an access that a launch's WEIR_COUNT covers; all of it if there is none, or it may vary. */
weir__access weir__counted_part(const weir__step *step, const weir__access *access);

/* The launch step's function, or NULL for any other step. */
const weir__function *weir__step_function(const weir__step *step);

int weir__compare_bindings(const void *a, const void *b);

static inline cu_address weir__address(const weir__access *access, const weir__frame *frame) {
    const weir__resource *resource = access->resource;
    return (frame ? frame->addresses[resource->index] : resource->address) + access->range.begin;
}

static inline size_t weir__access_bytes(const weir__access *access) {
    return access->range.end - access->range.begin;
}

static inline size_t weir__row_count(const weir__access *access) {
    return access->rows ? (weir__access_bytes(access) - access->rows->bytes) / access->rows->pitch + 1 : 1;
}

static inline weir__range weir__row(const weir__access *access, size_t row) {
    if (!access->rows) return access->range;
    uint64_t begin = access->range.begin + row * access->rows->pitch;
    return (weir__range){begin, begin + access->rows->bytes};
}

static inline size_t weir__pitch(const weir__access *access) {
    return access->rows ? access->rows->pitch : 0;
}

static inline bool weir__add_rows(weir__range_set *set, const weir__access *access) {
    return weir__range_set_change_rows(set, weir__row(access, 0), weir__pitch(access),
                                       weir__row_count(access), true);
}
