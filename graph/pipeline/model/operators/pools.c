/* Pooling. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/operators/window.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

static weir__value *pool(const weir__call *call, plain_pool_kind kind) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    weir__window window = weir__read_window(call, weir__integers_named(call, "kernel_shape"));
    weir__slide_window(call, &window);
    if (kind >= PLAIN_MEAN_POOL || weir_type_size(x->type) > 1) weir__require_real(program, x);

    weir__value *pixels = weir__to_channels_last(program, x);
    WEIR__VALUE(pooled, WEIR__POOL, kind == PLAIN_MAX_POOL_INDEX ? WEIR_I64 : x->type, pixels->shape);
    pooled.as.pool.kind = kind;
    for (uint32_t i = 0; i < 3; i++) {
        const weir__window_axis *axis = &window.axes[i];
        pooled.shape.sizes[i + 1] = axis->output;
        pooled.as.pool.axes[i] =
            (plain_pool_axis){(uint32_t)axis->input,    (uint32_t)axis->window, (uint32_t)axis->stride,
                              (uint32_t)axis->dilation, (uint32_t)axis->before, (uint32_t)axis->after};
    }
    return weir__to_channels_first(program, WEIR__ADD(program, &pooled, pixels), x->shape.rank);
}

/* From an index within an image to one within the whole input. */
static weir__value *indices_of_maxima(const weir__call *call) {
    weir__program *program = call->program;
    const weir__shape *shape = &call->inputs[0]->shape;
    weir__value *indices = pool(call, PLAIN_MAX_POOL_INDEX);
    int64_t pixels = weir__shape_span(shape, 2, shape->rank);
    if (weir__integer(call, "storage_order", 0)) {
        weir__shape reversed = {0};
        weir__permutation order = {0};
        for (uint32_t axis = shape->rank; axis-- > 2;) {
            order.axes[reversed.rank] = axis - 2;
            weir__shape_add(program, &reversed, shape->sizes[axis]);
        }
        weir__value *places = weir__permute(
            program, weir__reshape(program, weir__count_from(program, 0, pixels), reversed), order);
        indices = weir__gather(program, weir__reshape(program, places, WEIR__SHAPE(pixels)), 0, indices);
    }
    weir__shape planes = *shape;
    for (uint32_t axis = 2; axis < planes.rank; axis++) planes.sizes[axis] = 1;
    weir__value *starts =
        weir__reshape(program, weir__count_from(program, 0, weir__shape_count(&planes)), planes);
    return weir__binary(program, PLAIN_ADD, indices,
                        weir__with_number(program, PLAIN_MULTIPLY, starts, (double)pixels));
}

static weir__value *max_pool(const weir__call *call) {
    if (call->node->output_count > 1) weir__set_output(call, 1, indices_of_maxima(call));
    return pool(call, PLAIN_MAX_POOL);
}

static weir__value *average_pool(const weir__call *call) {
    return pool(call, weir__integer(call, "count_include_pad", 0) ? PLAIN_PADDED_MEAN_POOL : PLAIN_MEAN_POOL);
}

static weir__value *global_pool(const weir__call *call) {
    weir__value *x = call->inputs[0];
    plain_operation operation = call->node->definition->operation;
    weir__require_rank(call, x, 2, WEIR_MAX_RANK);
    return weir__reduce(call->program, x, weir__axes_from(x, 2),
                        (plain_reduction){.operation = operation, .is_mean = operation == PLAIN_ADD});
}

const weir__operator weir__pool_operators[] = {
    {"AveragePool", average_pool, 1, 1, .attributes = WEIR__WINDOW_ATTRIBUTES " ceil_mode count_include_pad"},
    {"GlobalAveragePool", global_pool, 1, 1, .operation = PLAIN_ADD},
    {"GlobalMaxPool", global_pool, 1, 1, .operation = PLAIN_MAX},
    {"MaxPool", max_pool, 1, 1, .attributes = WEIR__WINDOW_ATTRIBUTES " ceil_mode storage_order"},
    {0},
};
