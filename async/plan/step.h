/* A step is one piece of work in a plan, and its kind is a table of functions that say what it does. */
#pragma once

#include "async/plan/count.h"
#include "core/launch/command.h"
#include "core/stream/timeline.h"

typedef struct weir__plan weir__plan;

enum {
    WEIR__EDGE_HOST = 1,      /* it orders host memory */
    WEIR__EDGE_HOST_DATA = 2, /* and `to` reads what `from` writes there */
};

/* It lies in the arena of the plan of `to`. */
typedef struct weir__edge {
    weir__step *from; /* NULL once that step has retired */
    weir__step *to;
    struct weir__edge *next_in, *next_out;
    unsigned flags;
} weir__edge;

/* Gets one piece of what a step really reads or writes. Returns false to stop the visit. */
typedef bool weir__effect_visitor(void *data, const weir__access *effect);

/* What a step does, if one node of a graph can do the same with any values. */
typedef enum {
    WEIR__OTHER_WORK,
    WEIR__NO_WORK,
    WEIR__LAUNCHES,
    WEIR__COPIES,
    WEIR__FILLS,
    WEIR__CHECKS
} weir__work;

typedef struct {
    weir_module *module;
    const weir__function *function;
    weir_launch shape;
    bool follows_slots; /* its grid is a stated one that names a scalar slot; `shape` has an open one's
                           default */
} weir__launch;

/* Any function may be NULL. */
typedef struct {
    const char *name;
    weir__work work;
    bool on_host;          /* it has no device work, and starts once everything before it has retired */
    bool runs_children;    /* other steps do its work, and update what is valid */
    bool writes_host_late; /* its `finish` writes host memory */
    bool freezable;
    bool is_control;     /* its state starts with a weir__control */
    bool is_preparation; /* its state is NULL, or a later step whose predecessors it must follow too */

    /* Device work, eager or frozen. Either it is one command, or it is put on a stream, which a freeze may be
     * capturing. */
    void (*command)(const weir__step *step, const weir__values *values, weir__command *command);
    weir_status (*enqueue)(weir__step *step, const weir__values *values, cu_stream stream, weir_error *error);

    /* For a step with scalar slots: checks it against the values of one replay. */
    weir_status (*check)(const weir__step *step, const weir__values *values, weir_error *error);

    /* For a launch whose signature states alignments: checks them against the scalars of one replay, and the
     * addresses of its open slots. Of a slot that is bound to a temp, the offset in the temp will do. */
    weir_status (*check_alignments)(const weir__step *step, const weir__values *values, weir_error *error);

    /* For a launch: its kernel; the parameter through which it reaches a resource, or NULL; and the count of
     * one of its accesses. */
    const weir__function *(*function)(const weir__step *step);
    const char *(*param_name)(const weir__step *step, const weir__resource *resource);
    weir__count (*count)(const weir__step *step, const weir__access *access);

    /* For WEIR__LAUNCHES. */
    const weir__launch *(*launch)(const weir__step *step);

    /* For a chunk of a copy to or from plain host memory. The first chunk gives the whole copy's rows in host
     * memory, and the others give no rows. With `values`, its command is for the whole copy too, with those
     * rows packed at the address that host memory has there. */
    weir__region (*host_rows)(const weir__step *step);

    /* For a step that stands for launches, and so may touch less than its accesses. See effects.h. */
    bool (*visit_effects)(const weir__step *step, weir__effect_visitor *visit, void *data);

    /* For a wait on an event: the work on explicit streams that the event comes after. */
    const weir__vector_clock *(*event_clock)(const weir__step *step);

    /* The scheduler calls the rest, in this order, as async/sched/kind.h says. */
    weir_status (*check_group)(weir__step *step, weir_error *error);
    void (*begin)(weir__step *step);
    bool (*prepare)(weir__step *step);
    bool (*abandon)(weir__step *step);
    void (*issued)(weir__step *step, weir__timeline *timeline);
    bool (*finish)(weir__step *step);
    void (*release)(weir__step *step);
} weir__step_kind;

