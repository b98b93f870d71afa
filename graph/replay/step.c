#include "graph/replay/step.h"

#include "core/context/driver_status.h"
#include "graph/replay/effects.h"
#include "graph/replay/instance.h"
#include "graph/replay/staging.h"

static bool has_buffers_of(const weir__instance *instance, const weir__replay *replay) {
    for (size_t i = 0; i < instance->graph->footprint.slot_count; i++) {
        const weir__access *location = &replay->locations[i];
        uint32_t index = instance->graph->footprint.operands[i].resource->index;
        if (location->resource && location->resource->kind != WEIR__HOST &&
            instance->current.addresses[index] != weir__address(location, NULL))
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
    return last_built; /* the least recently used */
}

static bool take_instance(weir__step *step) {
    weir_graph *graph = weir__graph_of(step);
    weir__replay *replay = step->state;
    if (replay->instance) return true;
    /* Replays that would only wait on the device leave some instances for those that can run. */
    if (graph->in_use >= WEIR__MAX(graph->usable / 2, 2) && weir__step_wait_for_device(step)) return false;
    replay->instance = choose_idle(graph, replay);
    if (!replay->instance) {
        WEIR__ASSERT(graph->in_use == graph->usable && graph->in_use > 0);
        weir__step_wait_in(step, &graph->waiters);
        return false;
    }
    weir__list_remove(&replay->instance->link);
    graph->in_use++;
    return true;
}

static void release_instance(weir__step *step) {
    weir_graph *graph = weir__graph_of(step);
    weir__instance *instance = ((weir__replay *)step->state)->instance;
    if (!instance) return;
    WEIR__ASSERT(graph->in_use > 0 && graph->in_use <= graph->usable);
    if (graph->in_use > 1) weir__expect_inputs(instance); /* under load, the next replay is not far off */
    weir__step *waiter = weir__step_queue_first(&graph->waiters);
    if (waiter) {
        ((weir__replay *)waiter->state)->instance = instance;
        weir__step_resume(waiter);
        return;
    }
    if (instance->exec)
        weir__list_prepend(&graph->idle, &instance->link);
    else
        weir__list_append(&graph->idle, &instance->link);
    graph->in_use--;
}

/* Plain host memory is reached through staging. That is 0 until the instance has some for the slot. */
static cu_address device_address(const weir__access *location, const weir__instance_slot *slot) {
    if (location->resource->kind != WEIR__HOST) return weir__address(location, NULL);
    return slot->staging ? slot->staging->address : 0;
}

static void set_wanted_values(const weir__replay *replay) {
    weir__instance *instance = replay->instance;
    const weir__footprint *footprint = &instance->graph->footprint;
    for (size_t i = 0; i < footprint->slot_count; i++) {
        const weir__access *location = &replay->locations[i];
        uint32_t index = footprint->operands[i].resource->index;
        instance->wanted.scalars[index] = replay->scalars[i];
        if (!location->resource) continue;
        weir__buffer_kind kind = location->resource->kind;
        instance->slots[i].on_host = kind == WEIR__HOST || kind == WEIR__PINNED;
        instance->wanted.addresses[index] = device_address(location, &instance->slots[i]);
    }
}

/* A capture calls the program, which a replay may do only on the runtime's thread. So such a graph comes here
 * twice: before its nodes are added, and after. */
static void build(weir__step *step) {
    const weir__replay *replay = step->state;
    const weir_graph *graph = weir__graph_of(step);
    WEIR__USE_CONTEXT(graph->context);
    if (!graph->dag.captures)
        weir__instance_build(replay->instance, replay->build_error);
    else if (replay->must_add_nodes)
        weir__instance_allocate(replay->instance, replay->build_error);
    else
        weir__instance_instantiate(replay->instance, replay->build_error);
}

static void after_failed_build(weir__step *step) {
    weir__replay *replay = step->state;
    weir_graph *graph = weir__graph_of(step);
    bool is_extra = !replay->instance->was_built && atomic_load(&graph->counters[WEIR_GRAPH_INSTANCES]);
    WEIR__USE_CONTEXT(graph->context);
    weir__instance_clear(replay->instance);
    replay->must_add_nodes = false;
    if (replay->build_error->status != WEIR_ERR_NO_MEMORY || !is_extra) {
        weir__step_fail(step, replay->build_error);
        return;
    }
    /* The graph goes on with the instances that it has, and this replay takes one of those. */
    replay->instance = NULL;
    graph->usable--;
    graph->in_use--;
}

static void after_build(weir__step *step) {
    weir__replay *replay = step->state;
    if (replay->build_error->status)
        after_failed_build(step);
    else
        replay->has_values = !replay->must_add_nodes;
}

static void add_nodes(weir__step *step) {
    weir__replay *replay = step->state;
    replay->must_add_nodes = false;
    if (weir__instance_add_nodes(replay->instance, replay->build_error))
        after_failed_build(step);
    else
        weir__step_build(step, build, after_build);
}

static bool update_instance(weir__step *step) {
    weir__replay *replay = step->state;
    if (replay->has_values) return true;
    if (replay->must_add_nodes) {
        add_nodes(step);
        return false;
    }
    set_wanted_values(replay);
    replay->has_values = weir__instance_patch(replay->instance);
    if (replay->has_values) return true;
    replay->build_error = WEIR__TAKE(&step->plan->arena, weir_error, 1);
    if (!replay->build_error) {
        weir__step_fail_no_memory(step);
        return false;
    }
    *replay->build_error = (weir_error){0};
    replay->must_add_nodes = weir__graph_of(step)->dag.captures;
    weir__step_build(step, build, after_build);
    return false;
}

/* A build cannot be called off. */
static bool abandon(weir__step *step) {
    (void)step;
    return false;
}

static void copy_in(weir__step *step) {
    weir__replay *replay = step->state;
    weir__copy_staged_slots(replay, WEIR__READ, weir__step_copy_threads(step, replay->cost_in));
    replay->copied_in = true;
}

static void copy_out(weir__step *step) {
    weir__replay *replay = step->state;
    weir__copy_staged_slots(replay, WEIR__WRITE, weir__step_copy_threads(step, replay->cost_out));
    replay->copied_out = true;
}

static void begin(weir__step *step) {
    size_t bytes = ((const weir__replay *)step->state)->slot_temp_bytes;
    if (bytes) atomic_fetch_add(&weir__graph_of(step)->context->slot_temp_bytes, bytes);
}

static bool prepare(weir__step *step) {
    const weir__replay *replay = step->state;
    if (!take_instance(step) || !update_instance(step)) return false;
    if (replay->copied_in) return true;
    return weir__step_copy(step, copy_in, replay->cost_in);
}

static atomic_uint *flag_of(const weir__step *step) {
    return weir__pointer(((const weir__replay *)step->state)->instance->flag->address);
}

static weir_status launch(weir__step *step, const weir__values *values, cu_stream stream, weir_error *error) {
    (void)values;
    weir_graph *graph = weir__graph_of(step);
    atomic_store_explicit(flag_of(step), 0, memory_order_relaxed);
    cu_result result =
        graph->context->driver->GraphLaunch(((weir__replay *)step->state)->instance->exec, stream);
    return weir__driver_status(graph->context, result, "the graph's launch", error);
}

static void after_launch(weir__step *step, weir__timeline *timeline) {
    weir_graph *graph = weir__graph_of(step);
    if (graph->signals) weir__timeline_add_mark(timeline, flag_of(step), 1);
    weir__count_up(&graph->counters[WEIR_GRAPH_REPLAYS], 1);
}

static bool finish(weir__step *step) {
    const weir__replay *replay = step->state;
    const weir_graph *graph = weir__graph_of(step);
    if (!replay->copied_out && !weir__step_copy(step, copy_out, replay->cost_out)) return false;
    for (size_t i = 0; i < graph->check_count; i++)
        weir__read_code(step, graph->checks[i], &replay->instance->current);
    return true;
}

static void release(weir__step *step) {
    size_t bytes = ((const weir__replay *)step->state)->slot_temp_bytes;
    if (bytes) atomic_fetch_sub(&weir__graph_of(step)->context->slot_temp_bytes, bytes);
    release_instance(step);
}

#define REPLAY_STEP                                                                                  \
    .name = "replay", .begin = begin, .prepare = prepare, .enqueue = launch, .issued = after_launch, \
    .finish = finish, .abandon = abandon, .release = release, .visit_effects = weir__visit_replay_effects

const weir__step_kind weir__replay_step = {REPLAY_STEP};
const weir__step_kind weir__replay_to_host_step = {REPLAY_STEP, .writes_host_late = true};
