/* Only copies can reach a slot that is bound to host memory, so an input or an output that other steps touch
 * has a temp that stands in for it. */
#include "graph/pipeline/model/emit.h"

#include "core/base/heap.h"
#include "graph/pipeline/model/call.h"
#include "graph/pipeline/model/rows.h"
#include "graph/pipeline/model/shape.h"

#include <weir/buffer.h>

typedef struct {
    weir_buffer *slot;    /* NULL for a temp */
    weir_buffer *operand; /* what the steps use: the slot, or a temp */
} tensor_buffers;

typedef struct {
    const weir__model *model;
    const weir__reporter *reporter;
    weir__model_ops *list;
    tensor_buffers *buffers; /* for each tensor */
    uint64_t *row_elements;  /* likewise; see rows.h */
    weir_arg *args;          /* of the present step */
} emitter;

static weir_buffer *weight_slot(const weir__model *model, size_t index, const weir_tensor *shape) {
    if (!model->weights) return weir_slot(shape->name, shape->type, shape->count);
    const weir_binding *loaded = &model->weights->bindings[index - model->section_start[WEIR__WEIGHTS]];
    return weir_slot_with_default(loaded->name, loaded->arg.as.buffer);
}

static bool make_buffers(const emitter *e, size_t index) {
    const weir__model_tensor *tensor = &e->model->tensors[index];
    tensor_buffers *buffers = &e->buffers[index];
    weir_tensor shape;
    if (!weir__model_shape(e->model, tensor, e->reporter, &shape)) return false;

    if (tensor->section == WEIR__WEIGHTS) {
        buffers->slot = weight_slot(e->model, index, &shape);
        buffers->operand = weir_ref(buffers->slot);
        e->list->cost.weight_bytes += shape.count * weir_type_size(shape.type);
    } else if (tensor->section == WEIR__TEMPS) {
        buffers->operand = weir_temp(shape.type, shape.count);
    } else {
        buffers->slot = weir_slot(shape.name, shape.type, shape.count);
        if (!buffers->slot) return weir__model_no_memory(e->reporter, "");
        bool is_only_copied = tensor->is_used && !tensor->needs_device_memory;
        buffers->operand = is_only_copied ? weir_ref(buffers->slot) : weir_temp(shape.type, shape.count);
    }
    if (!buffers->operand) return weir__model_no_memory(e->reporter, "");
    if (tensor->section == WEIR__INPUTS) e->row_elements[index] = shape.count;
    return true;
}

/* Consumes the op. */
static bool add_op(const emitter *e, weir__op_origin origin, weir_device_op *op) {
    weir__model_ops *list = e->list;
    list->ops[list->count] = op;
    list->origins[list->count++] = origin;
    if (weir_op_status(op, NULL) == WEIR_OK) return true;
    weir_error cause = {0};
    weir_op_status(op, &cause);
    return weir__model_propagate(e->reporter, origin.location, &cause);
}

/* Even an input or a weight that no step uses must be a slot of the op, or binding its name would fail. */
static bool add_transfers(const emitter *e, weir__section section) {
    const weir__model *model = e->model;
    for (size_t i = model->section_start[section]; i < model->section_start[section + 1]; i++) {
        weir_buffer *slot = e->buffers[i].slot, *operand = e->buffers[i].operand;
        weir_device_op *op;
        if (operand != slot && section == WEIR__INPUTS)
            op = weir_op_copy(operand, slot);
        else if (operand != slot)
            op = weir_op_copy(slot, operand);
        else if (!model->tensors[i].is_used)
            op = weir_op_uses(weir_op_empty(), WEIR_USES(weir_reads(slot)));
        else
            continue;
        if (!add_op(e, (weir__op_origin){.location = model->tensors[i].location}, op)) return false;
    }
    return true;
}

static bool evaluate_arguments(const emitter *e, const weir__model_step *step) {
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__step_argument *argument = &step->arguments[i];
        int64_t value;
        if (argument->tensor)
            e->args[i] = weir_arg_buffer(e->buffers[argument->tensor - e->model->tensors].operand);
        else if (!argument->size.term_count)
            e->args[i] = argument->scalar;
        else if (weir__model_evaluate(&argument->size, e->reporter, &value))
            e->args[i] = weir__integer_arg(argument->scalar.type, value);
        else
            return false;
    }
    return true;
}