/* How far the scheduler has got with a step. async/sched/step.h has the moves between phases. */
typedef enum {
    WEIR__BLOCKED,          /* by its predecessors */
    WEIR__READY,            /* in its run's list */
    WEIR__WAITING_MEMORY,   /* for a temp, among its run's waiters */
    WEIR__QUEUED,           /* in a list, for staging, a graph instance or a call on the loop */
    WEIR__WAITING_EXTERNAL, /* for something outside the scheduler, which its kind can `abandon` */
    WEIR__RUNNING_CHILD,    /* its child run is under way */
    WEIR__ON_HOST,          /* a function or another thread is touching host memory for it */
    WEIR__IN_FLIGHT,        /* in its stream's list */
    WEIR__ENDED,            /* on the device; it retires once its predecessors have */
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
    uint32_t node; /* its index among a graph's nodes, or among the steps of its run's groups */

    weir__step *next_tail;             /* while lowering; see lowering.h */
    weir__link link;                   /* in the list that its phase says */
    struct weir__temp_wait *temp_wait; /* NULL unless it has had to wait for a temp */
    weir__fence fence;                 /* once it is issued */
    uint32_t unissued, unretired;      /* predecessors */
    uint32_t visit_stamp;              /* see async/sched/issue.c */
    uint8_t phase, context_index;
    bool has_context; /* `context_index` is decided */
    bool prepared, issued, skipped;
    bool covered;          /* the lead of its group has done its work */
    bool unskippable;      /* it keeps other runs in order */
    bool after_retirement; /* its predecessors must have retired, not just been issued */
    bool writes_host_late; /* it, or a step that it joins, writes host memory after the device has finished */
    bool host_input_missing; /* the step that was to write host memory that it reads was skipped */
};

typedef struct {
    weir__step *first, *last;
    size_t count;
} weir__step_list;

typedef enum { WEIR__IF, WEIR__WHILE, WEIR__REPEAT } weir__control_form;

/* The step of an if, a while or a repeat. Its first access is the value, and a frozen repeat's second is its
 * counter. The rest are the body's. */
typedef struct {
    weir__control_form form;
    weir__step_list body;
} weir__control;

extern const weir__step_kind weir__empty_step;

/* An empty step that the tracker added. It is no part of its op, and is not skipped by a cancel. */
extern const weir__step_kind weir__join_step;

/* A step in the plan's arena that is in no list yet, with room for this many accesses; or NULL. */
weir__step *weir__step_new(weir__plan *plan, const weir__step_kind *kind, size_t max_accesses);

/* The step has room for them. */
static inline void weir__step_add_accesses(weir__step *step, const weir__access *accesses, size_t count) {
    for (size_t i = 0; i < count; i++) {
        weir__resource *resource = accesses[i].resource;
        step->accesses[step->access_count++] = accesses[i];
        resource->pending_accesses++;
        if (!resource->first_step) resource->first_step = step;
    }
}

/* Puts `step` after `previous`, or first if that is NULL. */
void weir__step_list_insert(weir__step_list *steps, weir__step *previous, weir__step *step);

/* Makes `to` wait for `from`, which has not retired. False if host memory has run out. */
bool weir__add_edge(weir__step *from, weir__step *to, unsigned flags);

static inline bool weir__is_for_device(const weir__step *step) {
    return step->kind->command || step->kind->enqueue;
}

/* The kernel of a launch, or NULL for any other step. */
static inline const weir__function *weir__step_function(const weir__step *step) {
    return step->kind->function ? step->kind->function(step) : NULL;
}

static inline bool weir__grid_follows_slots(const weir__step *step) {
    return step->kind->launch && step->kind->launch(step)->follows_slots;
}

static inline weir__count weir__step_count(const weir__step *step, const weir__access *access) {
    return step->kind->count ? step->kind->count(step, access) : (weir__count){0};
}

/* Whether it is an and_then, whose op is not known yet. */
static inline bool weir__is_continuation(const weir__step *step) {
    return step->kind->runs_children && !step->kind->is_control;
}

static inline bool weir__has_scalar_slots(const weir__step *step) {
    return step->kind->check != NULL;
}

/* NULL for NULL, and for a step that is not control flow. */
static inline weir__control *weir__step_control(const weir__step *step) {
    return step && step->kind->is_control ? step->state : NULL;
}

/* For messages: the name of its kernel, or else of its kind. */
const char *weir__step_name(const weir__step *step);

/* For messages: the parameter through which a launch reaches the resource, or NULL. */
const char *weir__step_param(const weir__step *step, const weir__resource *resource);

/* Words a refusal to touch a resource: WEIR_ERR_BUSY, WEIR_ERR_DEPENDENCY, or a write to what is sealed. */
weir_status weir__refuse_access(const weir__step *step, const weir__resource *resource, weir_status status,
                                weir_error *error);
