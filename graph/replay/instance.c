#include "graph/replay/instance.h"

#include "core/base/scalar.h"
#include "core/context/driver_status.h"
#include "core/memory/guard.h"
#include "graph/replay/nodes.h"

#include <string.h>

static weir__pool *pool(const weir__instance *instance, weir_memory memory) {
    return &instance->graph->context->pools[memory];
}

static weir_status stage(weir__instance *instance, size_t slot, weir_error *error) {
    const weir__resource *resource = instance->graph->footprint.operands[slot].resource;
    weir__instance_slot *own = &instance->slots[slot];
    own->staging = weir__pool_allocate(pool(instance, WEIR_MEMORY_PINNED), resource->bytes, error);
    if (!own->staging) return error->status;
    own->on_host = true;
    instance->wanted.addresses[resource->index] = own->staging->address;
    return WEIR_OK;
}

/* Guesses how each slot will be bound, so that the first replay has the least to patch. */
static weir_status guess_slots(weir__instance *instance, weir_error *error) {
    size_t room = WEIR__MAX_STAGED_AHEAD;
    for (size_t i = 0; i < instance->graph->footprint.slot_count; i++) {
        const weir__resource *slot = instance->graph->footprint.operands[i].resource;
        const weir_buffer *default_value = slot->buffer ? slot->buffer->slot_default : NULL;
        if (!slot->device_only && slot->bytes && slot->bytes <= room) {
            if (stage(instance, i, error)) return error->status;
            room -= slot->bytes;
        }
        if (!default_value || default_value->root->context != instance->graph->context) continue;
        instance->wanted.addresses[slot->index] = weir__buffer_address(default_value);
        instance->slots[i].on_host = default_value->kind == WEIR__PINNED;
    }
    return WEIR_OK;
}

static weir_status allocate_flag_and_codes(weir__instance *instance, weir_error *error) {
    const weir_graph *graph = instance->graph;
    size_t bytes = sizeof(atomic_uint) + graph->check_count * WEIR__CODE_BYTES;
    instance->flag = weir__pool_allocate(pool(instance, WEIR_MEMORY_PINNED), bytes, error);
    if (!instance->flag) return error->status;
    cu_address codes = instance->flag->address + sizeof(atomic_uint);
    for (size_t i = 0; i < graph->check_count; i++)
        weir__stage_code(graph->checks[i], &instance->wanted, codes + i * WEIR__CODE_BYTES);
    return WEIR_OK;
}

weir_status weir__instance_init(weir__instance *instance, weir_graph *graph, weir_error *error) {
    size_t resources = graph->plan->resource_count;
    instance->graph = graph;
    weir__list_init(&instance->link);
    instance->nodes = weir__calloc(graph->dag.count, sizeof *instance->nodes);
    instance->slots = weir__calloc(graph->footprint.slot_count, sizeof *instance->slots);
    instance->current.addresses = weir__calloc(2 * resources, sizeof(cu_address));
    instance->current.scalars = weir__calloc(2 * resources, sizeof(weir_arg));
    if (!instance->nodes || !instance->slots || !instance->current.addresses || !instance->current.scalars)
        return weir__no_memory(error);
    instance->wanted = (weir__values){.addresses = instance->current.addresses + resources,
                                      .scalars = instance->current.scalars + resources};
    if (graph->plan->large_values) { /* instances are built and patched on several threads at once */
        instance->current.large_values = weir__calloc(2, WEIR__MAX_WORDS * sizeof(uint64_t));
        if (!instance->current.large_values) return weir__no_memory(error);
        instance->wanted.large_values = instance->current.large_values + WEIR__MAX_WORDS;
    }
    for (const weir__resource *resource = graph->plan->resources; resource; resource = resource->next)
        instance->wanted.addresses[resource->index] = resource->address;
    if (allocate_flag_and_codes(instance, error)) return error->status;
    return guess_slots(instance, error);
}

static void destroy_raw_graph(weir__instance *instance) {
    if (instance->raw) instance->graph->context->driver->GraphDestroy(instance->raw);
    instance->raw = NULL;
}

void weir__instance_clear(weir__instance *instance) {
    WEIR__ASSERT(!instance->exec);
    destroy_raw_graph(instance);
    for (size_t i = 0; instance->slots && i < instance->graph->footprint.slot_count; i++) {
        weir__pool_give(pool(instance, WEIR_MEMORY_PINNED), instance->slots[i].staging);
        instance->slots[i].staging = NULL;
    }
    weir__pool_give(pool(instance, WEIR_MEMORY_DEVICE), instance->arena);
    instance->arena = NULL;
}

void weir__instance_destroy(weir__instance *instance) {
    weir__discarded_executables *discarded = instance->graph->discarded;
    if (instance->exec) discarded->execs[discarded->count++] = instance->exec;
    instance->exec = NULL;
    weir__instance_clear(instance);
    weir__pool_give(pool(instance, WEIR_MEMORY_PINNED), instance->flag);
    free(instance->nodes);
    free(instance->slots);
    free(instance->current.addresses);
    free(instance->current.scalars);
    free(instance->current.large_values);
}

static bool lacks_address(const weir__instance *instance, size_t slot) {
    const weir__resource *resource = instance->graph->footprint.operands[slot].resource;
    return resource->bytes && !instance->wanted.addresses[resource->index];
}

bool weir__instance_can_build(const weir__instance *instance) {
    for (size_t i = 0; i < instance->graph->footprint.slot_count; i++)
        if (instance->graph->footprint.operands[i].in_memory_node && lacks_address(instance, i)) return false;
    return true;
}

