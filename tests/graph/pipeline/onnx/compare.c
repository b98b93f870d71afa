#include "compare.h"

#include "graph/pipeline/model/network/network.h"
#include "graph/pipeline/model/network/plan.h"
#include "graph/pipeline/onnx/onnx.h"
#include "spellings.h"

#include <math.h>

enum { MAX_PORTS = 32 };

typedef struct {
    size_t count;
    weir_tensor shapes[MAX_PORTS];
    weir_buffer *buffers[MAX_PORTS];
} port_list;

static void free_ports(port_list *ports) {
    for (size_t i = 0; i < ports->count; i++) weir_unref(ports->buffers[i]);
}

/* A mask hides no sequence's first key. */
static weir_buffer *random_input(const weir_tensor *shape) {
    size_t tokens = shape->shape[1] ? shape->shape[1] : 1;
    void *data = malloc(shape->count * weir_type_size(shape->type));
    ck_assert_ptr_nonnull(data);
    for (size_t i = 0; i < shape->count; i++) {
        if (shape->type == WEIR_F32)
            ((float *)data)[i] = random_real();
        else
            ((int64_t *)data)[i] = i % tokens == 0 || pick(3);
    }
    weir_buffer *buffer = weir_buffer_from_host(ctx, shape->type, data, shape->count, &err);
    free(data);
    return buffer;
}

static void make_inputs(weir__ports ports, port_list *inputs) {
    ck_assert(ports.input_count <= MAX_PORTS && ports.output_count <= MAX_PORTS);
    for (; inputs->count < ports.input_count; inputs->count++) {
        const weir__port *port = &ports.inputs[inputs->count];
        weir_tensor *shape = &inputs->shapes[inputs->count];
        *shape = (weir_tensor){port->name, port->type, port->rank, .count = 1};
        for (uint32_t axis = 0; axis < port->rank; axis++)
            shape->count *= shape->shape[axis] = port->sizes[axis];
        inputs->buffers[inputs->count] = random_input(shape);
    }
}

/* Makes the inputs if there are none yet. Returns the number of kernels. */
static size_t run(weir_nn *nn, weir_type precision, bool is_unfused, port_list *inputs, port_list *outputs) {
    weir__network *network = weir__onnx_read(ctx, in_folder("m.onnx"), precision, &err);
    ck_assert_msg(network, "%s", err.message);
    network->is_unfused = is_unfused;
    if (nn) {
        weir_unref(network->nn);
        network->nn = weir_ref(nn);
    }
    make_inputs(weir__network_ports(network), inputs);
    weir__network_plan *plan = weir__network_plan_for(network, inputs->shapes, &err);
    ck_assert_msg(plan, "%s", err.message);
    for (; outputs->count < weir__network_ports(network).output_count; outputs->count++) {
        size_t count = weir__network_plan_output(plan, outputs->count)->count;
        outputs->buffers[outputs->count] = weir_buffer_new_pinned(ctx, WEIR_F32, count, &err);
        memset(weir_buffer_data(outputs->buffers[outputs->count]), 0xff, count * sizeof(float));
    }
    ASSERT_OK(weir_sync(rt, weir__network_plan_op(plan, inputs->buffers, outputs->buffers), &err));
    size_t kernels = weir__network_plan_kernels(plan);
    weir__network_plan_release(plan);
    weir__network_free(network);
    return kernels;
}

static double error_of(const weir_buffer *found, const weir_buffer *wanted) {
    const float *x = weir_buffer_data(found), *y = weir_buffer_data(wanted);
    size_t count = weir_buffer_count(wanted);
    ck_assert_uint_eq(weir_buffer_count(found), count);
    double differences = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        differences += pow(x[i] - y[i], 2);
        squares += pow(y[i], 2);
    }
    return isfinite(differences) ? sqrt(differences / (double)count) / (1 + sqrt(squares / (double)count))
                                 : INFINITY;
}

comparison compare_with_unfused(weir_nn *nn, weir_type precision) {
    port_list inputs = {0}, fused = {0}, unfused = {0};
    save_model();
    comparison result = {.unfused_kernels = run(nn, WEIR_F32, true, &inputs, &unfused)};
    result.fused_kernels = run(nn, precision, false, &inputs, &fused);
    for (size_t i = 0; i < fused.count; i++)
        result.error = fmax(result.error, error_of(fused.buffers[i], unfused.buffers[i]));
    free_ports(&inputs);
    free_ports(&fused);
    free_ports(&unfused);
    return result;
}

double tolerance_of(weir_type precision) {
    if (precision == WEIR_F32) return 1e-5;
    return precision == WEIR_F16 ? 4e-3 : 3e-2;
}