/* Whether the next step is an unlabelled activation of exactly what this one writes, and this one can do its
 * work. An activation takes a count and a tensor, and such a step writes its last argument. */
static bool can_fuse_next(const weir__step_call *call) {
    const weir__model_step *step = call->step, *next = step + 1;
    if (!step->op->takes_activation || next == call->model->steps + call->model->step_count) return false;
    if (next->op->activation == WEIR_NN_IDENTITY || next->label) return false;
    size_t result = step->argument_count - 1;
    if (next->arguments[1].tensor != step->arguments[result].tensor) return false;

    /* A mistake in its count is reported when the activation is added as a step of its own. */
    int64_t count;
    uint64_t written;
    if (weir__size_evaluate(&next->arguments[0].size, call->reporter->sizes, &count, NULL)) return false;
    return weir__call_extent(call, result, &written) && written == (uint64_t)count;
}

/* Sets `fused` if the op does the next step too. */
static bool add_step(const emitter *e, const weir__model_step *step, bool *fused) {
    weir__step_call call = {
        .model = e->model, .step = step, .reporter = e->reporter, .args = e->args, .cost = &e->list->cost};
    if (!evaluate_arguments(e, step)) return false;
    if (step->op->check && !step->op->check(&call)) return false;
    if (e->model->has_rows && !weir__model_follow_rows(&call, e->row_elements)) return false;
    *fused = can_fuse_next(&call);
    if (*fused) call.activation = step[1].op->activation;

    weir_device_op *op = step->op->emit(&call);
    if (!op) return false;
    if (step->op->is_nn) call.cost->kernels++;
    if (step->label && weir_op_status(op, NULL) == WEIR_OK) op = weir_op_label(op, step->label);
    return add_op(e, (weir__op_origin){.location = step->location, .is_step = true}, op);
}

static bool add_all(const emitter *e) {
    const weir__model *model = e->model;
    for (size_t i = 0; i < weir__model_tensor_count(model); i++)
        if (!make_buffers(e, i)) return false;
    if (!add_transfers(e, WEIR__INPUTS) || !add_transfers(e, WEIR__WEIGHTS)) return false;
    for (size_t i = 0; i < model->step_count; i++) {
        bool fused = false;
        if (!add_step(e, &model->steps[i], &fused)) return false;
        if (fused) i++;
    }
    return add_transfers(e, WEIR__OUTPUTS);
}

bool weir__model_emit(const weir__model *model, const weir__reporter *reporter, weir__model_ops *list) {
    size_t tensor_count = weir__model_tensor_count(model), max_ops = tensor_count + model->step_count;
    *list = (weir__model_ops){.ops = (weir_device_op **)weir__malloc(max_ops * sizeof *list->ops),
                              .origins = weir__malloc(max_ops * sizeof *list->origins)};
    emitter e = {.model = model,
                 .reporter = reporter,
                 .list = list,
                 .buffers = weir__calloc(tensor_count, sizeof *e.buffers),
                 .row_elements = weir__calloc(tensor_count, sizeof *e.row_elements),
                 .args = weir__malloc(model->max_argument_count * sizeof *e.args)};
    bool has_memory = list->ops && list->origins && e.buffers && e.row_elements && e.args;
    bool ok = has_memory ? add_all(&e) : weir__model_no_memory(reporter, "");
    for (size_t i = 0; e.buffers && i < tensor_count; i++) {
        weir_unref(e.buffers[i].slot);
        weir_unref(e.buffers[i].operand);
    }
    free(e.args);
    free(e.row_elements);
    free(e.buffers);
    return ok;
}

void weir__model_ops_free(weir__model_ops *list) {
    for (size_t i = 0; i < list->count; i++) weir_unref(list->ops[i]);
    free((void *)list->ops);
    free(list->origins);
}
