/* A replay's step: take an instance, bring it up to this replay's bindings, copy in, launch, copy out. */
#include "graph/replay/step.h"

#include <string.h>

static weir_graph *graph_of(const weir__step *step) {
    return ((const weir__replay_op *)step->op)->graph;
}

static bool has_buffers_of(const weir__instance *instance, const weir__replay *replay) {
    for (size_t i = 0; i < instance->graph->slot_count; i++) {
        const weir__access *place = &replay->places[i];
        uint32_t index = instance->graph->parts[i].resource->index;
        if (place->resource && place->resource->kind != WEIR__HOST &&
            instance->current.addresses[index] != weir__address(place, NULL))
            return false;
    }
    return true;
}

/* One that last ran on the same buffers needs no patches for them. Built instances come first in the list. */
static weir__instance *choose_idle(weir_graph *graph, const weir__replay *replay) {
    weir__instance *first = WEIR__FIRST(&graph->idle, weir__instance, link), *last_built = first;
    for (weir__instance *each = first; each && each->exec;
         each = WEIR__NEXT(&graph->idle, each, weir__instance, link)) {
        if (has_buffers_of(each, replay)) return each;
        last_built = each;
    }
    return last_built; /* idle for longest, so the least likely to be wanted as it is */
}

static bool take_instance(weir__step *step) {
    weir_graph *graph = graph_of(step);
    weir__replay *replay = step->state;
    if (replay->instance) return true;
    /* Replays that would only wait on the device leave some instances for those that can run. */
    if (graph->in_use >= WEIR__MAX(graph->usable / 2, 2) && weir__step_wait_for_device(step)) return false;
    if (!(replay->instance = choose_idle(graph, replay))) {
        weir__step_hold(step, WEIR__PARKED, &graph->waiters);
        return false;
    }
    weir__list_remove(&replay->instance->link);
    graph->in_use++;
    return true;
}

static void give_instance(weir__step *step) {
    weir_graph *graph = graph_of(step);
    weir__instance *instance = ((weir__replay *)step->state)->instance;
    weir__step *waiter = WEIR__FIRST(&graph->waiters, weir__step, link);
    if (instance && waiter) {
        ((weir__replay *)waiter->state)->instance = instance;
        weir__step_resume(waiter);
    } else if (instance) {
        (instance->exec ? weir__list_prepend : weir__list_append)(&graph->idle, &instance->link);
        graph->in_use--;
    }
}

static void want_bindings(const weir__replay *replay) {
    weir__instance *instance = replay->instance;
    for (size_t i = 0; i < instance->graph->slot_count; i++) {
        const weir__access *place = &replay->places[i];
        const weir__block *staging = instance->parts[i].staging;
        uint32_t index = instance->graph->parts[i].resource->index;
        instance->wanted.scalars[index] = replay->scalars[i];
        if (!place->resource) continue;
        weir__buffer_kind kind = place->resource->kind;
        instance->parts[i].on_host = kind == WEIR__HOST || kind == WEIR__PINNED;
        instance->wanted.addresses[index] = kind != WEIR__HOST ? weir__address(place, NULL)
                                            : staging          ? staging->address
                                                               : 0;
    }
}

static void build(weir__job *job) {
    weir__replay *replay = WEIR__CONTAINER(job, weir__replay, errand.job);
    WEIR__USE_CONTEXT(replay->instance->graph->context);
    weir__instance_build(replay->instance, replay->build_error);
}

static void after_build(weir__job *job) {
    weir__replay *replay = WEIR__CONTAINER(job, weir__replay, errand.job);
    weir_graph *graph = replay->instance->graph;
    weir_status status = replay->build_error->status;
    bool has_others = !replay->instance->was_built && atomic_load(&graph->counters[WEIR_GRAPH_INSTANCES]);
    replay->bound = !status;
    if (status == WEIR_ERR_NO_MEMORY && has_others) { /* then the graph makes do with those */
        replay->instance = NULL;
        graph->usable--;
        graph->in_use--;
    } else if (status) {
        weir__step_fail(replay->errand.step, replay->build_error);
    }
    weir__step_resume(replay->errand.step);
}

