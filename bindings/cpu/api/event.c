/* Events. A record is an item that does nothing, and an event refers to its latest one. */
#include "bindings/cpu/engine/label.h"
#include "bindings/cpu/engine/stream.h"

#include <stdlib.h>

struct CUevent_st {
    cu_context device;
    bool timed, blocking;
    weir__cpu_item *record; /* NULL until it is recorded. */
};

cu_result weir__cpu_EventCreate(cu_event *event, unsigned flags) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    if (flags & ~(unsigned)(CU__EVENT_BLOCKING_SYNC | CU__EVENT_DISABLE_TIMING))
        return CU__ERROR_INVALID_VALUE;
    cu_context device = weir__cpu_current();
    cu_result error = weir__cpu_device_error(device);
    if (error) return error;

    cu_event made = malloc(sizeof *made);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;
    *made = (struct CUevent_st){.device = device,
                                .timed = !(flags & CU__EVENT_DISABLE_TIMING),
                                .blocking = flags & CU__EVENT_BLOCKING_SYNC};
    weir__cpu_count_created();
    *event = made;
    return CU__SUCCESS;
}

cu_result weir__cpu_EventDestroy(cu_event event) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!event) return CU__ERROR_INVALID_HANDLE;
    cu_context device = event->device;
    weir__cpu_item_unref(event->record);
    free(event);
    weir__cpu_count_released();
    return weir__cpu_device_error(device);
}

cu_result weir__cpu_EventRecord(cu_event event, cu_stream stream) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    if (error) return error;
    if (!event || event->device != stream->device) return CU__ERROR_INVALID_HANDLE;
    error =
        event->blocking ? weir__cpu_stream_await_blocking_room(stream) : weir__cpu_stream_await_room(stream);
    if (error) return error;

    weir__cpu_item *record = weir__cpu_item_add(stream, NULL, NULL);
    if (!record) return CU__ERROR_OUT_OF_MEMORY;
    record->timed = event->timed;
    record->blocking = event->blocking;
    stream->blocking_records += event->blocking;
    weir__cpu_item_unref(event->record);
    event->record = weir__cpu_item_ref(record);
    return CU__SUCCESS;
}

cu_result weir__cpu_StreamWaitEvent(cu_stream stream, cu_event event, unsigned flags) {
    WEIR__CPU_ENTER(CPU_FALLIBLE);
    if (!event) return CU__ERROR_INVALID_HANDLE;
    if (flags) return CU__ERROR_INVALID_VALUE;
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    if (error) return error;

    /* Taken first, because the event may be recorded again while this call waits for room. */
    weir__cpu_item *record = weir__cpu_item_ref(event->record);
    error = weir__cpu_stream_await_room(stream);
    if (!error && !weir__cpu_item_add(stream, record, NULL)) error = CU__ERROR_OUT_OF_MEMORY;
    weir__cpu_item_unref(record);
    return error;
}

cu_result weir__cpu_EventQuery(cu_event event) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    return event ? weir__cpu_item_query(event->device, event->record) : CU__ERROR_INVALID_HANDLE;
}

cu_result weir__cpu_EventSynchronize(cu_event event) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    return event ? weir__cpu_item_await(event->device, event->record) : CU__ERROR_INVALID_HANDLE;
}

static bool has_timed_record(cu_event event) {
    return event && event->timed && event->record;
}

cu_result weir__cpu_EventElapsedTime(float *milliseconds, cu_event start, cu_event end) {
    WEIR__CPU_ENTER(CPU_ANY_TIME);
    if (!has_timed_record(start) || !has_timed_record(end) || start->device != end->device)
        return CU__ERROR_INVALID_HANDLE;
    cu_result error = weir__cpu_item_query(start->device, start->record);
    if (!error) error = weir__cpu_item_query(end->device, end->record);
    if (error) return error;

    int64_t nanoseconds = (int64_t)end->record->ended_at - (int64_t)start->record->ended_at;
    *milliseconds = (float)nanoseconds / 1e6F;
    return CU__SUCCESS;
}
