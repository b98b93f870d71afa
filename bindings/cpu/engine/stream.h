/* Streams (cpu_stream.c), the items queued on them (cpu_item.c) and their capture (cpu_capture.c). */
#pragma once

#include "bindings/cpu/engine/task.h"

typedef struct weir__cpu_item weir__cpu_item;

/* One item's place in the list of those that wait for another. */
typedef struct weir__cpu_wait_link {
    weir__cpu_item *item;
    struct weir__cpu_wait_link *next;
} weir__cpu_wait_link;

struct weir__cpu_item {
    weir__cpu_task task; /* First, so that a task can be cast back. */
    size_t refs;
    cu_stream stream;
    uint64_t serial;
    weir__cpu_item *older, *newer;
    /* An item waits for the one before it on its stream, and for at most one other. */
    weir__cpu_wait_link links[2], *waiters;
    unsigned blockers;
    enum { CPU_ITEM_PENDING, CPU_ITEM_DONE, CPU_ITEM_DROPPED } state;
    bool watched; /* A caller sleeps until it ends. */
    bool timed, blocking;
    uint64_t ended_at;
    void *data; /* For whoever replaces task.ran. */
    char label[];
};

struct CUstream_st {
    cu_context device;
    unsigned urgency;
    weir__cpu_item *tail; /* NULL when nothing is queued. */
    size_t queued, blocking_records;
    bool full;      /* A caller sleeps until there is room. */
    bool destroyed; /* Its last item frees it. */
    bool capturing;
    cu_graph captured; /* NULL once the capture is invalid. */
};

/* Replaces NULL with the current context's default stream, and reports the device's fault. */
cu_result weir__cpu_stream_resolve(cu_stream *stream);

/* The same for a call that a capture cannot record, and that therefore invalidates one. */
cu_result weir__cpu_stream_resolve_uncaptured(cu_stream *stream);

/* Drops the lock while the stream is full. */
cu_result weir__cpu_stream_await_room(cu_stream stream);

/* The same for a record of a blocking event, of which far fewer fit. */
cu_result weir__cpu_stream_await_blocking_room(cu_stream stream);

/* Queues an item that does nothing, after `other` too unless that is NULL. The caller may fill in its task
 * until the lock is dropped, and needs a reference to use it after that. Returns NULL with no memory. */
weir__cpu_item *weir__cpu_item_add(cu_stream stream, weir__cpu_item *other, const char *label);

/* Lets what waits for the item go on. This follows its action, unless task.ran was replaced. */
void weir__cpu_item_end(weir__cpu_item *item);

/* NULL is fine. */
weir__cpu_item *weir__cpu_item_ref(weir__cpu_item *item);
void weir__cpu_item_unref(weir__cpu_item *item);

/* Success, CU__ERROR_NOT_READY or the device's fault. A NULL item has ended. */
cu_result weir__cpu_item_query(cu_context device, const weir__cpu_item *item);

/* These count a stall and drop the lock: until the item ends, and until all that the device has now ends. */
cu_result weir__cpu_item_await(cu_context device, weir__cpu_item *item);
cu_result weir__cpu_drain(cu_context device);

/* Adds a node to the stream's capture. Consumes the action. */
cu_result weir__cpu_capture_add(cu_stream stream, weir__cpu_action *action);
void weir__cpu_capture_invalidate(cu_stream stream);
