#include "graph/import/transfer.h"

#include "core/memory/foreign.h"

/* What a node reads, or what it writes: `depth` slices, each of the same rows. */
typedef struct {
    weir__region rows;
    size_t depth, slice_pitch;
    bool is_written;
} extent;

typedef struct {
    weir__foreign_node *node;
    weir_context *context;
    const weir__declared_memory *declared;
    const char *verb;
    weir_error *error;
} checker;

bool weir__declared_memory_add(weir__declared_memory *declared, weir_use use) {
    cu_address address = weir__buffer_address(use.buffer);
    weir__region region = weir__region_of((weir__range){address, address + use.buffer->bytes});
    if (!weir__byte_set_add(&declared->all, region)) return false;
    return !(weir__use_mode(use) & WEIR__WRITE) || weir__byte_set_add(&declared->writable, region);
}

void weir__declared_memory_free(weir__declared_memory *declared) {
    weir__byte_set_free(&declared->all);
    weir__byte_set_free(&declared->writable);
}

static bool is_in_a_pool(const weir__context_list *contexts, cu_address address) {
    for (size_t i = 0; i < contexts->count; i++)
        for (size_t pool = 0; pool < WEIR__POOLS; pool++)
            if (weir__pool_contains(&contexts->at[i]->pools[pool], address)) return true;
    return false;
}

static bool allow_undeclared(void *data, weir__region part) {
    const checker *check = data;
    if (!is_in_a_pool(check->declared->contexts, part.begin)) return true;
    weir_fail(check->error, WEIR_ERR_INVALID, "it %s weir's memory at %p, which is in no declared buffer",
              check->verb, weir__pointer(part.begin));
    return false;
}

static bool refuse_write(void *data, weir__region part) {
    const checker *check = data;
    weir_fail(check->error, WEIR_ERR_INVALID, "it writes %p, in a buffer that is declared only as read",
              weir__pointer(part.begin));
    return false;
}

static bool allow_write_if_undeclared(void *data, weir__region part) {
    const checker *check = data;
    return weir__byte_set_visit_present(&check->declared->all, part, refuse_write, data);
}

static bool agrees_with_declarations(checker *check, extent touched) {
    const weir__declared_memory *declared = check->declared;
    weir__region slice = touched.rows;
    for (size_t i = 0; i < touched.depth; i++, slice.begin += touched.slice_pitch) {
        if (!weir__byte_set_visit_absent(&declared->all, slice, allow_undeclared, check)) return false;
        if (touched.is_written &&
            !weir__byte_set_visit_absent(&declared->writable, slice, allow_write_if_undeclared, check))
            return false;
    }
    return true;
}

static bool is_foreign_device_memory(const weir__pointer_info *found, const weir_context *context) {
    if (found->managed || found->type != CU__MEMORYTYPE_DEVICE) return false;
    return found->ordinal != context->device || (found->owner && found->owner != context->raw);
}

static weir_status check_extent(checker *check, extent touched) {
    weir__foreign_node *node = check->node;
    check->verb = touched.is_written ? "writes" : "reads";
    if (!agrees_with_declarations(check, touched)) return check->error->status;
    cu_address address = touched.rows.begin;
    weir__pointer_info found;
    if (weir__query_pointer(check->context, address, &found, check->error)) return check->error->status;
    if (found.managed) node->touches_managed_memory = true;
    if (weir__byte_set_contains(&check->declared->all, touched.rows)) return WEIR_OK;

    if (!found.type)
        return WEIR__FAIL(
            check->error, WEIR_ERR_UNSUPPORTED,
            "it %s %p, which is plain host memory or has been freed; capture the graph with pinned "
            "memory, since a copy of plain memory can block the loop",
            check->verb, weir__pointer(address));
    bool is_foreign = is_foreign_device_memory(&found, check->context);
    if (is_foreign && node->params.type == CU__GRAPH_NODE_TYPE_MEMSET)
        return WEIR__INVALID(check->error, "it writes %p, which belongs to another context",
                             weir__pointer(address));
    if (is_foreign || found.on_device != address) node->kernel_can_reach = false;
    return WEIR_OK;
}

static weir__region rows_at(cu_address address, size_t width, size_t pitch, size_t height) {
    return (weir__region){address, width, WEIR__MAX(pitch, width), height};
}

static weir_status check_copy(checker *check, const cu_copy_3d *copy) {
    bool from_array = copy->srcMemoryType == CU__MEMORYTYPE_ARRAY;
    bool to_array = copy->dstMemoryType == CU__MEMORYTYPE_ARRAY;
    if (from_array || to_array) check->node->kernel_can_reach = false;
    extent from = {.rows = rows_at(weir__copy_source(copy), copy->WidthInBytes, copy->srcPitch, copy->Height),
                   .depth = copy->Depth,
                   .slice_pitch = copy->srcHeight * copy->srcPitch};
    extent to = {.rows =
                     rows_at(weir__copy_destination(copy), copy->WidthInBytes, copy->dstPitch, copy->Height),
                 .depth = copy->Depth,
                 .slice_pitch = copy->dstHeight * copy->dstPitch,
                 .is_written = true};
    if (!from_array && check_extent(check, from)) return check->error->status;
    return to_array ? WEIR_OK : check_extent(check, to);
}

weir_status weir__check_transfer(weir__foreign_node *node, weir_context *context,
                                 const weir__declared_memory *declared, weir_error *error) {
    checker check = {.node = node, .context = context, .declared = declared, .error = error};
    node->kernel_can_reach = true;
    if (node->params.type == CU__GRAPH_NODE_TYPE_MEMCPY)
        return check_copy(&check, &node->params.memcpy.copyParams);
    const cu_memset_params *fill = &node->params.memset;
    weir__region rows = rows_at(fill->dst, fill->width * fill->elementSize, fill->pitch, fill->height);
    return check_extent(&check, (extent){.rows = rows, .depth = 1, .is_written = true});
}
