/* The ops that work row by row: the norms and softmax. */
#include "graph/pipeline/nn/rows.h"

#include "core/base/util.h"
#include "graph/pipeline/nn/builder.h"
#include "graph/pipeline/nn/kernels/simt_args.h"
#include "weir_nn_norm.h"
#include "weir_nn_softmax.h"

#include <weir/buffer.h>

#define DEFAULT_EPSILON 1e-5f

enum { WARP_SIZE = 32 };

/* The smallest team that holds a whole row, if there is one. */
static uint32_t team_size_for(uint32_t columns, uint32_t max_threads) {
    uint64_t slices = weir__divide_up(columns, NN_SLICE_LENGTH);
    if (slices > WARP_SIZE) return (uint32_t)WEIR__MIN(weir__round_up(slices, WARP_SIZE), max_threads);
    uint32_t team_size = 1;
    while (team_size < slices) team_size *= 2;
    return team_size;
}

typedef struct {
    nn_rows shape;
    weir_launch launch;
} row_plan;

static row_plan plan_rows(uint32_t rows, uint32_t columns, uint32_t max_threads) {
    if (!columns) return (row_plan){0};
    uint32_t team_size = team_size_for(columns, max_threads);
    uint32_t teams = team_size > WARP_SIZE ? 1 : NN_SHORT_ROW_THREADS / team_size;
    return (row_plan){
        .shape = {rows, columns, .last_chunk = (columns - 1) / (team_size * NN_SLICE_LENGTH)},
        .launch = {.grid = {(uint32_t)weir__divide_up(rows, teams)}, .block = {team_size, teams}}};
}

static bool is_sealed_or_absent(const weir_buffer *buffer) {
    return !buffer || weir_buffer_is_sealed(buffer);
}

static void add_norm_operands(weir__builder *builder, const weir_nn_norm_options *o, bool is_step) {
    weir__layout matrix = weir__packed(o->rows, o->columns), vector = weir__packed(1, o->columns);
    const weir__operand operands[] = {
        {"x", o->x, offsetof(nn_norm, x), matrix, .may_be_output = true},
        {"residual", o->residual, offsetof(nn_norm, residual), matrix, .is_optional = true,
         .may_be_output = true},
        {"weight", o->weight, offsetof(nn_norm, weight), vector, .is_optional = true,
         .may_be_output = is_step},
        {"bias", o->bias, offsetof(nn_norm, bias), vector, .is_optional = true, .may_be_output = is_step},
        {"y", o->y, offsetof(nn_norm, y), matrix, .is_output = true},
        {"sum", o->sum, offsetof(nn_norm, sum), matrix, .is_output = true, .is_optional = true},
    };
    for (size_t i = 0; i < WEIR__LENGTH(operands); i++) weir__builder_add(builder, operands[i]);
}

typedef struct {
    const char *op;
    bool subtracts_mean;
    bool is_step; /* In a pipeline file, an epsilon of 0 is 0, and a single row may be its own weight or bias.
                   */
} norm_kind;

/* The kernel in which a warp holds a row, or NULL if none suits. */
static const char *warp_kernel_for(weir_type type, const weir_nn_norm_options *o) {
    enum { VECTOR_LENGTH = 8 };
    static const char *const stems[] = {[2] = "norm_2", "norm_3", "norm_4"};
    uint64_t vectors = weir__divide_up(o->columns, (uint64_t)WARP_SIZE * VECTOR_LENGTH);
    bool suits = type != WEIR_F32 && o->columns % VECTOR_LENGTH == 0 && o->weight && !o->sum;
    return suits && vectors < WEIR__LENGTH(stems) ? stems[vectors] : NULL;
}

static weir_device_op *norm(weir_nn *nn, const weir_nn_norm_options *options, norm_kind kind) {
    weir__builder builder;
    weir_nn_norm_options o;
    if (!weir__builder_start(&builder, nn, kind.op, &o, sizeof o, options))
        return weir__builder_end(&builder);
    add_norm_operands(&builder, &o, kind.is_step);
    const char *warp_kernel = warp_kernel_for(builder.type, &o);
    row_plan plan = plan_rows(o.rows, o.columns, warp_kernel ? WARP_SIZE : NN_MAX_NORM_THREADS);
    nn_norm args = {.shape = plan.shape,
                    .epsilon = o.epsilon == 0 && !kind.is_step ? DEFAULT_EPSILON : o.epsilon,
                    .subtracts_mean = kind.subtracts_mean,
                    .weights_are_sealed = is_sealed_or_absent(o.weight) && is_sealed_or_absent(o.bias)};
    return weir__builder_launch(&builder, (weir__kernel_call){.image = &weir_nn_norm_image,
                                                              .stem = warp_kernel ? warp_kernel : "norm",
                                                              .launch = plan.launch,
                                                              .args = &args,
                                                              .args_bytes = sizeof args});
}

weir_device_op *weir_nn_layer_norm(weir_nn *nn, const weir_nn_norm_options *options) {
    return norm(nn, options, (norm_kind){.op = "weir_nn_layer_norm", .subtracts_mean = true});
}

weir_device_op *weir__layer_norm_step(weir_nn *nn, const weir_nn_norm_options *options) {
    return norm(nn, options, (norm_kind){.op = "layer_norm", .subtracts_mean = true, .is_step = true});
}

weir_device_op *weir_nn_rms_norm(weir_nn *nn, const weir_nn_norm_options *options) {
    return norm(nn, options, (norm_kind){.op = "weir_nn_rms_norm"});
}

weir_device_op *weir_nn_softmax(weir_nn *nn, const weir_nn_softmax_options *options) {
    weir__builder builder;
    weir_nn_softmax_options o;
    if (!weir__builder_start(&builder, nn, "weir_nn_softmax", &o, sizeof o, options))
        return weir__builder_end(&builder);
    weir__layout matrix = weir__packed(o.rows, o.columns);
    weir__builder_add(&builder,
                      (weir__operand){"x", o.x, offsetof(nn_softmax, x), matrix, .may_be_output = true});
    weir__builder_add(&builder,
                      (weir__operand){"y", o.y, offsetof(nn_softmax, y), matrix, .is_output = true});
    row_plan plan = plan_rows(o.rows, o.columns, NN_MAX_SOFTMAX_THREADS);
    nn_softmax args = {.shape = plan.shape};
    return weir__builder_launch(&builder, (weir__kernel_call){.image = &weir_nn_softmax_image,
                                                              .stem = "softmax",
                                                              .launch = plan.launch,
                                                              .args = &args,
                                                              .args_bytes = sizeof args});
}
