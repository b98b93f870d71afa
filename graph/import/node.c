#include "graph/import/node.h"

#include "core/base/text.h"
#include "core/context/driver_status.h"

enum { MAX_NAME_BYTES = 96 }; /* a C++ kernel's can run to kilobytes */

#define ORDERS_OUTSIDE "it orders work outside the graph, where weir cannot see it"
#define MANAGES_MEMORY "CUDA cannot copy such a node; allocate before the capture"

static const struct {
    unsigned type;
    const char *name, *reason;
} refusals[] = {
    {CU__GRAPH_NODE_TYPE_HOST, "host function",
     "it would call the program on a thread of the driver's; split the graph there, and use weir_op_host"},
    {CU__GRAPH_NODE_TYPE_WAIT_EVENT, "event wait",
     ORDERS_OUTSIDE "; use weir_op_wait_event before the replay"},
    {CU__GRAPH_NODE_TYPE_EVENT_RECORD, "event record",
     ORDERS_OUTSIDE "; use weir_op_record after the replay"},
    {CU__GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL, "semaphore signal", ORDERS_OUTSIDE},
    {CU__GRAPH_NODE_TYPE_EXT_SEMAS_WAIT, "semaphore wait", ORDERS_OUTSIDE},
    {CU__GRAPH_NODE_TYPE_BATCH_MEM_OP, "stream memory operation", ORDERS_OUTSIDE},
    {CU__GRAPH_NODE_TYPE_MEM_ALLOC, "memory allocation", MANAGES_MEMORY},
    {CU__GRAPH_NODE_TYPE_MEM_FREE, "memory free", MANAGES_MEMORY},
    {CU__GRAPH_NODE_TYPE_CONDITIONAL, "conditional",
     "CUDA cannot copy such a node; import its body, and put the replay in weir_op_if or weir_op_while"},
};

/* All that CUDA allows on a kernel node, in an order in which they can be set. */
static const unsigned attribute_ids[] = {
    CU__LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    CU__LAUNCH_ATTRIBUTE_COOPERATIVE,
    CU__LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
    CU__LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    CU__LAUNCH_ATTRIBUTE_PRIORITY,
    CU__LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    CU__LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    CU__LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
    CU__LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
    CU__LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU__LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING,
};

static weir_status refuse(unsigned type, weir__foreign_node *node, weir_error *error) {
    for (size_t i = 0; i < WEIR__LENGTH(refusals); i++) {
        if (refusals[i].type != type) continue;
        node->name = refusals[i].name;
        return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "%s", refusals[i].reason);
    }
    node->name = "unknown";
    return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED, "its type, %u, is newer than this weir", type);
}

static weir_status check_read(const weir__node_reader *reader, cu_result result, weir_error *error) {
    return weir__driver_status(reader->context, result, "reading the node", error);
}

static weir_status read_attributes(const weir__node_reader *reader, cu_node raw, weir__foreign_node *node,
                                   weir_error *error) {
    cu_launch_attribute *kept = WEIR__TAKE(reader->arena, cu_launch_attribute, WEIR__LENGTH(attribute_ids));
    if (!kept) return weir__no_memory(error);
    node->attributes = kept;
    for (size_t i = 0; i < WEIR__LENGTH(attribute_ids); i++) {
        cu_launch_attribute found = {.id = attribute_ids[i]};
        cu_result result = reader->context->driver->GraphKernelNodeGetAttribute(raw, found.id, &found.value);
        /* A driver or a device that lacks an attribute cannot have been given it. */
        if (result == CU__ERROR_INVALID_VALUE || result == CU__ERROR_NOT_SUPPORTED) continue;
        if (result) return check_read(reader, result, error);
        if (found.id == CU__LAUNCH_ATTRIBUTE_COOPERATIVE) node->cooperative = found.value.cooperative;
        if (found.id != CU__LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
            kept[node->attribute_count++] = found;
        else if (found.value.deviceUpdatableKernelNode.deviceUpdatable)
            return WEIR__FAIL(error, WEIR_ERR_UNSUPPORTED,
                              "it is device-updatable, and updates would not reach weir's copy of it");
    }
    return WEIR_OK;
}

static bool read_name(const weir__node_reader *reader, weir__foreign_node *node) {
    cu_function function = node->params.kernel.func;
    const char *name = NULL;
    if (!function || reader->context->driver->FuncGetName(&name, function) || !name) return true;
    char *copy = weir__arena_take(reader->arena, MAX_NAME_BYTES);
    if (!copy) return false;
    weir__copy_text(copy, MAX_NAME_BYTES, name);
    node->name = copy;
    return true;
}

static weir_status read_kernel(const weir__node_reader *reader, cu_node raw, weir__foreign_node *node,
                               weir_error *error) {
    cu_kernel_params *kernel = &node->params.kernel;
    node->name = "kernel";
    if (check_read(reader, reader->context->driver->GraphKernelNodeGetParams(raw, kernel), error))
        return error->status;
    if (!read_name(reader, node)) return weir__no_memory(error);
    if (kernel->ctx && kernel->ctx != reader->context->raw)
        return WEIR__INVALID(error, "the kernel belongs to another context than the import's, on %s",
                             reader->context->name);
    return read_attributes(reader, raw, node, error);
}

static weir_status read_copy(const weir__node_reader *reader, cu_node raw, weir__foreign_node *node,
                             weir_error *error) {
    cu_copy_params *copy = &node->params.memcpy;
    node->name = "copy";
    copy->copyCtx = reader->context->raw;
    if (check_read(reader, reader->context->driver->GraphMemcpyNodeGetParams(raw, &copy->copyParams), error))
        return error->status;
    return weir__check_transfer(node, reader->context, &reader->declared, error);
}

static weir_status read_memset(const weir__node_reader *reader, cu_node raw, weir__foreign_node *node,
                               weir_error *error) {
    cu_memset_params_v1 found;
    node->name = "memset";
    if (check_read(reader, reader->context->driver->GraphMemsetNodeGetParams(raw, &found), error))
        return error->status;
    node->params.memset = (cu_memset_params){.dst = found.dst,
                                             .pitch = found.pitch,
                                             .value = found.value,
                                             .elementSize = found.elementSize,
                                             .width = found.width,
                                             .height = found.height,
                                             .ctx = reader->context->raw};
    return weir__check_transfer(node, reader->context, &reader->declared, error);
}

weir_status weir__read_node(const weir__node_reader *reader, cu_node raw, unsigned type,
                            weir__foreign_node *node, weir_error *error) {
    node->params.type = type;
    switch (type) {
    case CU__GRAPH_NODE_TYPE_KERNEL: return read_kernel(reader, raw, node, error);
    case CU__GRAPH_NODE_TYPE_MEMCPY: return read_copy(reader, raw, node, error);
    case CU__GRAPH_NODE_TYPE_MEMSET: return read_memset(reader, raw, node, error);
    case CU__GRAPH_NODE_TYPE_EMPTY: node->name = "empty"; return WEIR_OK;
    default: return refuse(type, node, error);
    }
}
