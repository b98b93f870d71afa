#include "graph/pipeline/json/size_check.h"

#include <inttypes.h>

static uint64_t *row_elements_of(const weir__size_checker *checker, const weir__variable *variable) {
    return &checker->row_elements[variable - checker->pipeline->variables];
}

/* A bias or a scale may be longer than n only if it has `matrix_rows` elements, as when a layer uses the
 * first rows of its matrix. */
static bool check_vector(const weir__json_cursor *arguments, const weir__step_argument *argument, uint32_t n,
                         size_t matrix_rows) {
    const weir__variable *vector = argument->variable;
    if (!vector || vector->section != WEIR__WEIGHTS) return true;
    size_t count = vector->tensor.count;
    if (count <= n || count == matrix_rows) return true;
    weir__json_cursor at = weir__cursor_member(arguments, argument->param.name);
    return weir__cursor_fail(&at, WEIR_ERR_INVALID, "expected a weight of n elements, which is %u, found %zu",
                             n, count);
}

static bool check_linear(const weir__json_cursor *arguments, const weir__pipeline_step *step,
                         const weir_arg *args) {
    const weir__variable *w = step->arguments[WEIR__LINEAR_W].variable;
    const size_t *shape = w->tensor.shape;
    uint32_t n = args[WEIR__NN_N].as.u32, k = args[WEIR__LINEAR_K].as.u32;
    bool is_matrix = w->section == WEIR__WEIGHTS && w->tensor.rank == 2;
    if (is_matrix && (shape[0] < n || shape[1] != k)) {
        weir__json_cursor at = weir__cursor_member(arguments, "w");
        return weir__cursor_fail(&at, WEIR_ERR_INVALID,
                                 "expected a matrix of [n, k], which is [%u, %u], found [%zu, %zu]", n, k,
                                 shape[0], shape[1]);
    }
    return check_vector(arguments, &step->arguments[WEIR__LINEAR_BIAS], n, is_matrix ? shape[0] : 0);
}

static bool check_layer_norm(const weir__json_cursor *arguments, const weir__pipeline_step *step,
                             const weir_arg *args) {
    uint32_t n = args[WEIR__NN_N].as.u32;
    return check_vector(arguments, &step->arguments[WEIR__LAYER_NORM_W], n, 0) &&
           check_vector(arguments, &step->arguments[WEIR__LAYER_NORM_BIAS], n, 0);
}

/* How many elements an `nn` step uses of the buffer that is this argument. */
static uint64_t elements_used(const weir__pipeline_step *step, const weir_arg *args, size_t index) {
    bool is_elementwise = step->arguments[WEIR__NN_COUNT].param.type == WEIR_U64;
    if (is_elementwise) return args[WEIR__NN_COUNT].as.u64;
    uint64_t m = args[WEIR__NN_M].as.u32, n = args[WEIR__NN_N].as.u32;
    if (index == step->argument_count - 1) return m * n;
    if (weir__is_nn_step(step, WEIR__NN_LINEAR)) {
        if (index == WEIR__LINEAR_X) return m * args[WEIR__LINEAR_K].as.u32;
        if (index == WEIR__LINEAR_W) return n * args[WEIR__LINEAR_K].as.u32;
    }
    return n;
}

/* A size that leaves out `batch` is right at batch 1, and would then skip or mix the other rows. */
static bool check_rows(const weir__size_checker *checker, const weir__json_cursor *arguments,
                       const weir__pipeline_step *step, const weir_arg *args) {
    bool reads_rows = false;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__step_argument *argument = &step->arguments[i];
        if (!argument->variable || argument->param.mode == WEIR_MODE_OUT) continue;
        uint64_t held = *row_elements_of(checker, argument->variable);
        uint64_t used = elements_used(step, args, i);
        if (held > 0) reads_rows = true;
        if (used >= held) continue;
        weir__json_cursor at = weir__cursor_member(arguments, argument->param.name);
        return weir__cursor_fail(&at, WEIR_ERR_INVALID,
                                 "expected sizes that cover the %" PRIu64
                                 " elements in \"%s\", found %" PRIu64,
                                 held, argument->variable->tensor.name, used);
    }
    bool is_rowwise = weir__is_nn_step(step, WEIR__NN_SOFTMAX) || weir__is_nn_step(step, WEIR__NN_LAYER_NORM);
    if (reads_rows && is_rowwise && args[WEIR__NN_M].as.u32 % checker->batch != 0) {
        weir__json_cursor m = weir__cursor_member(arguments, "m");
        return weir__cursor_fail(&m, WEIR_ERR_INVALID, "expected a multiple of batch, found %u",
                                 args[WEIR__NN_M].as.u32);
    }
    size_t result = step->argument_count - 1;
    *row_elements_of(checker, step->arguments[result].variable) =
        reads_rows ? elements_used(step, args, result) : 0;
    return true;
}

/* A copy carries rows along. Nothing is known of what a fill or a module's kernel writes. */
static void track_rows(const weir__size_checker *checker, const weir__pipeline_step *step) {
    uint64_t row_elements = 0;
    if (step->kind == WEIR__COPY_STEP)
        row_elements = *row_elements_of(checker, step->arguments[WEIR__ARGUMENT_FROM].variable);
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__step_argument *argument = &step->arguments[i];
        if (argument->variable && argument->param.mode != WEIR_MODE_IN)
            *row_elements_of(checker, argument->variable) = row_elements;
    }
}

bool weir__check_step_sizes(const weir__size_checker *checker, const weir__json_cursor *at,
                            const weir__pipeline_step *step, const weir_arg *args) {
    if (!step->built_in) {
        track_rows(checker, step);
        return true;
    }
    weir__json_cursor arguments = weir__pipeline_step_arguments(step, at);
    if (weir__is_nn_step(step, WEIR__NN_LINEAR) && !check_linear(&arguments, step, args)) return false;
    if (weir__is_nn_step(step, WEIR__NN_LAYER_NORM) && !check_layer_norm(&arguments, step, args))
        return false;
    return check_rows(checker, &arguments, step, args);
}
