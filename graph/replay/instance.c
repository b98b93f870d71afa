/* An instance is one executable graph, with the memory that one replay needs. */
#include "graph/replay/graph.h"

#include "core/base/scalar.h"

#include <string.h>

/* Slots that could be bound to host memory get staging at the freeze, up to this much in each instance.
 * Larger ones are more often bound to device memory, and get theirs when they first need it. */
enum { STAGED_AHEAD = 4 << 20 };

static weir__pool *pool(const weir__instance *instance, weir_memory memory) {
    return &instance->graph->context->pools[memory];
}

static weir_status stage(weir__instance *instance, size_t slot, weir_error *error) {
    const weir__resource *resource = instance->graph->parts[slot].resource;
    weir__instance_part *own = &instance->parts[slot];
    own->staging = weir__pool_allocate(pool(instance, WEIR_MEMORY_PINNED), resource->bytes, error);
    if (!own->staging) return error->status;
    own->on_host = true;
    instance->wanted.addresses[resource->index] = own->staging->address;
    return WEIR_OK;
}

/* Guesses how each slot will be bound, so that the first replay has the least to patch. */
static weir_status guess_slots(weir__instance *instance, weir_error *error) {
    size_t room = STAGED_AHEAD;
    for (size_t i = 0; i < instance->graph->slot_count; i++) {
        const weir__resource *slot = instance->graph->parts[i].resource;
        const weir_buffer *fallback = slot->buffer ? slot->buffer->slot_default : NULL;
        if (!slot->device_only && slot->bytes && slot->bytes <= room) {
            if (stage(instance, i, error)) return error->status;
            room -= slot->bytes;
        }
        if (!fallback || fallback->root->context != instance->graph->context) continue;
        instance->wanted.addresses[slot->index] = weir__buffer_address(fallback);
        instance->parts[i].on_host = fallback->kind == WEIR__PINNED;
    }
    return WEIR_OK;
}

weir_status weir__instance_init(weir__instance *instance, weir_graph *graph, weir_error *error) {
    size_t resources = graph->plan.resource_count;
    instance->graph = graph;
    instance->nodes = weir__calloc(graph->dag.count, sizeof *instance->nodes);
    instance->parts = weir__calloc(graph->slot_count, sizeof *instance->parts);
    instance->current.addresses = weir__calloc(2 * resources, sizeof(cu_address));
    instance->current.scalars = weir__calloc(2 * resources, sizeof(weir_arg));
    if (!instance->nodes || !instance->parts || !instance->current.addresses || !instance->current.scalars)
        return weir__no_memory(error);
    instance->wanted =
        (weir__frame){instance->current.addresses + resources, instance->current.scalars + resources};
    for (const weir__resource *resource = graph->plan.resources; resource; resource = resource->next)
        instance->wanted.addresses[resource->index] = resource->address;
    instance->flag = weir__pool_allocate(pool(instance, WEIR_MEMORY_PINNED), sizeof(atomic_uint), error);
    return instance->flag ? guess_slots(instance, error) : error->status;
}

static void unbuild(weir__instance *instance) {
    const weir__driver *driver = instance->graph->context->driver;
    if (instance->exec) driver->GraphExecDestroy(instance->exec);
    if (instance->raw) driver->GraphDestroy(instance->raw);
    instance->exec = NULL;
    instance->raw = NULL;
}

void weir__instance_destroy(weir__instance *instance) {
    unbuild(instance);
    for (size_t i = 0; instance->parts && i < instance->graph->slot_count; i++)
        weir__pool_give(pool(instance, WEIR_MEMORY_PINNED), instance->parts[i].staging);
    weir__pool_give(pool(instance, WEIR_MEMORY_PINNED), instance->flag);
    weir__pool_give(pool(instance, WEIR_MEMORY_DEVICE), instance->arena);
    free(instance->nodes);
    free(instance->parts);
    free(instance->current.addresses);
    free(instance->current.scalars);
}

static bool lacks_address(const weir__instance *instance, size_t slot) {
    const weir__resource *resource = instance->graph->parts[slot].resource;
    return resource->bytes && !instance->wanted.addresses[resource->index];
}

bool weir__instance_can_build(const weir__instance *instance) {
    for (size_t i = 0; i < instance->graph->slot_count; i++)
        if (instance->graph->parts[i].in_memory_node && lacks_address(instance, i)) return false;
    return true;
}

