/* A node of a network, and the table of the operators that it can be. They have the names, attributes and
 * meanings of ONNX's. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* It has one of the four, or none if it is of a kind that no operator takes. */
typedef struct {
    const char *name;
    size_t count;
    const int64_t *integers;
    const float *reals;
    const char *const *texts;
    weir__weight *tensor;
} weir__attribute;

/* For an optional input or output that is left out. */
#define WEIR__NO_TENSOR UINT32_MAX

typedef struct {
    const char *name;                        /* may be empty */
    const char *kind;                        /* such as "Conv", after its domain if it has one */
    size_t number;                           /* its place in the file */
    const struct weir__operator *definition; /* NULL if there is none of that kind */
    const weir__attribute *attributes;
    const uint32_t *inputs, *outputs; /* indices of the network's tensors */
    size_t attribute_count, input_count, output_count;
} weir__node;

/* A node whose inputs have values. */
typedef struct {
    weir__program *program;
    const weir__node *node;
    int64_t opset;
    weir_type precision;             /* 0 for the file's own types */
    weir__value **inputs, **outputs; /* as many as the node has; an input that is left out is NULL */
} weir__call;

enum { WEIR__ANY_NUMBER = UINT16_MAX };

typedef struct weir__operator {
    const char *kind;
    /* Says what the node computes, in primitives, and so gives the outputs their types and shapes. Returns
     * the first output. */
    weir__value *(*lower)(const weir__call *call);
    uint16_t min_inputs, max_inputs;
    /* Those that it takes, with spaces between. "mode=a|b" takes only those values. */
    const char *attributes;
    uint32_t shape_inputs;     /* a bit for each input that decides a shape, and so must not depend on data */
    uint32_t unread_inputs;    /* a bit for each input of which only the shape or the type is used */
    plain_operation operation; /* for a function that serves several operators */
} weir__operator;

/* With another precision, 16-bit numbers become f32, from which the last pass may narrow them. */
static inline weir_type weir__working_type(weir_type type, weir_type precision) {
    return precision && type != precision ? weir__widened(type) : type;
}

/* NULL if it is left out. */
weir__value *weir__optional_input(const weir__call *call, size_t index);

/* Does nothing if the node does not have that output. */
void weir__set_output(const weir__call *call, size_t index, weir__value *value);

/* NULL if the node has none of that name. */
const weir__attribute *weir__attribute_named(const weir__call *call, const char *name);

/* These fail for an attribute of another kind. */
int64_t weir__integer(const weir__call *call, const char *name, int64_t otherwise);
int64_t weir__required_integer(const weir__call *call, const char *name);
float weir__real(const weir__call *call, const char *name, float otherwise);
bool weir__text_is(const weir__call *call, const char *name, const char *text);

typedef struct {
    const int64_t *items; /* NULL if it is left out */
    size_t count;
} weir__integers;

weir__integers weir__integers_named(const weir__call *call, const char *name);

/* An input that must be a constant. It may be left out. */
weir__integers weir__integers_at(const weir__call *call, size_t index);
weir__value *weir__constant_at(const weir__call *call, size_t index);

/* Such an input of one element. */
int64_t weir__integer_at(const weir__call *call, size_t index, int64_t otherwise);

/* A list that was an attribute in early opsets, and became an input. */
weir__integers weir__integers_named_or_at(const weir__call *call, const char *name, size_t index);

/* An axis that may count from the end. */
uint32_t weir__axis(const weir__call *call, int64_t axis, uint32_t rank);

/* Fails if one comes twice. */
uint32_t weir__axis_set(const weir__call *call, weir__integers axes, uint32_t rank);

weir__shape weir__shape_of_list(const weir__call *call, weir__integers sizes);

/* Fail unless the input has such a rank, or exactly that shape. */
void weir__require_rank(const weir__call *call, const weir__value *x, uint32_t min, uint32_t max);
void weir__require_shape(const weir__call *call, const char *what, const weir__value *x, weir__shape shape);

/* The value of a weight or of a Constant node. */
weir__value *weir__weight_value(weir__program *program, weir__weight *weight);

/* The type that has this number in ONNX, or 0. */
weir_type weir__type_numbered(int64_t number);
#define WEIR__TYPE_NUMBERS "1|2|3|4|5|6|7|9|10|11|12|13|16"
