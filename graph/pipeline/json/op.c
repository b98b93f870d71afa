/* Builds a pipeline's op for a batch size. Only copies can reach a slot that is bound to host memory, so an
 * input or an output that other steps touch has a temp that stands in for it. */
#include "graph/pipeline/json/pipeline.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/buffer.h>

typedef struct {
    weir_buffer *slot; /* NULL for a temp */
    weir_buffer *used; /* by the steps */
    uint64_t in_rows;  /* how many of its elements are known to hold the batch's rows now, or else 0 */
} storage;

typedef struct {
    const weir_pipeline *pipeline;
    weir__place root;
    size_t batch;    /* 0 if the file has none */
    bool rehearsing; /* each op is labelled with its place in the file */
    storage *storage;
    weir_device_op **ops;
    size_t op_count;
} builder;

static storage *storage_of(const builder *b, const weir__variable *variable) {
    return &b->storage[variable - b->pipeline->variables];
}

static bool make_storage(const builder *b, size_t index) {
    const weir_pipeline *pipeline = b->pipeline;
    const weir__variable *variable = &pipeline->variables[index];
    storage *own = &b->storage[index];
    weir_tensor tensor;
    if (variable->section == WEIR__WEIGHTS) {
        const weir_binding *loaded = &pipeline->weights->bindings[index - pipeline->first[WEIR__WEIGHTS]];
        own->slot = weir_slot_with_default(loaded->name, loaded->arg.as.buffer);
        own->used = weir_ref(own->slot);
    } else if (weir__pipeline_shape(pipeline, &b->root, variable, b->batch, &tensor)) {
        bool is_temp = variable->section == WEIR__TEMPS;
        if (!is_temp) own->slot = weir_slot(tensor.name, tensor.type, tensor.count);
        bool direct = !is_temp && (!own->slot || (variable->used && !variable->on_device));
        own->used = direct ? weir_ref(own->slot) : weir_temp(tensor.type, tensor.count);
        if (pipeline->has_rows && variable->section == WEIR__INPUTS) own->in_rows = tensor.count;
    } else {
        return false;
    }
    return own->used || weir__place_no_memory(&b->root);
}

/* Consumes the op. */
static bool add(builder *b, const weir__place *at, weir_device_op *op) {
    const char *label = json_string_value(json_object_get(at->value, "label"));
    char path[32];
    if (b->rehearsing) {
        snprintf(path, sizeof path, "%c%zu", at->key ? 'o' : 's', at->index);
        label = path;
    }
    weir_error cause = {0};
    if (!weir_op_status(op, &cause) && label) op = weir_op_label(op, label);
    b->ops[b->op_count++] = op;
    return !weir_op_status(op, &cause) || weir__place_pass_on(at, &cause);
}

/* Even an input or a weight that no step uses is a slot, since binding a name that no slot has is an error.
 */
static bool add_transfers(builder *b, weir__section section) {
    weir__place at = weir__place_member(&b->root, weir__section_keys[section]);
    WEIR__EACH_MEMBER(entry, &at) {
        size_t index = b->pipeline->first[section] + entry.index;
        const storage *own = &b->storage[index];
        weir_device_op *op = NULL;
        if (own->used != own->slot)
            op = section == WEIR__INPUTS ? weir_op_copy(own->used, own->slot)
                                         : weir_op_copy(own->slot, own->used);
        else if (!b->pipeline->variables[index].used)
            op = weir_op_uses(weir_op_empty(), WEIR_USES(weir_reads(own->slot)));
        if (op && !add(b, &entry, op)) return false;
    }
    return true;
}

static bool read_arguments(const builder *b, const weir__place *at, const weir__pipeline_step *step,
                           weir_arg *args) {
    weir__place all = weir__step_arguments(step, at);
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__argument *argument = &step->arguments[i];
        weir__place value = weir__place_member(&all, argument->param.name);
        if (argument->variable)
            args[i] = weir_arg_buffer(storage_of(b, argument->variable)->used);
        else if (argument->param.mode)
            args[i] = weir_arg_null();
        else if (!weir__place_scalar(&value, b->batch, argument->param.type, &args[i]))
            return false;
    }
    return true;
}

