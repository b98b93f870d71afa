/* Chooses a kernel and a launch for each `nn` step. */
#include "graph/pipeline/nn/ops.h"

#include "core/base/util.h"
#include "graph/pipeline/nn/shapes.h"
#include "weir_nn.h"

#include <weir/buffer.h>

enum { WARP_SIZE = 32, MAX_BLOCK_THREADS = 1024 };

static uint64_t divide_up(uint64_t count, uint64_t by) {
    return count / by + (count % by != 0);
}

/* The number of blocks saturates. If it wrapped, too large a launch would run in part and not be refused. */
static weir_launch launch_of(uint64_t blocks, uint32_t threads) {
    return (weir_launch){.grid = {(uint32_t)WEIR__MIN(blocks, UINT32_MAX)}, .block = {threads}};
}

typedef struct {
    const char *kernel;
    uint32_t rows, columns; /* of y, for each block */
    bool tiled;
} linear_shape;

/* The largest tile comes first, since it reads the least memory per output element. */
static const linear_shape linear_shapes[] = {
    {"linear_64x64", 64, 64, true}, {"linear_32x64", 32, 64, true}, {"linear_16x32", 16, 32, true},
    {"linear_16x16", 16, 16, true}, {"linear_8x8", 8, 8, false},    {"linear_4x8", 4, 8, false},
    {"linear_1x8", 1, 8, false},
};

static uint64_t blocks_for(const linear_shape *shape, uint32_t m, uint32_t n) {
    return divide_up(m, shape->rows) * divide_up(n, shape->columns);
}

/* The first shape that is over half full and gives work to most of a large GPU. The choice ignores the
 * device, so a layer is summed in the same order on every device. */
static const linear_shape *choose_shape(uint32_t m, uint32_t n) {
    const uint64_t enough_blocks = 67;
    const linear_shape *shape = linear_shapes;
    for (; shape->rows > 1; shape++) {
        bool fills = m > shape->rows / 2 && (n > shape->columns / 2 || !shape->tiled);
        if (fills && blocks_for(shape, m, n) >= enough_blocks) break;
    }
    return shape;
}

static bool is_constant(weir_arg arg) {
    return arg.type == WEIR_NULL || (arg.as.buffer && weir_buffer_is_sealed(arg.as.buffer));
}

static bool is_same_buffer(weir_arg a, weir_arg b) {
    return a.type == WEIR_BUFFER && b.type == WEIR_BUFFER && a.as.buffer && a.as.buffer == b.as.buffer;
}

static weir_device_op *linear_launch(weir_module *module, const weir_arg *args, bool with_relu) {
    uint32_t m = args[WEIR__NN_M].as.u32, n = args[WEIR__NN_N].as.u32, k = args[WEIR__LINEAR_K].as.u32;
    weir_arg x = args[WEIR__LINEAR_X], w = args[WEIR__LINEAR_W];
    weir_arg bias = args[WEIR__LINEAR_BIAS], y = args[WEIR__LINEAR_Y];
    if (is_same_buffer(y, x) || is_same_buffer(y, w) || is_same_buffer(y, bias)) {
        weir_error error = {0};
        weir_fail(&error, WEIR_ERR_INVALID, "nn.linear cannot work in place: y must not be x, w or bias");
        return weir_op_error(&error);
    }

    weir_arg sealed = weir_arg_bool(is_constant(w) && is_constant(bias));
    const weir_arg all[] = {args[WEIR__NN_M],
                            args[WEIR__NN_N],
                            args[WEIR__LINEAR_K],
                            x,
                            w,
                            bias,
                            y,
                            weir_arg_bool(with_relu),
                            sealed};
    size_t without_sealed = WEIR__LENGTH(all) - 1;
    if (k <= NN_SHORT_ROW) {
        weir_launch launch = launch_of(divide_up((uint64_t)m * n, NN_THREADS), NN_THREADS);
        return weir_op_launch_named(module, "linear_short", launch, all, without_sealed);
    }
    const linear_shape *shape = choose_shape(m, n);
    weir_launch launch = launch_of(blocks_for(shape, m, n), NN_THREADS);
    if (shape->tiled) launch.shared_bytes = NN_TILE_SHARED_BYTES;
    return weir_op_launch_named(module, shape->kernel, launch, all,
                                shape->tiled ? without_sealed : WEIR__LENGTH(all));
}

