#include "graph/pipeline/model/program/order.h"

static weir__value *replaced(weir__value *value) {
    while (value && value->replacement) value = value->replacement;
    return value;
}

static size_t live_inputs(const weir__value *value) {
    return value->is_constant ? 0 : value->input_count;
}

/* A replacement can leave a view of a view. */
static void merge_views(weir__value *value) {
    while (value->primitive == WEIR__VIEW && value->inputs[0]->primitive == WEIR__VIEW) {
        weir__strided outer = weir__layout_of(value), inner = weir__layout_of(value->inputs[0]), composed;
        if (!weir__compose(&outer, &inner, &composed, NULL)) return;
        value->inputs[0] = replaced(value->inputs[0]->inputs[0]);
        value->as.view.offset = composed.offset;
        memcpy(value->as.view.strides, composed.strides, sizeof composed.strides);
    }
}

/* A value is pushed to have its inputs pushed, and is listed when it comes to the top again. */
weir__values weir__live_values(weir__program *program) {
    uint32_t opened = ++program->visit, listed = ++program->visit;
    weir__values stack = {0}, order = {0};
    for (size_t i = program->outputs.count; i-- > 0;) {
        program->outputs.items[i] = replaced(program->outputs.items[i]);
        weir__values_add(program, &stack, program->outputs.items[i]);
    }
    while (stack.count) {
        weir__value *value = stack.items[stack.count - 1];
        if (value->visit == opened || value->visit == listed) {
            if (value->visit == opened) weir__values_add(program, &order, value);
            value->visit = listed;
            stack.count--;
            continue;
        }
        value->visit = opened;
        value->uses = 0;
        for (size_t i = 0; i < live_inputs(value); i++) value->inputs[i] = replaced(value->inputs[i]);
        if (!value->is_constant) merge_views(value);
        for (size_t i = live_inputs(value); i-- > 0;)
            if (value->inputs[i]) weir__values_add(program, &stack, value->inputs[i]);
    }

    for (size_t i = 0; i < order.count; i++) {
        weir__value *value = order.items[i];
        for (size_t j = 0; j < live_inputs(value); j++)
            if (value->inputs[j]) value->inputs[j]->uses++;
    }
    for (size_t i = 0; i < program->outputs.count; i++) program->outputs.items[i]->uses++;
    return order;
}