static bool read_axes(const builder *b, const weir__place *at, int64_t least, uint32_t sizes[3]) {
    size_t count = json_array_size(at->value);
    if (count < 1 || count > 3) return weir__place_expected(at, "an array of 1 to 3 sizes");
    for (size_t axis = 0; axis < 3; axis++) {
        weir__place size = weir__place_element(at, axis);
        int64_t value = 1;
        if (axis < count && !weir__place_integer(&size, b->batch, least, UINT32_MAX, &value)) return false;
        sizes[axis] = (uint32_t)value;
    }
    return true;
}

static bool add_launch(builder *b, const weir__place *at, const weir__pipeline_step *step,
                       const weir_arg *args) {
    weir__place grid = weir__place_member(at, "grid"), block = weir__place_member(at, "block");
    weir_launch launch = {0};
    if (!read_axes(b, &grid, 0, launch.grid) || (block.value && !read_axes(b, &block, 1, launch.block)))
        return false;
    if (!launch.grid[1] || !launch.grid[2]) launch.grid[0] = 0; /* a launch would count those as 1 */
    return add(b, at, weir_op_launch(step->kernel, launch, args, step->argument_count));
}

static bool is_built_in(const weir__pipeline_step *step, const char *name) {
    return step->built_in && strcmp(step->built_in->name, name) == 0;
}

/* Its count alone would let a transposed matrix through. The arguments are m, n, k, x, w, bias and y. */
static bool check_matrix(const weir__place *at, const weir__pipeline_step *step, const weir_arg *args) {
    if (!is_built_in(step, "linear")) return true;
    const weir__variable *w = step->arguments[4].variable;
    const size_t *shape = w->tensor.shape;
    uint32_t n = args[1].as.u32, k = args[2].as.u32;
    if (w->section != WEIR__WEIGHTS || w->tensor.rank != 2 || (shape[0] >= n && shape[1] == k)) return true;
    weir__place all = weir__step_arguments(step, at), value = weir__place_member(&all, "w");
    return weir__place_fail(&value, WEIR_ERR_INVALID,
                            "expected a matrix of [n, k], which is [%u, %u], found [%zu, %zu]", n, k,
                            shape[0], shape[1]);
}

/* How many elements a built-in step uses of the buffer that is this argument. */
static uint64_t count_used(const weir__pipeline_step *step, const weir_arg *args, size_t index) {
    if (step->arguments[0].param.type == WEIR_U64) return args[0].as.u64;
    uint64_t m = args[0].as.u32, n = args[1].as.u32;
    if (index + 1 == step->argument_count) return m * n;
    if (!is_built_in(step, "linear") || index == 5) return n;
    return (index == 3 ? m : n) * args[2].as.u32;
}

/* A launch takes any buffer that is long enough, which would let another layer's bias or scale through. */
static bool check_vectors(const weir__place *at, const weir__pipeline_step *step, const weir_arg *args) {
    bool linear = is_built_in(step, "linear");
    if (!linear && !is_built_in(step, "layer_norm")) return true;
    const weir_tensor *w = &step->arguments[4].variable->tensor;
    weir__place all = weir__step_arguments(step, at);
    for (size_t i = linear ? 5 : 3; i + 1 < step->argument_count; i++) {
        const weir__variable *vector = step->arguments[i].variable;
        if (!vector || vector->section != WEIR__WEIGHTS) continue;
        size_t count = vector->tensor.count;
        if (count <= args[1].as.u32 || (linear && w->rank == 2 && count == w->shape[0])) continue;
        weir__place value = weir__place_member(&all, step->arguments[i].param.name);
        return weir__place_fail(&value, WEIR_ERR_INVALID,
                                "expected a weight of n elements, which is %u, found %zu", args[1].as.u32,
                                count);
    }
    return true;
}