static weir_device_op *linear_op(const weir__nn_kernel *kernel, weir_module *module, const weir_arg *args) {
    (void)kernel;
    return linear_launch(module, args, false);
}

weir_device_op *weir__nn_linear_relu(weir_module *module, const weir_arg *args) {
    return linear_launch(module, args, true);
}

/* A thread takes four elements. */
static weir_device_op *elementwise_op(const weir__nn_kernel *kernel, weir_module *module,
                                      const weir_arg *args) {
    weir_launch launch = launch_of(divide_up(args[WEIR__NN_COUNT].as.u64, 4 * NN_THREADS), NN_THREADS);
    return weir_op_launch_named(module, kernel->name, launch, args, kernel->param_count);
}

/* A thread takes a short row, and a block a longer one. */
static weir_launch rowwise_launch(uint32_t m, uint32_t n) {
    if (n <= NN_SHORT_ROW) return launch_of(n ? divide_up(m, WARP_SIZE) : 0, WARP_SIZE);
    uint64_t threads = divide_up(n, 4 * WARP_SIZE) * WARP_SIZE;
    return launch_of(m, (uint32_t)WEIR__MIN(threads, MAX_BLOCK_THREADS));
}

static weir_device_op *rowwise_op(const weir__nn_kernel *kernel, weir_module *module, const weir_arg *args) {
    weir_launch launch = rowwise_launch(args[WEIR__NN_M].as.u32, args[WEIR__NN_N].as.u32);
    return weir_op_launch_named(module, kernel->name, launch, args, kernel->param_count);
}

#define SCALAR(name_, type_) {.name = (name_), .type = (type_)}
#define FLOATS(name_, mode_) {.name = (name_), .type = WEIR_F32, .mode = WEIR_MODE_##mode_}

static const weir__step_param linear_params[] = {
    SCALAR("m", WEIR_U32), SCALAR("n", WEIR_U32),
    SCALAR("k", WEIR_U32), FLOATS("x", IN),
    FLOATS("w", IN),       {.name = "bias", .type = WEIR_F32, .mode = WEIR_MODE_IN, .optional = true},
    FLOATS("y", OUT),
};
static const weir__step_param activation_params[] = {SCALAR("n", WEIR_U64), FLOATS("x", INOUT)};
static const weir__step_param add_params[] = {SCALAR("n", WEIR_U64), FLOATS("a", IN), FLOATS("b", IN),
                                              FLOATS("y", OUT)};
static const weir__step_param softmax_params[] = {SCALAR("m", WEIR_U32), SCALAR("n", WEIR_U32),
                                                  FLOATS("x", INOUT)};
static const weir__step_param layer_norm_params[] = {
    SCALAR("m", WEIR_U32), SCALAR("n", WEIR_U32), SCALAR("eps", WEIR_F32),
    FLOATS("w", IN),       FLOATS("bias", IN),    FLOATS("x", INOUT),
};

const weir__nn_kernel weir__nn_kernels[] = {
    [WEIR__NN_LINEAR] = {"linear", linear_params, WEIR__LENGTH(linear_params), linear_op},
    [WEIR__NN_RELU] = {"relu", activation_params, WEIR__LENGTH(activation_params), elementwise_op},
    [WEIR__NN_GELU] = {"gelu", activation_params, WEIR__LENGTH(activation_params), elementwise_op},
    [WEIR__NN_SIGMOID] = {"sigmoid", activation_params, WEIR__LENGTH(activation_params), elementwise_op},
    [WEIR__NN_TANH] = {"tanh", activation_params, WEIR__LENGTH(activation_params), elementwise_op},
    [WEIR__NN_ADD] = {"add", add_params, WEIR__LENGTH(add_params), elementwise_op},
    [WEIR__NN_SOFTMAX] = {"softmax", softmax_params, WEIR__LENGTH(softmax_params), rowwise_op},
    [WEIR__NN_LAYER_NORM] = {"layer_norm", layer_norm_params, WEIR__LENGTH(layer_norm_params), rowwise_op},
    {0},
};

weir_module *weir__nn_load(weir_context *context, weir_error *error) {
    return weir_module_load(context, &weir_nn_image, error);
}
