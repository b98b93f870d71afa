/* Chooses a kernel and a launch for each `nn` step. */
#include "graph/pipeline/nn/ops.h"

#include "graph/pipeline/nn/shapes.h"
#include "weir_nn.h"

#include <weir/buffer.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

enum { WARP = 32, MAX_BLOCK = 1024 };

static uint64_t divide_up(uint64_t count, uint64_t by) {
    return count / by + (count % by != 0);
}

/* Too many blocks stay too many, so that the launch is refused. */
static weir_launch launch_of(uint64_t blocks, uint32_t threads) {
    return (weir_launch){.grid = {blocks < UINT32_MAX ? (uint32_t)blocks : UINT32_MAX}, .block = {threads}};
}

typedef struct {
    const char *kernel;
    uint32_t rows, columns; /* of y, for each block */
    bool tiled;
} linear_shape;

/* The most economical first. */
static const linear_shape linear_shapes[] = {
    {"linear_64x64", 64, 64, true}, {"linear_32x64", 32, 64, true}, {"linear_16x32", 16, 32, true},
    {"linear_16x16", 16, 16, true}, {"linear_8x8", 8, 8, false},    {"linear_4x8", 4, 8, false},
    {"linear_1x8", 1, 8, false},
};

static uint64_t blocks_for(const linear_shape *shape, uint32_t m, uint32_t n) {
    return divide_up(m, shape->rows) * divide_up(n, shape->columns);
}

/* The first shape that is over half full and gives work to most of a large GPU. The device has no say, so a
 * layer is summed in the same order on all of them. */
static const linear_shape *choose_shape(uint32_t m, uint32_t n) {
    const uint64_t enough_blocks = 67;
    const linear_shape *shape = linear_shapes;
    for (; shape->rows > 1; shape++) {
        bool fills = m > shape->rows / 2 && (n > shape->columns / 2 || !shape->tiled);
        if (fills && blocks_for(shape, m, n) >= enough_blocks) break;
    }
    return shape;
}

static bool cannot_change(weir_arg arg) {
    return arg.type == WEIR_NULL || (arg.as.buffer && weir_buffer_is_sealed(arg.as.buffer));
}

static bool is_same_buffer(weir_arg a, weir_arg b) {
    return a.type == WEIR_BUFFER && b.type == WEIR_BUFFER && a.as.buffer && a.as.buffer == b.as.buffer;
}

static weir_device_op *layer_op(weir_module *module, const weir_arg *args, bool rectify) {
    uint32_t m = args[0].as.u32, n = args[1].as.u32, k = args[2].as.u32;
    weir_arg x = args[3], w = args[4], bias = args[5], y = args[6];
    if (is_same_buffer(y, x) || is_same_buffer(y, w) || is_same_buffer(y, bias)) {
        weir_error error = {0};
        weir_fail(&error, WEIR_ERR_INVALID, "nn.linear cannot work in place: y must not be x, w or bias");
        return weir_op_error(&error);
    }

    weir_arg sealed = weir_arg_bool(cannot_change(w) && cannot_change(bias));
    const weir_arg all[] = {args[0], args[1], args[2], x, w, bias, y, weir_arg_bool(rectify), sealed};
    size_t without_sealed = LENGTH(all) - 1;
    if (k <= NN_SHORT_ROW) {
        weir_launch launch = launch_of(divide_up((uint64_t)m * n, NN_THREADS), NN_THREADS);
        return weir_op_launch_named(module, "linear_short", launch, all, without_sealed);
    }
    const linear_shape *shape = choose_shape(m, n);
    weir_launch launch = launch_of(blocks_for(shape, m, n), NN_THREADS);
    if (shape->tiled) launch.shared_bytes = NN_TILE_SHARED_BYTES;
    return weir_op_launch_named(module, shape->kernel, launch, all,
                                shape->tiled ? without_sealed : LENGTH(all));
}

static weir_device_op *linear(weir_module *module, const weir_arg *args) {
    return layer_op(module, args, false);
}

