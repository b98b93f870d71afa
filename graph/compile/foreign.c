#include "graph/compile/foreign.h"

const weir__step_kind weir__import_step = {.name = "imported graph", .freezable = true};

cu_address weir__copy_source(const cu_copy_3d *copy) {
    cu_address base = copy->srcMemoryType == CU__MEMORYTYPE_HOST ? (uintptr_t)copy->srcHost : copy->srcDevice;
    return base + (copy->srcZ * copy->srcHeight + copy->srcY) * copy->srcPitch + copy->srcXInBytes;
}

cu_address weir__copy_destination(const cu_copy_3d *copy) {
    cu_address base = copy->dstMemoryType == CU__MEMORYTYPE_HOST ? (uintptr_t)copy->dstHost : copy->dstDevice;
    return base + (copy->dstZ * copy->dstHeight + copy->dstY) * copy->dstPitch + copy->dstXInBytes;
}

static void describe_copy(const cu_copy_3d *copy, weir__command *command) {
    if (copy->Depth != 1) return;
    weir__command_copy(command, weir__copy_destination(copy), weir__copy_source(copy), copy->WidthInBytes);
    if (copy->Height == 1) return;
    command->copy.rows = copy->Height;
    command->copy.to_pitch = copy->dstPitch;
    command->copy.from_pitch = copy->srcPitch;
}

static void describe_fill(const cu_memset_params *fill, weir__command *command) {
    if (fill->height != 1) return;
    weir_arg value = weir_arg_u32(fill->value);
    if (fill->elementSize == sizeof(uint16_t)) value = weir_arg_u16((uint16_t)fill->value);
    if (fill->elementSize == sizeof(uint8_t)) value = weir_arg_u8((uint8_t)fill->value);
    weir__command_fill(command, fill->dst, fill->width * fill->elementSize, value);
}

void weir__foreign_command(const weir__foreign_node *node, weir__command *command) {
    command->kind = WEIR__NOTHING;
    if (!node->kernel_can_reach) return;
    if (node->params.type == CU__GRAPH_NODE_TYPE_MEMCPY)
        describe_copy(&node->params.memcpy.copyParams, command);
    else
        describe_fill(&node->params.memset, command);
}