static cu_address place(const weir__instance *instance, const weir__resource *temp) {
    const weir_graph *graph = instance->graph;
    size_t offset = graph->dag.arena_offsets[temp->index];
    if (graph->shared_arena) return weir__buffer_address(graph->shared_arena) + offset;
    return weir__place(pool(instance, WEIR_MEMORY_DEVICE), instance->arena, offset, temp->bytes);
}

weir_status weir__instance_allocate(weir__instance *instance, weir_error *error) {
    const weir_graph *graph = instance->graph;
    if (instance->exec) weir__executable_destroy(&graph->dag, instance->exec);
    instance->exec = NULL;
    destroy_raw_graph(instance);
    for (size_t i = 0; i < graph->footprint.slot_count; i++)
        if (instance->slots[i].on_host && lacks_address(instance, i) && stage(instance, i, error))
            return error->status;
    if (instance->arena || !graph->dag.arena_bytes) return WEIR_OK;
    if (!graph->shared_arena) {
        instance->arena =
            weir__pool_allocate(pool(instance, WEIR_MEMORY_DEVICE), graph->dag.arena_bytes, error);
        if (!instance->arena) return error->status;
    }
    for (const weir__resource *resource = graph->plan->resources; resource; resource = resource->next)
        if (resource->kind == WEIR__TEMP)
            instance->wanted.addresses[resource->index] = place(instance, resource);
    return WEIR_OK;
}

weir_status weir__instance_add_nodes(weir__instance *instance, weir_error *error) {
    weir_context *context = instance->graph->context;
    cu_graph raw;
    if (weir__driver_status(context, context->driver->GraphCreate(&raw, 0), "making a graph", error))
        return error->status;
    instance->raw = raw;
    return weir__add_nodes(instance, error);
}

weir_status weir__instance_instantiate(weir__instance *instance, weir_error *error) {
    weir_graph *graph = instance->graph;
    cu_exec exec;
    cu_result result = weir__executable_new(&graph->dag, instance->raw, &exec);
    if (result) return weir__driver_status(graph->context, result, "instantiating the graph", error);
    instance->exec = exec;
    memcpy(instance->current.addresses, instance->wanted.addresses,
           graph->plan->resource_count * sizeof(cu_address));
    memcpy(instance->current.scalars, instance->wanted.scalars,
           graph->plan->resource_count * sizeof(weir_arg));
    for (size_t i = 0; i < graph->footprint.slot_count; i++)
        instance->slots[i].built_on_host = instance->slots[i].on_host;
    weir__graph_count(graph, instance->was_built ? WEIR_GRAPH_REBUILDS : WEIR_GRAPH_INSTANCES, 1);
    instance->was_built = true;
    instance->half_patched = false;
    return WEIR_OK;
}

weir_status weir__instance_build(weir__instance *instance, weir_error *error) {
    if (weir__instance_allocate(instance, error) || weir__instance_add_nodes(instance, error))
        return error->status;
    return weir__instance_instantiate(instance, error);
}

static bool has_changed(const weir__instance *instance, size_t slot) {
    uint32_t index = instance->graph->footprint.operands[slot].resource->index;
    weir_arg was = instance->current.scalars[index], is = instance->wanted.scalars[index];
    return instance->current.addresses[index] != instance->wanted.addresses[index] || was.type != is.type ||
           (is.type && weir__scalar_bits(was) != weir__scalar_bits(is));
}

static bool launch_differs(const weir__instance *instance, uint32_t index) {
    const weir__dag *dag = &instance->graph->dag;
    weir__command was, is;
    weir__node_command(dag, &dag->nodes[index], &instance->current, 0, &was);
    weir__node_command(dag, &dag->nodes[index], &instance->wanted, 0, &is);
    if (was.launch.function != is.launch.function) return true; /* one has an empty grid */
    return memcmp(was.launch.values, is.launch.values,
                  is.launch.function->signature.param_count * sizeof(uint64_t)) != 0;
}

static bool patch_once(weir__instance *instance, uint32_t index) {
    weir_graph *graph = instance->graph;
    if (graph->patched_in_round[index] == graph->patch_round) return true;
    graph->patched_in_round[index] = graph->patch_round;
    return weir__patch_node(instance, index) == CU__SUCCESS;
}

static bool patch_changes(weir__instance *instance) {
    weir_graph *graph = instance->graph;
    bool scalars_changed = false;
    graph->patch_round++;
    for (size_t i = 0; i < graph->footprint.slot_count; i++) {
        const weir__operand *operand = &graph->footprint.operands[i];
        bool other_memory =
            operand->in_memory_node && instance->slots[i].on_host != instance->slots[i].built_on_host;
        if (other_memory || lacks_address(instance, i)) return false;
        if (!has_changed(instance, i)) continue;
        if (weir__is_scalar(operand)) scalars_changed = true;
        for (size_t u = 0; u < operand->user_count; u++)
            if (!patch_once(instance, operand->users[u].node)) return false;
    }
    for (size_t i = 0; scalars_changed && i < graph->footprint.scalar_node_count; i++)
        if (launch_differs(instance, graph->footprint.scalar_nodes[i]) &&
            !patch_once(instance, graph->footprint.scalar_nodes[i]))
            return false;
    return true;
}

bool weir__instance_patch(weir__instance *instance) {
    if (!instance->exec || instance->half_patched) return false;
    if (!patch_changes(instance)) {
        instance->half_patched = true;
        return false;
    }
    for (size_t i = 0; i < instance->graph->footprint.slot_count; i++) {
        uint32_t index = instance->graph->footprint.operands[i].resource->index;
        instance->current.addresses[index] = instance->wanted.addresses[index];
        instance->current.scalars[index] = instance->wanted.scalars[index];
    }
    return true;
}
