#include "graph/pipeline/model/nn_checks.h"

#include "core/base/shape_text.h"
#include "graph/pipeline/model/call.h"
#include "graph/pipeline/model/shape.h"

/* A vector may be longer than its extent only if it has `matrix_rows` elements, as when a layer uses the
 * first rows of its matrix. */
static bool check_vectors(const weir__step_call *call, size_t matrix_rows) {
    const weir__model_step *step = call->step;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__model_tensor *tensor = step->arguments[i].tensor;
        uint64_t extent;
        if (!step->params[i].is_vector || !tensor || !tensor->weight) continue;
        if (!weir__call_extent(call, i, &extent)) continue;
        size_t count = tensor->weight->loaded.count;
        if (count > extent && count != matrix_rows)
            return weir__model_fail(call->reporter, step->arguments[i].location, WEIR_ERR_INVALID,
                                    "expected a weight of %s elements, which is %zu, found %zu",
                                    step->params[i].extent[0], (size_t)extent, count);
    }
    return true;
}

/* The argument for the buffer at this offset in the options, if it is a weight of this rank; or NULL. */
static const weir__step_argument *find_weight(const weir__model_step *step, size_t offset, uint32_t rank) {
    size_t index = 0;
    while (step->params[index].offset != offset) index++;
    const weir__weight_source *weight = step->arguments[index].tensor->weight;
    return weight && weight->loaded.rank == rank ? &step->arguments[index] : NULL;
}

static bool check_product(const weir__step_call *call, const weir_nn_matmul_options *options) {
    const weir__step_argument *b = find_weight(call->step, offsetof(weir_nn_matmul_options, b), 2);
    if (!b || options->b_stride) return check_vectors(call, 0);
    const size_t *shape = b->tensor->weight->loaded.shape;
    uint32_t rows = options->transpose_b ? options->n : options->k;
    uint32_t columns = options->transpose_b ? options->k : options->n;
    if (shape[0] < rows || shape[1] != columns)
        return weir__model_fail(call->reporter, b->location, WEIR_ERR_INVALID,
                                "expected a matrix of %s, which is [%u, %u], found [%zu, %zu]",
                                options->transpose_b ? "[n, k]" : "[k, n]", rows, columns, shape[0],
                                shape[1]);
    return check_vectors(call, options->transpose_b ? shape[0] : 0);
}

bool weir__check_linear_step(const weir__step_call *call) {
    weir_nn_matmul_options options = {.transpose_b = true};
    weir__call_store_options(call, &options);
    return check_product(call, &options);
}

bool weir__check_matmul_step(const weir__step_call *call) {
    weir_nn_matmul_options options = {0};
    weir__call_store_options(call, &options);
    return check_product(call, &options);
}

bool weir__check_conv_step(const weir__step_call *call) {
    weir_nn_conv_options options = {0};
    weir__call_store_options(call, &options);
    uint32_t groups = WEIR__MAX(options.groups, 1);
    const weir__step_argument *weights = find_weight(call->step, offsetof(weir_nn_conv_options, weights), 4);
    if (!weights || options.channels % groups) return check_vectors(call, 0);
    const weir_tensor *found = &weights->tensor->weight->loaded;
    weir_tensor expected = {
        .rank = 4,
        .shape = {options.filters, options.window[0], options.window[1], options.channels / groups}};
    if (!weir__same_shape(found, &expected))
        return weir__model_fail(
            call->reporter, weights->location, WEIR_ERR_INVALID,
            "expected [filters, window[0], window[1], channels / groups], which is %s, found %s",
            weir__format_shape(expected.shape, 4).text, weir__format_shape(found->shape, 4).text);
    return check_vectors(call, 0);
}

bool weir__check_norm_step(const weir__step_call *call) {
    return check_vectors(call, 0);
}
