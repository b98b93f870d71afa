/* Putting a step on a lane, with an event for each edge that crosses lanes. */
#include "async/sched/run.h"
#include "async/trace/trace.h"

enum { WORK_BETWEEN_MARKS = 256 }; /* so that a long chain makes room in the queue as it goes */

/* Something is about to go behind the lane's tail. Whatever else waits for the tail must not wait for that
 * too, so it gets an event or a mark now; unless it follows `step` as well. */
static weir_status cover_tail(weir__lane *lane, const weir__step *step, weir_error *error) {
    const weir__step *tail = lane->tail;
    if (!tail || tail->fence.sequence != lane->timeline.issued) return WEIR_OK;
    uint32_t stamp = 0;
    bool needs_event = false;
    for (const weir__edge *edge = tail->out; edge; edge = edge->next_out) {
        const weir__step *other = edge->to;
        if (other == step || other->issued) continue;
        if (!stamp) {
            stamp = step->plan->runtime->stamp += 2; /* odd, so never 0 */
            for (const weir__edge *own = step->out; own; own = own->next_out) own->to->index = stamp;
        }
        if (other->index == stamp) continue;
        if (other->after_retirement || (other->located && other->site != lane->site)) {
            weir__timeline_mark(&lane->timeline);
            return WEIR_OK;
        }
        needs_event = true;
    }
    return needs_event ? weir__timeline_record_event(&lane->timeline, error) : WEIR_OK;
}

static weir_status wait_for_other_lanes(const weir__step *step, weir__lane *lane, weir_error *error) {
    bool any = false;
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
        const weir__fence *fence = weir__pending_fence(edge);
        if (!fence || fence->timeline == &lane->timeline) continue;
        weir__lane *other = weir__lane_of(*fence);
        other->wanted = WEIR__MAX(other->wanted, fence->sequence);
        any = true;
    }
    weir_status status = WEIR_OK;
    for (weir__lane *other = any ? step->plan->runtime->lanes : NULL; other; other = other->next) {
        if (other->wanted && !status)
            status =
                weir__timeline_wait(&lane->timeline, (weir__fence){&other->timeline, other->wanted}, error);
        other->wanted = 0;
    }
    return status;
}

static inline weir_status enqueue(weir__step *step, weir__lane *lane, weir_error *error) {
    weir_context *context = lane->timeline.context;
    if (context->driver->set_label) context->driver->set_label(step->label);
    weir_status status = WEIR_OK;
    if (step->kind->command) {
        weir__command command;
        step->kind->command(step, NULL, &command);
        status = weir__command_enqueue(&command, context, lane->timeline.raw, error);
    } else if (step->kind->enqueue) {
        status = step->kind->enqueue(step, NULL, lane->timeline.raw, error);
    }
    if (context->driver->set_label) context->driver->set_label(NULL);
    return status;
}

static weir_status enqueue_and_trace(weir__step *step, weir__lane *lane, weir_error *error) {
    return step->plan->runtime->tracing ? weir__trace_enqueue(enqueue, step, lane, error)
                                        : enqueue(step, lane, error);
}

static void mark_issued(weir__step *step) {
    weir__list_remove(&step->link);
    step->issued = true;
    weir__note_outputs(step);
    for (const weir__edge *edge = step->out; edge; edge = edge->next_out)
        if (!--edge->to->unissued) weir__step_unblock(edge->to);
}

void weir__issue(weir__step *step, weir__lane *lane) {
    weir__timeline *timeline = &lane->timeline;
    uint64_t serial = weir__root_of(step)->plan.serial;
    if (lane->serial != serial) weir__timeline_mark(timeline); /* a callback never waits for later work */
    lane->serial = serial;

    WEIR__LOCAL_ERROR(error);
    bool begun = !cover_tail(lane, step, &error) && !wait_for_other_lanes(step, lane, &error) &&
                 !weir__timeline_begin(timeline, &error);
    if (!begun || enqueue_and_trace(step, lane, &error)) {
        weir_error named = {0};
        weir__propagate(&named, &error, weir__step_name(step));
        weir__step_fail(step, &named);
        if (!begun) return;
        step->skipped =
            true; /* but it gets its fence, since a function may have enqueued a part of its work */
    }
    step->fence = (weir__fence){timeline, timeline->issued};
    lane->tail = step;
    mark_issued(step);
    weir__step_set_phase(step, WEIR__IN_FLIGHT);
    weir__list_append(&lane->in_flight, &step->link);
    if (step->kind->issued && !step->skipped) step->kind->issued(step, timeline);
    if (step->kind->finish || timeline->issued - timeline->marked >= WORK_BETWEEN_MARKS)
        weir__timeline_mark(timeline);
}

bool weir__issue_in_place(weir__step *step) {
    weir__fence latest = {0};
    for (const weir__edge *edge = step->in; edge; edge = edge->next_in) {
        const weir__fence *fence = weir__pending_fence(edge);
        if (!fence) continue;
        if (latest.timeline && latest.timeline != fence->timeline) return false;
        if (fence->sequence > latest.sequence) latest = *fence;
    }
    weir__lane *lane = latest.timeline ? weir__lane_of(latest) : NULL;
    if (lane && lane->stream && lane != weir__root_of(step)->lane)
        return false; /* it may go before the step does */
    if (lane && latest.sequence == lane->timeline.issued) {
        WEIR__ON_LANE(lane);
        cover_tail(lane, step, NULL); /* without the event, the others only wait longer */
        lane->tail = step;
    }
    step->fence = latest;
    mark_issued(step);
    weir__step_end(step);
    return true;
}
