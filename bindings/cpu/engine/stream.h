/* Streams, and the items that are queued on them. An item depends on the one before it on its stream, and on
 * at most one other, such as an event's record. Its task becomes ready when both have ended.
 *
 * After a fault, a context's items still end in order, but workers skip their actions. */
#pragma once

#include "bindings/cpu/engine/task.h"

#include <pthread.h>

typedef struct weir__cpu_item weir__cpu_item;

/* An entry in the list of an item's dependents. It is a member of the dependent. */
typedef struct weir__cpu_dependency {
    weir__cpu_item *dependent;
    struct weir__cpu_dependency *next;
} weir__cpu_dependency;

enum { CPU_MAX_ITEM_DEPENDENCIES = 2 };

struct weir__cpu_item {
    weir__cpu_task task; /* First, so that a task can be cast back. The item owns its action. */
    size_t refs;         /* It has one of its own until it ends. */
    enum { CPU_ITEM_PENDING, CPU_ITEM_DONE, CPU_ITEM_DROPPED } state;
    cu_stream stream; /* Valid until it ends. */
    uint64_t serial;
    weir__cpu_item *older, *newer; /* In its context's list. */

    weir__cpu_dependency dependencies[CPU_MAX_ITEM_DEPENDENCIES];
    unsigned pending_dependencies;
    weir__cpu_dependency *dependents;
    bool has_waiter; /* A driver call sleeps until it ends. */

    bool timed, blocking; /* The flags of the event that it records. */
    uint64_t ended_at;    /* Set only if it is timed. */
    void *data;           /* For whoever replaces task.on_finished. */
    char label[];
};

struct CUstream_st {
    cu_context context;
    unsigned priority_level; /* As in a task. */
    weir__cpu_item *tail;    /* NULL when nothing is queued. */
    size_t depth;            /* The items that have not ended. */
    size_t blocking_records; /* Those of them that record a blocking event. */
    bool has_waiter;         /* A driver call sleeps until there is room. */
    bool destroyed;          /* Its last item frees it. */

    /* These belong to api/capture.c and api/capture_mode.c. */
    bool blocking; /* It was made without CU__STREAM_NON_BLOCKING. */
    bool capturing;
    unsigned capture_mode;
    pthread_t capture_thread;
    cu_stream next_capturing;
    cu_graph captured; /* NULL once the capture is invalid. */
};

/* Returns NULL with no memory. Destroying a stream does not wait for its items, which still run. */
cu_stream weir__cpu_stream_new(cu_context context, unsigned priority_level);
void weir__cpu_stream_destroy(cu_stream stream);

/* If the stream is full, counts a stall and drops the lock until it is not. Returns the context's error. */
cu_result weir__cpu_stream_wait_for_room(cu_stream stream);

/* The same for a record of a blocking event, of which far fewer fit. */
cu_result weir__cpu_stream_wait_for_blocking_room(cu_stream stream);

/* Queues an item with no action, on a stream that has room. It also depends on `other`, unless that is NULL.
 * The label is copied. The caller may fill in the task until the lock is dropped, and needs a reference to
 * use the item after that. Returns NULL with no memory. */
weir__cpu_item *weir__cpu_item_add(cu_stream stream, weir__cpu_item *other, const char *label);

/* Releases the item's dependents, and drops its own reference. This is what task.on_finished does by default,
 * so whoever replaces that must call it. */
void weir__cpu_item_end(weir__cpu_item *item);

/* Both accept NULL. */
weir__cpu_item *weir__cpu_item_ref(weir__cpu_item *item);
void weir__cpu_item_unref(weir__cpu_item *item);

/* Success, CU__ERROR_NOT_READY or the context's error. A NULL item has ended. */
cu_result weir__cpu_item_query(cu_context context, const weir__cpu_item *item);

/* These count a stall, and drop the lock until the item ends, or until every item that the context has at the
 * call ends. They return the context's error. */
cu_result weir__cpu_item_synchronize(cu_context context, weir__cpu_item *item);
cu_result weir__cpu_context_synchronize(cu_context context);

/* For a call that waits for running kernels, and blocks other threads' work meanwhile. It counts a stall, and
 * so does each call that queues work until it returns. It waits for only a moment, so that it cannot
 * deadlock. */
void weir__cpu_context_hold_up(cu_context context);
