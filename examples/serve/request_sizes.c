#include "request_sizes.h"

#include "maximums.h"

#define UNKNOWN SIZE_MAX

static weir_status check_size(const signature *served, const char *input, size_t dimension, size_t size,
                              weir_error *error) {
    const weir_dimension *limit = &served->dimensions[dimension];
    if (limit->name == served->batch && (size < 1 || size > limit->max))
        return weir_fail(error, WEIR_ERR_INVALID, "input \"%s\" has %zu rows, but the model takes 1 to %zu",
                         input, size, limit->max);
    if (size <= limit->max) return WEIR_OK;
    return weir_fail(error, WEIR_ERR_INVALID, "input \"%s\" has a %s of %zu, but the model takes at most %zu",
                     input, limit->name, size, limit->max);
}

static weir_status take_named_axes(const signature *served, const declared_tensor *input,
                                   const weir_tensor *given, size_t *sizes, weir_error *error) {
    if (given->rank != input->tensor.rank) return WEIR_OK;
    for (uint32_t axis = 0; axis < given->rank; axis++) {
        size_t dimension = input->dimensions[axis];
        if (dimension == NO_DIMENSION || sizes[dimension] != UNKNOWN) continue;
        if (check_size(served, input->tensor.name, dimension, given->shape[axis], error))
            return error->status;
        sizes[dimension] = given->shape[axis];
    }
    return WEIR_OK;
}

/* A pipeline file may have a dimension only in expressions, or in no input at all. Where no size
 * fits, the shapes at the maximum make the clearest message. */
static void solve_the_rest(const revision *served, const weir_tensor *given, size_t *sizes) {
    size_t solved[MAX_DIMENSIONS];
    bool is_solved = weir_pipeline_sizes_for(served->pipeline, given, solved, NULL) == WEIR_OK;
    for (size_t i = 0; i < served->signature.dimension_count; i++) {
        size_t max = served->signature.dimensions[i].max;
        if (sizes[i] == UNKNOWN) sizes[i] = is_solved && solved[i] < max ? solved[i] : max;
    }
}

weir_status request_sizes_from_shapes(const revision *served, const weir_tensor *given, size_t *sizes,
                                      weir_error *error) {
    const signature *known = &served->signature;
    for (size_t i = 0; i < known->dimension_count; i++) sizes[i] = UNKNOWN;
    for (size_t i = 0; i < known->count[WEIR_INPUT]; i++)
        if (take_named_axes(known, &known->tensors[WEIR_INPUT][i], &given[i], sizes, error))
            return error->status;
    for (size_t i = 0; i < known->dimension_count; i++)
        if (sizes[i] == UNKNOWN) solve_the_rest(served, given, sizes);
    return WEIR_OK;
}

/* It is one row if another dimension varies too. */
weir_status request_sizes_from_count(const revision *served, size_t elements, size_t *sizes,
                                     weir_error *error) {
    const signature *known = &served->signature;
    if (known->count[WEIR_INPUT] != 1 ||
        known->dimension_count > (starts_with_batch(served->pipeline) ? 2 : 1))
        return weir_fail(
            error, WEIR_ERR_INVALID,
            "a request with no JSON needs a model with one input, and one dimension besides the batch");
    if (!known->dimension_count) return WEIR_OK;
    size_t last = known->dimension_count - 1, low = 1, high = known->dimensions[last].max;
    sizes[0] = 1;
    while (low < high) {
        weir_tensor input = {0};
        sizes[last] = low + (high - low) / 2;
        weir_pipeline_describe_at(served->pipeline, WEIR_INPUT, 0, sizes, &input, NULL);
        if (input.count >= elements)
            high = sizes[last];
        else
            low = sizes[last] + 1;
    }
    sizes[last] = low;
    return WEIR_OK;
}
