#include "graph/pipeline/model/emit/emit.h"

#include "graph/pipeline/model/emit/kernels.h"
#include "graph/pipeline/model/program/order.h"

#include <weir/control.h>

static void (*const emitters[])(weir__emitter *emitter, weir__value *value) = {
    [WEIR__VIEW] = weir__emit_map,
    [WEIR__MAP] = weir__emit_map,
    [WEIR__GATHER] = weir__emit_map,
    [WEIR__SCATTER] = weir__emit_scatter,
    [WEIR__CONCAT] = weir__emit_concat,
    [WEIR__REDUCE] = weir__emit_reduce,
    [WEIR__RUNNING_SUM] = weir__emit_running_sum,
    [WEIR__TOP_K] = weir__emit_top_k,
    [WEIR__POOL] = weir__emit_pool,
    [WEIR__BLOCKS] = weir__emit_blocks,
    [WEIR__PRODUCT] = weir__emit_product,
    [WEIR__CONV] = weir__emit_conv,
    [WEIR__NORM] = weir__emit_norm,
    [WEIR__SOFTMAX] = weir__emit_softmax,
    [WEIR__ATTENTION] = weir__emit_attention,
};

/* A kernel writes straight to the output, unless the value is an input, a constant or an earlier output. */
static void place_output(weir__emitter *emitter, weir__value *output, weir_buffer *buffer) {
    weir__value *value = weir__unshaped(output);
    emitter->program->origin = value->origin;
    if (!weir__check_stored(emitter->program, value->count)) return;
    if (value->is_constant || value->buffer)
        weir__emit(emitter, weir_op_copy(buffer, weir__buffer_of(emitter, value)));
    else
        value->buffer = buffer;
}

weir_device_op *weir__emit_program(weir__emitter *emitter, weir_buffer *const *outputs) {
    weir__program *program = emitter->program;
    weir__values live = weir__live_values(program);
    for (size_t i = 0; i < program->outputs.count; i++)
        place_output(emitter, program->outputs.items[i], outputs[i]);
    for (size_t i = live.count; i-- > 0;) {
        weir__value *value = live.items[i];
        program->origin = value->origin;
        if (value->buffer && !value->is_constant && value->primitive != WEIR__INPUT)
            emitters[value->primitive](emitter, value);
    }

    weir_device_op **ops = weir__program_take(program, emitter->op_count + 1, sizeof *ops);
    size_t count = 0;
    if (emitter->fault) ops[count++] = weir_op_fill(emitter->fault, weir_arg_u32(0));
    for (size_t i = emitter->op_count; i-- > 0;) ops[count++] = weir_ref(emitter->ops[i]);
    weir_device_op *all = weir_op_all(ops, count);
    if (!emitter->fault) return all;
    return WEIR_THEN(all, weir_op_fail_if(emitter->fault, emitter->fault_messages, emitter->fault_count));
}
