#include "builder.h"

#include "core/base/arena.h"

#include <stdio.h>

WeirOnnx__Model model;
static weir__arena arena;

static void *copy_of(const void *data, size_t bytes) {
    void *copy = weir__arena_take(&arena, bytes + 1);
    if (!copy) abort();
    return bytes ? memcpy(copy, data, bytes) : copy;
}

static char *text_of(const char *text) {
    return copy_of(text, strlen(text) + 1);
}

#define NEW(Name, NAME) \
    ((WeirOnnx__##Name *)copy_of(&(WeirOnnx__##Name)WEIR_ONNX__##NAME##__INIT, sizeof(WeirOnnx__##Name)))

/* A list has room for a power of two. */
static void *with_room(void *items, size_t count) {
    if (count & (count - 1)) return items;
    void *larger = weir__arena_take(&arena, (2 * count + 1) * sizeof(void *));
    if (!larger) abort();
    return count ? memcpy(larger, items, count * sizeof(void *)) : larger;
}

#define APPEND(message, field, item)                                                  \
    do {                                                                              \
        (message)->field = with_room((void *)(message)->field, (message)->n_##field); \
        (message)->field[(message)->n_##field++] = (item);                            \
    } while (0)

int64_t count_of(list sizes) {
    int64_t count = 1;
    for (size_t i = 0; i < sizes.count; i++) count *= sizes.items[i];
    return count;
}

static void end_model(void) {
    weir__arena_free(&arena);
}

void start_model(int64_t opset) {
    end_model();
    model = (WeirOnnx__Model)WEIR_ONNX__MODEL__INIT;
    model.graph = NEW(Graph, GRAPH);
    WeirOnnx__Opset *own = NEW(Opset, OPSET);
    own->has_version = true;
    own->version = opset;
    APPEND(&model, opsets, own);
}

static void start_usual_model(void) {
    start_model(20);
}

TCase *add_model_case(Suite *suite, const char *name) {
    TCase *tests = add_folder_case(suite, name);
    tcase_add_checked_fixture(tests, start_usual_model, end_model);
    return tests;
}

static WeirOnnx__Port *new_port(const char *name, int type) {
    WeirOnnx__Port *port = NEW(Port, PORT);
    port->name = text_of(name);
    port->type = NEW(Type, TYPE);
    port->type->tensor = NEW(TensorType, TENSOR_TYPE);
    port->type->tensor->has_type = true;
    port->type->tensor->type = type;
    return port;
}

char *add_input(const char *name, int type, list sizes) {
    WeirOnnx__Port *port = new_port(name, type);
    WeirOnnx__Shape *shape = port->type->tensor->shape = NEW(Shape, SHAPE);
    for (size_t i = 0; i < sizes.count; i++) {
        WeirOnnx__Axis *axis = NEW(Axis, AXIS);
        axis->has_size = sizes.items[i] >= 0;
        axis->size = sizes.items[i];
        if (!axis->has_size) axis->name = text_of("n");
        APPEND(shape, axes, axis);
    }
    APPEND(model.graph, inputs, port);
    return port->name;
}

void add_output(const char *name, int type) {
    APPEND(model.graph, outputs, new_port(name, type));
}

void end_with(const char *name, int type) {
    char **output = model.graph->nodes[model.graph->n_nodes - 1]->outputs;
    ck_assert_str_eq(*output, name);
    *output = text_of("y");
    add_output("y", type);
}

static char *numbered(const char *stem, size_t place) {
    char name[128];
    snprintf(name, sizeof name, "%s_%zu", stem, place);
    return text_of(name);
}

char *add_weight(int type, list sizes, const void *data, size_t bytes) {
    WeirOnnx__Tensor *tensor = NEW(Tensor, TENSOR);
    tensor->name = numbered("w", model.graph->n_weights);
    tensor->has_type = tensor->has_raw = true;
    tensor->type = type;
    tensor->n_sizes = sizes.count;
    tensor->sizes = copy_of(sizes.items, sizeof sizes.items);
    tensor->raw = (ProtobufCBinaryData){bytes, copy_of(data, bytes)};
    APPEND(model.graph, weights, tensor);
    return tensor->name;
}

char *integers(list items) {
    return add_weight(INT64, LIST((int64_t)items.count), items.items, items.count * sizeof(int64_t));
}

char *integer(int64_t value) {
    return add_weight(INT64, (list){0}, &value, sizeof value);
}

char *number(float value) {
    return add_weight(FLOAT, (list){0}, &value, sizeof value);
}

static void add_entry(WeirOnnx__Tensor *tensor, const char *key, const char *value) {
    WeirOnnx__Entry *entry = NEW(Entry, ENTRY);
    entry->key = text_of(key);
    entry->value = text_of(value);
    APPEND(tensor, external, entry);
}

void make_external(const char *location, const char *offset) {
    WeirOnnx__Tensor *tensor = model.graph->weights[model.graph->n_weights - 1];
    tensor->has_raw = false;
    tensor->has_is_external = tensor->is_external = true;
    tensor->n_external = 0;
    add_entry(tensor, "location", location);
    add_entry(tensor, "offset", offset);
}

char *add_node(const char *kind, const char *const *inputs, size_t count) {
    WeirOnnx__Node *node = NEW(Node, NODE);
    node->kind = text_of(kind);
    node->name = numbered(kind, model.graph->n_nodes);
    for (size_t i = 0; i < count; i++) APPEND(node, inputs, text_of(inputs[i]));
    APPEND(node, outputs, node->name);
    APPEND(model.graph, nodes, node);
    return node->name;
}

enum { REAL = 1, INTEGER, TEXT, INTEGERS = 7 };

static char *add_attribute(const char *name, int kind, WeirOnnx__Attribute *attribute) {
    WeirOnnx__Node *node = model.graph->nodes[model.graph->n_nodes - 1];
    attribute->name = text_of(name);
    attribute->has_kind = true;
    attribute->kind = kind;
    APPEND(node, attributes, attribute);
    return node->outputs[0];
}

char *with_integer(const char *name, int64_t value) {
    WeirOnnx__Attribute *attribute = NEW(Attribute, ATTRIBUTE);
    attribute->has_integer = true;
    attribute->integer = value;
    return add_attribute(name, INTEGER, attribute);
}

char *with_integers(const char *name, list values) {
    WeirOnnx__Attribute *attribute = NEW(Attribute, ATTRIBUTE);
    attribute->n_integers = values.count;
    attribute->integers = copy_of(values.items, sizeof values.items);
    return add_attribute(name, INTEGERS, attribute);
}

char *with_real(const char *name, float value) {
    WeirOnnx__Attribute *attribute = NEW(Attribute, ATTRIBUTE);
    attribute->has_real = true;
    attribute->real = value;
    return add_attribute(name, REAL, attribute);
}

char *with_text(const char *name, const char *value) {
    WeirOnnx__Attribute *attribute = NEW(Attribute, ATTRIBUTE);
    attribute->text = text_of(value);
    return add_attribute(name, TEXT, attribute);
}

const char *save_model(void) {
    uint8_t *bytes = malloc(weir_onnx__model__get_packed_size(&model));
    ck_assert_ptr_nonnull(bytes);
    save_bytes("m.onnx", bytes, weir_onnx__model__pack(&model, bytes));
    free(bytes);
    return in_folder("m.onnx");
}

weir_pipeline *try_model(weir_type precision) {
    return weir_pipeline_load_with(ctx, save_model(), WEIR_PIPELINE_OPTIONS(.precision = precision), &err);
}

weir_pipeline *load_model(weir_type precision) {
    weir_pipeline *pipeline = try_model(precision);
    ck_assert_msg(pipeline, "%s", err.message);
    return pipeline;
}

void assert_model_gives(const char *output, int type, weir_type precision, const void *x, size_t x_bytes,
                        const void *y, size_t y_bytes) {
    end_with(output, type);
    weir_pipeline *pipeline = load_model(precision);
    assert_gives(weir_pipeline_op(pipeline, 1), x, x_bytes, y, y_bytes);
    weir_pipeline_free(pipeline);
    start_usual_model();
}
