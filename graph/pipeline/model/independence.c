#include "graph/pipeline/model/independence.h"

#include "core/base/heap.h"
#include "graph/pipeline/model/network/independence.h"
#include "graph/pipeline/model/rows.h"
#include "graph/pipeline/model/shape.h"

#include <string.h>

bool weir__model_check_batch_axes(const weir__model *model, weir__section section,
                                  const weir__reporter *reporter) {
    const weir__model_tensor *tensors = weir__model_section(model, section);
    for (size_t i = 0; i < weir__model_section_count(model, section); i++)
        if (!weir__tensor_has_rows(&tensors[i]))
            return weir__model_fail(reporter, tensors[i].location, WEIR_ERR_INVALID,
                                    "it does not have %s as its first axis alone", model->dimensions[0].name);
    return true;
}

static bool find_trial_shapes(const weir__model *model, const weir__model_step *step, const size_t *given,
                              const weir__row_trial *trial, weir_error *error) {
    size_t sizes[WEIR__MAX_DIMENSIONS];
    memcpy(sizes, given, model->dimension_count * sizeof *sizes);
    sizes[0] = trial->rows;
    weir__reporter reporter = weir__model_reporter(model, sizes, error);
    for (size_t i = 0; i < weir__network_ports(step->network->network).input_count; i++)
        if (!weir__model_shape(model, step->arguments[i].tensor, &reporter, &trial->inputs[i])) return false;
    return true;
}

/* Every batch is compared with one of 2, and so with every other. */
static bool check_network(const weir__model *model, const weir__model_step *step, const size_t *sizes,
                          const weir__reporter *reporter) {
    size_t count = weir__network_ports(step->network->network).input_count;
    weir_tensor *all = weir__calloc(WEIR__TRIAL_COUNT * count, sizeof *all);
    if (!all) return weir__model_no_memory(reporter, step->location);
    const weir__row_trial trials[] = {{WEIR__MAX(sizes[0], 3), all}, {2, all + count}, {1, all + 2 * count}};
    bool is_independent = true;
    for (size_t i = 0; is_independent && i < WEIR__TRIAL_COUNT; i++)
        is_independent = find_trial_shapes(model, step, sizes, &trials[i], reporter->error);
    weir_error cause = {0};
    if (is_independent && weir__network_check_rows(step->network->network, trials, &cause))
        is_independent = weir__model_propagate(reporter, step->location, &cause);
    free(all);
    return is_independent;
}

bool weir__model_check_independence(const weir__model *model, const size_t *sizes, weir_error *error) {
    weir__reporter reporter = weir__model_reporter(model, NULL, error);
    if (!model->has_batch || !weir__model_section_count(model, WEIR__INPUTS))
        return weir__model_fail(&reporter, "", WEIR_ERR_INVALID,
                                "its first input does not start with a batch");
    if (!weir__model_check_batch_axes(model, WEIR__INPUTS, &reporter)) return false;
    /* The axes that an ONNX file declares for an output are only hints. */
    if (!model->is_network && !weir__model_check_batch_axes(model, WEIR__OUTPUTS, &reporter)) return false;
    for (const weir__model_step *step = model->steps; step < model->steps + model->step_count; step++)
        if (step->network && !check_network(model, step, sizes, &reporter)) return false;
    return true;
}