/* A size that leaves out `batch` is right at batch 1, and would then skip or mix the other rows. */
static bool check_rows(const builder *b, const weir__place *at, const weir__pipeline_step *step,
                       const weir_arg *args) {
    weir__place all = weir__step_arguments(step, at);
    bool from_rows = false;
    for (size_t i = 0; i < step->argument_count; i++) {
        const weir__argument *argument = &step->arguments[i];
        if (!argument->variable || argument->param.mode == WEIR_MODE_OUT) continue;
        uint64_t held = storage_of(b, argument->variable)->in_rows, used = count_used(step, args, i);
        from_rows |= held != 0;
        if (used >= held) continue;
        weir__place value = weir__place_member(&all, argument->param.name);
        return weir__place_fail(&value, WEIR_ERR_INVALID,
                                "expected sizes that cover the %" PRIu64
                                " elements in \"%s\", found %" PRIu64,
                                held, argument->variable->tensor.name, used);
    }
    bool by_rows = is_built_in(step, "softmax") || is_built_in(step, "layer_norm");
    if (from_rows && by_rows && args[0].as.u32 % b->batch) {
        weir__place m = weir__place_member(&all, "m");
        return weir__place_fail(&m, WEIR_ERR_INVALID, "expected a multiple of batch, found %u",
                                args[0].as.u32);
    }
    size_t last = step->argument_count - 1; /* the one buffer that it writes */
    storage_of(b, step->arguments[last].variable)->in_rows = from_rows ? count_used(step, args, last) : 0;
    return true;
}

/* A copy carries rows along. Nothing is known of what a fill or a module's kernel leaves. */
static void follow_rows(const builder *b, const weir__pipeline_step *step) {
    uint64_t in_rows =
        step->kind == WEIR__COPY_STEP ? storage_of(b, step->arguments[1].variable)->in_rows : 0;
    for (size_t i = 0; i < step->argument_count; i++)
        if (step->arguments[i].variable && step->arguments[i].param.mode != WEIR_MODE_IN)
            storage_of(b, step->arguments[i].variable)->in_rows = in_rows;
}

/* Whether the step is a linear layer, and the next an unlabelled ReLU of just what it wrote. */
static bool takes_next(const builder *b, const weir__place *at, const weir__pipeline_step *step,
                       const weir_arg *args) {
    const weir__pipeline_step *next = step + 1;
    if (at->index + 1 == b->pipeline->step_count || !is_built_in(step, "linear") ||
        !is_built_in(next, "relu") || next->arguments[1].variable != step->arguments[6].variable)
        return false;
    weir__place relu = weir__place_element(at->parent, at->index + 1);
    relu.error = NULL; /* its own turn reports any mistake */
    weir_arg theirs[2] = {0};
    return !json_object_get(relu.value, "label") && read_arguments(b, &relu, next, theirs) &&
           theirs[0].as.u64 == (uint64_t)args[0].as.u32 * args[1].as.u32;
}

/* Moves `index` past the step, and past the next if one launch does both. */
static bool add_step(builder *b, const weir__place *at, size_t *index) {
    const weir__pipeline_step *step = &b->pipeline->steps[(*index)++];
    weir_arg args[WEIR__MAX_ARGUMENTS] = {0};
    if (!read_arguments(b, at, step, args)) return false;
    if (!step->built_in) follow_rows(b, step);
    if (step->kind == WEIR__COPY_STEP) return add(b, at, weir_op_copy(args[0].as.buffer, args[1].as.buffer));
    if (step->kind == WEIR__FILL_STEP) return add(b, at, weir_op_fill(args[0].as.buffer, args[1]));
    if (step->kernel) return add_launch(b, at, step, args);
    if (!check_matrix(at, step, args) || !check_vectors(at, step, args) || !check_rows(b, at, step, args))
        return false;
    if (!takes_next(b, at, step, args)) return add(b, at, step->built_in->op(b->pipeline->nn, args));
    ++*index;
    return add(b, at, weir__nn_linear_relu(b->pipeline->nn, args));
}

