/* Norms. Their weights and biases are separate values, which a pass joins to them. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <inttypes.h>

static float epsilon_of(const weir__call *call) {
    return weir__real(call, "epsilon", 1e-5f);
}

/* `bias` may be NULL. */
static weir__value *affine(weir__program *program, weir__value *x, weir__value *weight, weir__value *bias) {
    x = weir__binary(program, PLAIN_MULTIPLY, x,
                     weir__broadcast(program, weir__cast(program, weight, x->type), x->shape));
    if (!bias) return x;
    return weir__binary(program, PLAIN_ADD, x,
                        weir__broadcast(program, weir__cast(program, bias, x->type), x->shape));
}

static weir__value *inverse_deviation(const weir__call *call, weir__value *variance) {
    weir__program *program = call->program;
    weir__value *deviation =
        weir__unary(program, PLAIN_SQRT, weir__with_number(program, PLAIN_ADD, variance, epsilon_of(call)));
    return weir__binary(program, PLAIN_DIVIDE, weir__scalar(program, variance->type, 1), deviation);
}

static void set_statistics(const weir__call *call, uint32_t first) {
    weir__program *program = call->program;
    weir__value *x = weir__cast(program, call->inputs[0], WEIR_F32);
    weir__axes axes = weir__axes_from(x, first);
    weir__value *mean = weir__mean(program, x, axes),
                *centred = weir__binary(program, PLAIN_SUBTRACT, x, mean);
    weir__value *variance =
        weir__mean(program, weir__binary(program, PLAIN_MULTIPLY, centred, centred), axes);
    weir__set_output(call, 1, mean);
    weir__set_output(call, 2, inverse_deviation(call, variance));
}

static weir__value *layer_norm(const weir__call *call) {
    weir__value *x = call->inputs[0];
    uint32_t first = weir__axis(call, weir__integer(call, "axis", -1), x->shape.rank);
    if (call->node->output_count > 1) set_statistics(call, first);
    weir__value *normal = weir__normalise(call->program, x, first, epsilon_of(call), true);
    return affine(call->program, normal, call->inputs[1], weir__optional_input(call, 2));
}

static weir__value *rms_norm(const weir__call *call) {
    weir__value *x = call->inputs[0], *weight = call->inputs[1];
    uint32_t first = weir__axis(call, weir__integer(call, "axis", -1), x->shape.rank);
    weir__value *normal = weir__normalise(call->program, x, first, epsilon_of(call), false);
    return affine(call->program, weir__cast(call->program, normal, weight->type), weight, NULL);
}

/* An input with a number for each place along axis 1 of x. */
static weir__value *per_channel(const weir__call *call, size_t index, const weir__value *x) {
    weir__require_shape(call, "a vector", call->inputs[index], WEIR__SHAPE(x->shape.sizes[1]));
    return weir__along(call->program, call->inputs[index], 1, x->shape.rank);
}

static weir__value *batch_norm(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0], *given[5];
    weir__require_rank(call, x, 2, WEIR_MAX_RANK);
    for (size_t i = 1; i < 5; i++)
        given[i] = weir__cast(program, per_channel(call, i, x), weir__widened(x->type));
    weir__value *weight = weir__binary(program, PLAIN_MULTIPLY, given[1], inverse_deviation(call, given[4]));
    weir__value *shift = weir__binary(program, PLAIN_MULTIPLY, given[3], weight);
    x = weir__with_wide(program, PLAIN_MULTIPLY, x, weight);
    return weir__with_wide(program, PLAIN_ADD, x, weir__binary(program, PLAIN_SUBTRACT, given[2], shift));
}

static weir__value *instance_norm(const weir__call *call) {
    weir__value *x = call->inputs[0];
    weir__require_rank(call, x, 2, WEIR_MAX_RANK);
    weir__value *normal = weir__normalise(call->program, x, 2, epsilon_of(call), true);
    return affine(call->program, normal, per_channel(call, 1, x), per_channel(call, 2, x));
}

/* Before opset 21, the weights are for groups and not for channels. */
static weir__value *group_norm(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    weir__require_rank(call, x, 2, WEIR_MAX_RANK);
    int64_t groups = weir__required_integer(call, "num_groups"), channels = x->shape.sizes[1];
    if (groups < 1 || channels % groups)
        weir__refuse(program, "%" PRId64 " groups do not divide %" PRId64 " channels", groups, channels);
    weir__shape grouped =
        WEIR__SHAPE(x->shape.sizes[0], groups, weir__shape_span(&x->shape, 1, x->shape.rank) / groups);
    weir__value *y = weir__normalise(program, weir__reshape(program, x, grouped), 2, epsilon_of(call), true);
    if (call->opset >= 21) y = weir__reshape(program, y, x->shape);
    return weir__reshape(program, affine(program, y, per_channel(call, 1, y), per_channel(call, 2, y)),
                         x->shape);
}

const weir__operator weir__norm_operators[] = {
    {"BatchNormalization", batch_norm, 5, 5, .attributes = "epsilon momentum training_mode=0"},
    {"GroupNormalization", group_norm, 3, 3, .attributes = "epsilon num_groups stash_type"},
    {"InstanceNormalization", instance_norm, 3, 3, .attributes = "epsilon"},
    {"LayerNormalization", layer_norm, 2, 3, .attributes = "axis epsilon stash_type=1"},
    {"RMSNormalization", rms_norm, 2, 2, .attributes = "axis epsilon stash_type"},
    {0},
};
