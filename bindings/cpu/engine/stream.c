/* The DAG of items that streams and events make. After a fault its items still end in order, but workers
 * skip their actions. */
#include "bindings/cpu/engine/stream.h"
#include "bindings/cpu/engine/label.h"

#include <stdlib.h>
#include <string.h>

weir__cpu_item *weir__cpu_item_ref(weir__cpu_item *item) {
    if (item) item->refs++;
    return item;
}

void weir__cpu_item_unref(weir__cpu_item *item) {
    if (item && --item->refs == 0) free(item);
}

static void join_device(weir__cpu_item *item, cu_context device) {
    item->serial = ++device->last_serial;
    item->older = device->newest;
    if (item->older)
        item->older->newer = item;
    else
        device->oldest = item;
    device->newest = item;
}

static void leave_device(weir__cpu_item *item, cu_context device) {
    if (item->older)
        item->older->newer = item->newer;
    else
        device->oldest = item->newer;
    if (item->newer)
        item->newer->older = item->older;
    else
        device->newest = item->older;
}

static void leave_stream(weir__cpu_item *item, cu_stream stream) {
    if (stream->tail == item) stream->tail = NULL;
    if (stream->full) weir__cpu_wake_all(CPU_SIGNAL_PROGRESS);
    stream->full = false;
    stream->blocking_records -= item->blocking;
    if (--stream->queued == 0 && stream->destroyed) free(stream);
}

static void order_after(weir__cpu_item *item, weir__cpu_item *earlier) {
    if (!earlier || earlier->state != CPU_ITEM_PENDING) return;
    weir__cpu_wait_link *link = &item->links[item->blockers++];
    *link = (weir__cpu_wait_link){item, earlier->waiters};
    earlier->waiters = link;
}

static void end_after_action(weir__cpu_task *task) {
    weir__cpu_item_end((weir__cpu_item *)task);
}

weir__cpu_item *weir__cpu_item_add(cu_stream stream, weir__cpu_item *other, const char *label) {
    size_t label_size = label ? strlen(label) + 1 : 0;
    weir__cpu_item *item = malloc(sizeof *item + label_size);
    if (!item) return NULL;
    *item = (weir__cpu_item){.task = {.device = stream->device,
                                      .lane = stream,
                                      .urgency = stream->urgency,
                                      .ran = end_after_action},
                             .refs = 1,
                             .stream = stream};
    if (label) item->task.label = memcpy(item->label, label, label_size);

    join_device(item, stream->device);
    order_after(item, stream->tail);
    order_after(item, other);
    stream->tail = item;
    stream->queued++;
    if (!item->blockers) weir__cpu_make_ready(&item->task);
    return item;
}

void weir__cpu_item_end(weir__cpu_item *item) {
    cu_context device = item->task.device;
    item->state = device->fault ? CPU_ITEM_DROPPED : CPU_ITEM_DONE;
    if (item->timed) item->ended_at = weir__cpu_now();
    if (item->watched) weir__cpu_wake_all(CPU_SIGNAL_PROGRESS);
    for (weir__cpu_wait_link *link = item->waiters; link; link = link->next)
        if (--link->item->blockers == 0) weir__cpu_make_ready(&link->item->task);

    leave_device(item, device);
    leave_stream(item, item->stream);
    weir__cpu_action_unref(item->task.action);
    weir__cpu_item_unref(item);
}

cu_result weir__cpu_item_query(cu_context device, const weir__cpu_item *item) {
    cu_result error = weir__cpu_device_error(device);
    if (error) return error;
    /* While a fault is still hidden, an empty stream may be one whose work was dropped. */
    bool done = item ? item->state == CPU_ITEM_DONE : !device->fault;
    return done ? CU__SUCCESS : CU__ERROR_NOT_READY;
}

static cu_result sleep_until_ended(cu_context device, weir__cpu_item *item) {
    cu_result result;
    if (weir__cpu_item_ref(item)) item->watched = true;
    weir__cpu_summon_worker();
    while ((result = weir__cpu_item_query(device, item)) == CU__ERROR_NOT_READY)
        weir__cpu_wait(CPU_SIGNAL_PROGRESS, 0);
    weir__cpu_item_unref(item);
    return result;
}

cu_result weir__cpu_item_await(cu_context device, weir__cpu_item *item) {
    weir__cpu_count_stall();
    return sleep_until_ended(device, item);
}

cu_result weir__cpu_drain(cu_context device) {
    weir__cpu_count_stall();
    uint64_t last = device->last_serial;
    while (!device->fault && device->oldest && device->oldest->serial <= last)
        sleep_until_ended(device, device->oldest);
    return sleep_until_ended(device, NULL);
}