weir_status weir__instance_allocate(weir__instance *instance, weir_error *error) {
    const weir_graph *graph = instance->graph;
    for (size_t i = 0; i < graph->slot_count; i++)
        if (instance->parts[i].on_host && lacks_address(instance, i) && stage(instance, i, error))
            return error->status;
    if (instance->arena || !graph->dag.arena_bytes) return WEIR_OK;
    if (!(instance->arena =
              weir__pool_allocate(pool(instance, WEIR_MEMORY_DEVICE), graph->dag.arena_bytes, error)))
        return error->status;
    for (const weir__resource *resource = graph->plan.resources; resource; resource = resource->next)
        if (resource->kind == WEIR__TEMP)
            instance->wanted.addresses[resource->index] =
                instance->arena->address + graph->dag.arena_offsets[resource->index];
    return WEIR_OK;
}

static weir_status instantiate(weir__instance *instance, weir_error *error) {
    weir_context *context = instance->graph->context;
    cu_graph raw;
    cu_exec exec;
    weir_status status =
        weir__driver_status(context, context->driver->GraphCreate(&raw, 0), "making a graph", error);
    if (status) return status;
    instance->raw = raw;
    if ((status = weir__add_nodes(instance, error))) return status;
    cu_result result = context->driver->GraphInstantiateWithFlags(&exec, raw, 0);
    if (!result) instance->exec = exec;
    return weir__driver_status(context, result, "instantiating the graph", error);
}

weir_status weir__instance_build(weir__instance *instance, weir_error *error) {
    weir_graph *graph = instance->graph;
    unbuild(instance);
    if (weir__instance_allocate(instance, error) || instantiate(instance, error)) return error->status;
    memcpy(instance->current.addresses, instance->wanted.addresses,
           graph->plan.resource_count * sizeof(cu_address));
    memcpy(instance->current.scalars, instance->wanted.scalars,
           graph->plan.resource_count * sizeof(weir_arg));
    for (size_t i = 0; i < graph->slot_count; i++)
        instance->parts[i].built_on_host = instance->parts[i].on_host;
    weir__graph_count(graph, instance->was_built ? WEIR_GRAPH_REBUILDS : WEIR_GRAPH_INSTANCES, 1);
    instance->was_built = true;
    instance->half_patched = false;
    return WEIR_OK;
}

static bool has_changed(const weir__instance *instance, size_t slot) {
    uint32_t index = instance->graph->parts[slot].resource->index;
    weir_arg was = instance->current.scalars[index], is = instance->wanted.scalars[index];
    return instance->current.addresses[index] != instance->wanted.addresses[index] || was.type != is.type ||
           (is.type && weir__scalar_bits(was) != weir__scalar_bits(is));
}

static bool launch_differs(const weir__instance *instance, uint32_t index) {
    const weir__dag *dag = &instance->graph->dag;
    weir__command was, is;
    weir__node_command(dag, &dag->nodes[index], &instance->current, 0, &was);
    weir__node_command(dag, &dag->nodes[index], &instance->wanted, 0, &is);
    return memcmp(was.launch.values, is.launch.values,
                  is.launch.function->signature.param_count * sizeof(uint64_t)) != 0;
}

static bool patch_once(weir__instance *instance, uint32_t index) {
    weir_graph *graph = instance->graph;
    if (graph->patched_in[index] == graph->round) return true;
    graph->patched_in[index] = graph->round;
    return weir__patch_node(instance, index) == CU__SUCCESS;
}

static bool patch_changes(weir__instance *instance) {
    weir_graph *graph = instance->graph;
    bool scalars_changed = false;
    graph->round++;
    for (size_t i = 0; i < graph->slot_count; i++) {
        const weir__part *part = &graph->parts[i];
        bool other_memory =
            part->in_memory_node && instance->parts[i].on_host != instance->parts[i].built_on_host;
        if (other_memory || lacks_address(instance, i)) return false;
        if (!has_changed(instance, i)) continue;
        scalars_changed |= weir__is_scalar(part);
        for (size_t u = 0; u < part->user_count; u++)
            if (!patch_once(instance, part->users[u].node)) return false;
    }
    for (size_t i = 0; scalars_changed && i < graph->scalar_node_count; i++)
        if (launch_differs(instance, graph->scalar_nodes[i]) && !patch_once(instance, graph->scalar_nodes[i]))
            return false;
    return true;
}

bool weir__instance_patch(weir__instance *instance) {
    if (!instance->exec || instance->half_patched || (instance->half_patched = !patch_changes(instance)))
        return false;
    for (size_t i = 0; i < instance->graph->slot_count; i++) {
        uint32_t index = instance->graph->parts[i].resource->index;
        instance->current.addresses[index] = instance->wanted.addresses[index];
        instance->current.scalars[index] = instance->wanted.scalars[index];
    }
    return true;
}