static bool add_all(builder *b) {
    const weir_pipeline *pipeline = b->pipeline;
    for (size_t i = 0; i < pipeline->first[WEIR__SECTIONS]; i++)
        if (!make_storage(b, i)) return false;
    if (!add_transfers(b, WEIR__INPUTS) || !add_transfers(b, WEIR__WEIGHTS)) return false;
    weir__place steps = weir__place_member(&b->root, "steps");
    for (size_t i = 0; i < pipeline->step_count;) {
        weir__place at = weir__place_element(&steps, i);
        if (!add_step(b, &at, &i)) return false;
    }
    return add_transfers(b, WEIR__OUTPUTS);
}

/* NULL on failure. */
static weir_device_op *build(const weir_pipeline *pipeline, size_t batch, bool rehearsing,
                             weir_error *error) {
    size_t count = pipeline->first[WEIR__SECTIONS];
    builder b = {.pipeline = pipeline,
                 .root = weir__pipeline_root(pipeline, batch, error),
                 .batch = pipeline->max_batch ? batch : 0,
                 .rehearsing = rehearsing,
                 .storage = calloc(count, sizeof(storage)),
                 .ops = (weir_device_op **)calloc(count + pipeline->step_count, sizeof(weir_device_op *))};
    weir_device_op *op = NULL;
    if (!b.storage || !b.ops)
        weir__place_no_memory(&b.root);
    else if (add_all(&b))
        op = weir_op_all(b.ops, b.op_count);
    for (size_t i = 0; !op && i < b.op_count; i++) weir_unref(b.ops[i]);
    for (size_t i = 0; b.storage && i < count; i++) {
        weir_unref(b.storage[i].slot);
        weir_unref(b.storage[i].used);
    }
    free((void *)b.ops);
    free(b.storage);
    return op;
}

weir_device_op *weir_pipeline_op(const weir_pipeline *pipeline, size_t batch) {
    weir_error error = {0};
    weir_device_op *op =
        weir__pipeline_check_batch(pipeline, batch, &error) ? build(pipeline, batch, false, &error) : NULL;
    return op ? op : weir_op_error(&error);
}

/* The failure starts with the label that add() gave its op. Reading part of a temp that nothing wrote is all
 * that the earlier checks can miss. */
static bool blame(const weir__place *root, const weir_error *cause) {
    char kind = cause->message[0], *rest = NULL;
    size_t index = strtoul(cause->message + 1, &rest, 10);
    if (cause->status != WEIR_ERR_INVALID || *rest != ':') return weir__place_pass_on(root, cause);
    weir__place steps = weir__place_member(root, "steps"), step = weir__place_element(&steps, index);
    if (kind == 's')
        return weir__place_fail(&step, cause->status, "expected earlier steps to write all that it reads%s",
                                rest);
    weir__place outputs = weir__place_member(root, "outputs");
    WEIR__EACH_MEMBER(output, &outputs) {
        if (output.index == index)
            return weir__place_fail(&output, cause->status,
                                    "only part of it is written; expected the steps to write it all");
    }
    return weir__place_pass_on(root, cause);
}

bool weir__pipeline_rehearse(const weir_pipeline *pipeline, size_t batch, weir_error *error) {
    weir_device_op *op = build(pipeline, batch, true, error);
    if (!op) return false;
    weir_error cause = {0};
    weir_op_check(pipeline->context, op, &cause);
    weir_unref(op);
    weir__place root = weir__pipeline_root(pipeline, batch, error);
    return !cause.status || blame(&root, &cause);
}