static bool bind_instance(weir__step *step) {
    weir__replay *replay = step->state;
    if (replay->bound) return true;
    want_bindings(replay);
    if ((replay->bound = weir__instance_patch(replay->instance))) return true;
    if (!(replay->build_error = WEIR__TAKE(&step->plan->arena, weir_error, 1))) {
        weir_error error = {0};
        weir__no_memory(&error);
        weir__step_fail(step, &error);
        return false;
    }
    *replay->build_error = (weir_error){0};
    replay->errand = (weir__errand){.step = step, .job = {.work = build, .done = after_build}};
    weir__step_hold(step, WEIR__AWAITING, NULL);
    if (graph_of(step)->dag.captures) /* the program's functions are called on the runtime's thread alone */
        weir__crew_do_here(&step->plan->runtime->builders, &replay->errand.job);
    else
        weir__crew_add(&step->plan->runtime->builders, &replay->errand.job);
    return false;
}

/* A build runs to its end. It touches none of the program's memory, so the callback need not wait for it. */
static bool abandon(weir__step *step) {
    (void)step;
    return false;
}

static void copy_slots(const weir__replay *replay, bool inward) {
    const weir__instance *instance = replay->instance;
    for (size_t i = 0; i < instance->graph->slot_count; i++) {
        const weir__access *place = &replay->places[i];
        if (!place->resource || place->resource->kind != WEIR__HOST) continue;
        const weir__range_set *set =
            inward ? &instance->graph->parts[i].reads : &instance->graph->parts[i].writes;
        for (size_t r = 0; r < set->count; r++) {
            void *staged = weir__pointer(instance->parts[i].staging->address + set->ranges[r].begin);
            void *plain = weir__pointer(weir__address(place, NULL) + set->ranges[r].begin);
            memcpy(inward ? staged : plain, inward ? plain : staged,
                   set->ranges[r].end - set->ranges[r].begin);
        }
    }
}

static void copy_in(weir__errand *errand) {
    weir__replay *replay = errand->step->state;
    copy_slots(replay, true);
    replay->copied_in = true;
}

static void copy_out(weir__errand *errand) {
    weir__replay *replay = errand->step->state;
    copy_slots(replay, false);
    replay->copied_out = true;
}

static bool prepare(weir__step *step) {
    const weir__replay *replay = step->state;
    return take_instance(step) && bind_instance(step) &&
           (replay->copied_in || weir__step_copy(step, copy_in, replay->bytes_in));
}

static atomic_uint *flag_of(const weir__step *step) {
    return weir__pointer(((const weir__replay *)step->state)->instance->flag->address);
}

static weir_status launch(weir__step *step, const weir__frame *frame, cu_stream stream, weir_error *error) {
    (void)frame;
    weir_graph *graph = graph_of(step);
    atomic_store_explicit(flag_of(step), 0, memory_order_relaxed);
    cu_result result =
        graph->context->driver->GraphLaunch(((weir__replay *)step->state)->instance->exec, stream);
    return weir__driver_status(graph->context, result, "the graph's launch", error);
}

static void after_launch(weir__step *step, weir__timeline *timeline) {
    weir_graph *graph = graph_of(step);
    if (graph->signals) weir__timeline_add_mark(timeline, flag_of(step), 1);
    weir__graph_count(graph, WEIR_GRAPH_REPLAYS, 1);
}

static bool finish(weir__step *step) {
    const weir__replay *replay = step->state;
    return replay->copied_out || weir__step_copy(step, copy_out, replay->bytes_out);
}

#define REPLAY_STEP                                                                                    \
    .name = "replay", .prepare = prepare, .enqueue = launch, .issued = after_launch, .finish = finish, \
    .abandon = abandon, .release = give_instance

const weir__step_kind weir__replay_step = {REPLAY_STEP};
const weir__step_kind weir__replay_to_host_step = {REPLAY_STEP, .copies_out = true};
