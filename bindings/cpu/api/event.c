/* Events. A record is an item with no action, and an event refers to its latest record. */
#include "bindings/cpu/api/call.h"
#include "bindings/cpu/api/stream.h"
#include "bindings/cpu/engine/counters.h"

#include <stdlib.h>

struct CUevent_st {
    cu_context context;
    bool timed, blocking;
    weir__cpu_item *record; /* NULL until it is recorded. */
};

cu_result weir__cpu_EventCreate(cu_event *event, unsigned flags) {
    WEIR__CPU_ENTER(CPU_CALL_NEEDS_CONTEXT | CPU_CALL_FALLIBLE);
    if (flags & ~(unsigned)(CU__EVENT_BLOCKING_SYNC | CU__EVENT_DISABLE_TIMING))
        return CU__ERROR_INVALID_VALUE;
    cu_context context = weir__cpu_current_context();
    cu_result error = weir__cpu_context_error(context);
    if (error) return error;

    cu_event made = malloc(sizeof *made);
    if (!made) return CU__ERROR_OUT_OF_MEMORY;
    *made = (struct CUevent_st){.context = context,
                                .timed = !(flags & CU__EVENT_DISABLE_TIMING),
                                .blocking = flags & CU__EVENT_BLOCKING_SYNC};
    weir__cpu_count_created();
    *event = made;
    return CU__SUCCESS;
}

cu_result weir__cpu_EventDestroy(cu_event event) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if (!event) return CU__ERROR_INVALID_HANDLE;
    cu_context context = event->context;
    weir__cpu_item_unref(event->record);
    free(event);
    weir__cpu_count_released();
    return weir__cpu_context_error(context);
}

cu_result weir__cpu_EventRecord(cu_event event, cu_stream stream) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    if (error) return error;
    if (!event || event->context != stream->context) return CU__ERROR_INVALID_HANDLE;
    if (event->blocking)
        error = weir__cpu_stream_wait_for_blocking_room(stream);
    else
        error = weir__cpu_stream_wait_for_room(stream);
    if (error) return error;

    weir__cpu_item *record = weir__cpu_item_add(stream, NULL, NULL);
    if (!record) return CU__ERROR_OUT_OF_MEMORY;
    record->timed = event->timed;
    record->blocking = event->blocking;
    if (event->blocking) stream->blocking_records++;
    weir__cpu_item_unref(event->record);
    event->record = weir__cpu_item_ref(record);
    return CU__SUCCESS;
}

cu_result weir__cpu_StreamWaitEvent(cu_stream stream, cu_event event, unsigned flags) {
    WEIR__CPU_ENTER(CPU_CALL_FALLIBLE);
    if (!event) return CU__ERROR_INVALID_HANDLE;
    if (flags) return CU__ERROR_INVALID_VALUE;
    cu_result error = weir__cpu_stream_resolve_uncaptured(&stream);
    if (error) return error;

    /* Taken first, because the event may be recorded again while this call waits for room. */
    weir__cpu_item *record = weir__cpu_item_ref(event->record);
    error = weir__cpu_stream_wait_for_room(stream);
    if (!error && !weir__cpu_item_add(stream, record, NULL)) error = CU__ERROR_OUT_OF_MEMORY;
    weir__cpu_item_unref(record);
    return error;
}

cu_result weir__cpu_EventQuery(cu_event event) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    if (!event) return CU__ERROR_INVALID_HANDLE;
    return weir__cpu_item_query(event->context, event->record);
}

cu_result weir__cpu_EventSynchronize(cu_event event) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    if (!event) return CU__ERROR_INVALID_HANDLE;
    return weir__cpu_item_synchronize(event->context, event->record);
}

static bool has_timed_record(cu_event event) {
    return event && event->timed && event->record;
}

cu_result weir__cpu_EventElapsedTime(float *milliseconds, cu_event start, cu_event end) {
    WEIR__CPU_ENTER(CPU_CALL_UNSAFE);
    if (!has_timed_record(start) || !has_timed_record(end) || start->context != end->context)
        return CU__ERROR_INVALID_HANDLE;
    cu_result error = weir__cpu_item_query(start->context, start->record);
    if (!error) error = weir__cpu_item_query(end->context, end->record);
    if (error) return error;

    int64_t nanoseconds = (int64_t)end->record->ended_at - (int64_t)start->record->ended_at;
    *milliseconds = (float)nanoseconds / 1e6F;
    return CU__SUCCESS;
}