weir_device_op *weir__nn_linear_relu(weir_module *module, const weir_arg *args) {
    return layer_op(module, args, true);
}

static weir_launch by_quads(const weir_arg *args) {
    return launch_of(divide_up(args[0].as.u64, 4 * NN_THREADS), NN_THREADS);
}

static weir_launch by_rows(const weir_arg *args) {
    uint32_t m = args[0].as.u32, n = args[1].as.u32;
    if (n <= NN_SHORT_ROW) return launch_of(n ? divide_up(m, WARP) : 0, WARP);
    uint64_t threads = divide_up(n, 4 * WARP) * WARP;
    return launch_of(m, threads < MAX_BLOCK ? (uint32_t)threads : MAX_BLOCK);
}

static weir_device_op *relu(weir_module *module, const weir_arg *args) {
    return weir_op_launch_named(module, "relu", by_quads(args), args, 2);
}

static weir_device_op *gelu(weir_module *module, const weir_arg *args) {
    return weir_op_launch_named(module, "gelu", by_quads(args), args, 2);
}

static weir_device_op *sigmoid(weir_module *module, const weir_arg *args) {
    return weir_op_launch_named(module, "sigmoid", by_quads(args), args, 2);
}

static weir_device_op *hyperbolic_tangent(weir_module *module, const weir_arg *args) {
    return weir_op_launch_named(module, "tanh", by_quads(args), args, 2);
}

static weir_device_op *add(weir_module *module, const weir_arg *args) {
    return weir_op_launch_named(module, "add", by_quads(args), args, 4);
}

static weir_device_op *softmax(weir_module *module, const weir_arg *args) {
    return weir_op_launch_named(module, "softmax", by_rows(args), args, 3);
}

static weir_device_op *layer_norm(weir_module *module, const weir_arg *args) {
    return weir_op_launch_named(module, "layer_norm", by_rows(args), args, 6);
}

#define SCALAR(name_, type_) {.name = (name_), .type = (type_)}
#define FLOATS(name_, mode_) {.name = (name_), .type = WEIR_F32, .mode = WEIR_MODE_##mode_}

static const weir__nn_param linear_params[] = {
    SCALAR("m", WEIR_U32), SCALAR("n", WEIR_U32),
    SCALAR("k", WEIR_U32), FLOATS("x", IN),
    FLOATS("w", IN),       {.name = "bias", .type = WEIR_F32, .mode = WEIR_MODE_IN, .optional = true},
    FLOATS("y", OUT),
};
static const weir__nn_param activation_params[] = {SCALAR("n", WEIR_U64), FLOATS("x", INOUT)};
static const weir__nn_param add_params[] = {SCALAR("n", WEIR_U64), FLOATS("a", IN), FLOATS("b", IN),
                                            FLOATS("y", OUT)};
static const weir__nn_param softmax_params[] = {SCALAR("m", WEIR_U32), SCALAR("n", WEIR_U32),
                                                FLOATS("x", INOUT)};
static const weir__nn_param layer_norm_params[] = {
    SCALAR("m", WEIR_U32), SCALAR("n", WEIR_U32), SCALAR("eps", WEIR_F32),
    FLOATS("w", IN),       FLOATS("bias", IN),    FLOATS("x", INOUT),
};

const weir__nn_kernel weir__nn_kernels[] = {
    {"linear", linear_params, LENGTH(linear_params), linear},
    {"relu", activation_params, LENGTH(activation_params), relu},
    {"gelu", activation_params, LENGTH(activation_params), gelu},
    {"sigmoid", activation_params, LENGTH(activation_params), sigmoid},
    {"tanh", activation_params, LENGTH(activation_params), hyperbolic_tangent},
    {"add", add_params, LENGTH(add_params), add},
    {"softmax", softmax_params, LENGTH(softmax_params), softmax},
    {"layer_norm", layer_norm_params, LENGTH(layer_norm_params), layer_norm},
    {0},
};

weir_module *weir__nn_load(weir_context *context, weir_error *error) {
    return weir_module_load(context, &weir_nn_image, error);
}
