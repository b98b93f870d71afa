#include "graph/pipeline/model/network_model.h"

#include "graph/pipeline/model/dimensions.h"
#include "graph/pipeline/model/step.h"
#include "graph/pipeline/model/step_table.h"

#include <string.h>

/* The file's name, without its folder and its extension. */
static bool take_name(weir__model *model, const weir__reporter *reporter) {
    const char *slash = strrchr(model->file, '/');
    const char *name = slash ? slash + 1 : model->file;
    const char *dot = strrchr(name, '.');
    size_t length = dot && dot > name ? (size_t)(dot - name) : strlen(name);
    model->name = weir__model_text(model, reporter, "%.*s", (int)length, name);
    return model->name != NULL;
}

/* An input adds the dimensions that are new. An output's other names tell nothing, and are dropped. */
static bool take_axis(weir__model *model, const weir__model_tensor *tensor, const weir__port *port,
                      uint32_t index, const weir__reporter *reporter) {
    const char *name = port->names[index];
    weir__size *axis = &tensor->axes[index];
    *axis = (weir__size){.max = WEIR__MAX_MODEL_TENSOR_BYTES, .location = tensor->location};
    if (!name) {
        axis->constant = (int64_t)port->sizes[index];
        return true;
    }
    size_t dimension = weir__model_find_dimension(model, name);
    if (dimension == model->dimension_count) {
        if (tensor->section == WEIR__OUTPUTS) return true;
        if (!weir__model_add_dimension(model, (weir_dimension){.name = name}, tensor->location, reporter))
            return false;
    }
    weir__term *term = weir__model_alloc(model, 1, sizeof *term, reporter);
    if (!term) return false;
    *term = (weir__term){.kind = WEIR__TERM_VARIABLE, .value = (int64_t)dimension};
    axis->terms = term;
    axis->term_count = 1;
    axis->text = name;
    return true;
}

static bool take_port(weir__model *model, weir__section section, size_t index, const weir__port *port,
                      const weir__reporter *reporter) {
    const char *location =
        weir__model_text(model, reporter, "%s \"%.*s\"", section == WEIR__INPUTS ? "input" : "output",
                         weir__quoted_length(port->name), port->name);
    if (!location) return false;
    weir__model_tensor *tensor = weir__model_declare(model, section, index, port->name, location, reporter);
    if (!tensor) return false;
    tensor->type = port->type;
    tensor->rank = port->has_shape ? port->rank : 0;
    tensor->shape_location = location;
    tensor->axes = weir__model_alloc(model, tensor->rank, sizeof *tensor->axes, reporter);
    if (!tensor->axes) return false;
    for (uint32_t axis = 0; axis < tensor->rank; axis++)
        if (!take_axis(model, tensor, port, axis, reporter)) return false;
    return true;
}

static bool take_ports(weir__model *model, weir__ports ports, const weir__reporter *reporter) {
    const size_t counts[WEIR__SECTION_COUNT] = {ports.input_count, ports.output_count};
    if (!weir__model_reserve_tensors(model, counts, reporter)) return false;
    for (size_t i = 0; i < ports.input_count; i++)
        if (!take_port(model, WEIR__INPUTS, i, &ports.inputs[i], reporter)) return false;
    for (size_t i = 0; i < ports.output_count; i++)
        if (!take_port(model, WEIR__OUTPUTS, i, &ports.outputs[i], reporter)) return false;
    model->has_batch = ports.input_count > 0 && ports.inputs[0].rank > 0 && ports.inputs[0].names[0];
    return true;
}

/* The tensors are in the order of the step's arguments. */
static bool add_step(weir__model *model, const weir__reporter *reporter) {
    if (!weir__model_reserve_steps(model, 1, reporter)) return false;
    weir__model_step *step = &model->steps[0];
    step->location = "";
    step->network = &model->networks[0];
    if (!weir__model_start_step(model, step, &weir__step_operators[WEIR__NETWORK_STEP], "", reporter))
        return false;
    for (size_t i = 0; i < step->argument_count; i++) {
        weir__model_tensor *tensor = &model->tensors[i];
        step->arguments[i] = (weir__step_argument){.tensor = tensor, .location = tensor->location};
        if (tensor->section == WEIR__OUTPUTS) tensor->inferred_by = step;
    }
    return weir__model_connect_step(model, step, reporter);
}

bool weir__model_from_network(weir__model *model, weir__network *network, const weir__reporter *reporter) {
    model->networks = weir__model_alloc(model, 1, sizeof *model->networks, reporter);
    if (!model->networks) {
        weir__network_free(network);
        return false;
    }
    model->networks[model->network_count++] = (weir__model_network){.name = "", .network = network};
    model->is_network = true;
    if (!take_name(model, reporter)) return false;
    if (!take_ports(model, weir__network_ports(network), reporter)) return false;
    return add_step(model, reporter);
}
