/* The values of a program. Each is a tensor of known type and shape, made from others by one of a few
 * primitives. All but a view are dense. */
#pragma once

#include "core/base/table.h"
#include "graph/pipeline/model/plain/args.h"
#include "graph/pipeline/model/program/layout.h"

#include <weir/nn.h>

/* A tensor from the model's file. */
typedef struct {
    weir_type type;
    weir__shape shape;
    void *data;       /* from malloc; NULL while it is only on the device */
    bool is_laid_out; /* for a layer, on the device */
    bool is_needed;   /* on the host, for anything else */
} weir__weight;

typedef enum {
    WEIR__INPUT,
    WEIR__WEIGHT,
    WEIR__LITERAL,
    WEIR__VIEW,        /* of input 0 */
    WEIR__MAP,         /* elementwise, on inputs of its own shape */
    WEIR__GATHER,      /* from input 0, by indices of its own shape */
    WEIR__SCATTER,     /* into a copy of input 0, by indices, from updates */
    WEIR__CONCAT,      /* along an axis */
    WEIR__REDUCE,      /* [outer, length, inner] to [outer, 1, inner] */
    WEIR__RUNNING_SUM, /* along the middle of [outer, length, inner] */

    /* The rest run only on the device. */
    WEIR__TOP_K,  /* [rows, length] to the indices [rows, k] */
    WEIR__POOL,   /* of [images, depth, height, width, channels] */
    WEIR__BLOCKS, /* of [images, height, width, channels], as plain_blocks says */

    /* The rest are layers, of <weir/nn.h>. */
    WEIR__PRODUCT,  /* [batch..., m, k] and [batch..., n, k] to [batch..., m, n] */
    WEIR__CONV,     /* [images, height, width, channels] and [filters, rows, columns, a group's channels] */
    WEIR__NORM,     /* of [rows, columns] */
    WEIR__SOFTMAX,  /* of [rows, columns] */
    WEIR__ATTENTION /* [batch, heads, tokens, head size] each, to [batch, tokens, heads, head size] */
} weir__primitive;

/* The inputs of the layers. Those after the first two of a product or a convolution, the first of a norm and
 * the first three of attention may be NULL. */
enum { WEIR__LAYER_X, WEIR__LAYER_WEIGHT, WEIR__LAYER_BIAS, WEIR__LAYER_RESIDUAL, WEIR__LAYER_INPUTS };
enum { WEIR__QUERIES, WEIR__KEYS, WEIR__VALUES, WEIR__SCORE_BIAS, WEIR__KEY_MASK, WEIR__ATTENTION_INPUTS };

/* A product or a convolution. Only the second has a window. */
typedef struct {
    weir_nn_activation activation;
    uint32_t residual_last;
    uint32_t groups, stride[2], dilation[2], padding[4];
} weir__layer;

/* All of it is hashed, so a member has no padding, and what a primitive does not use is 0. */
typedef union {
    size_t input; /* its index */
    weir__weight *weight;
    struct {
        int64_t offset, strides[WEIR_MAX_RANK];
    } view;
    plain_operation operation;
    struct {
        int64_t length, step;           /* of the axis that the indices select along */
        int64_t strides[WEIR_MAX_RANK]; /* of the other axes, for each axis of the result */
    } gather;
    struct {
        plain_operation operation;
        uint32_t combines;
    } scatter;
    uint32_t axis;
    struct {
        plain_operation operation;
        uint32_t is_mean, gives_index, prefers_last;
    } reduce;
    struct {
        uint32_t is_exclusive, is_reversed;
    } running_sum;
    bool is_largest;
    plain_pool_window pool;
    struct {
        uint32_t side[2], padding[2]; /* down and across */
    } blocks;
    weir__layer layer;
    struct {
        float epsilon;
        uint32_t subtracts_mean;
    } norm;
    struct {
        float scale;
        uint32_t is_causal;
    } attention;
} weir__parameters;

/* A hash of what a value is made from. Values that have the same are equal, also in two programs of one
 * network. */
typedef struct {
    uint64_t low, high;
} weir__fingerprint;

static inline weir__key weir__key_of(weir__fingerprint fingerprint) {
    return (weir__key){weir__pointer(fingerprint.low), fingerprint.high >> 1}; /* never WEIR__BY_NAME */
}

typedef struct weir__value {
    weir__primitive primitive;
    weir_type type;
    weir__shape shape;
    struct weir__value **inputs;
    size_t input_count;
    weir__parameters as;

    int64_t count;
    weir__fingerprint fingerprint;
    bool is_constant;   /* the host can work it out */
    const char *origin; /* the node that it came from, for messages and labels */

    const void *elements; /* of a literal, or of a constant that has been folded */
    uint32_t fold_round;  /* in which it was folded */

    /* For the passes. */
    uint32_t visit;
    uint32_t uses; /* by live values and by the outputs */
    struct weir__value *replacement;
    bool feeds_layer;

    /* For following the rows of a batch; see network/twins.h. */
    int64_t row_stride;
    struct weir__value *twin;

    weir_buffer *buffer; /* once a kernel reads it from memory, or from the start for an input or an output */
    bool is_read;
} weir__value;

static inline bool weir__is_real(weir_type type) {
    return type >= WEIR_F16;
}

static inline bool weir__is_half(weir_type type) {
    return type == WEIR_F16 || type == WEIR_BF16;
}

/* f32 in place of a 16-bit float. */
static inline weir_type weir__widened(weir_type type) {
    return weir__is_half(type) ? WEIR_F32 : type;
}

static inline bool weir__is_layer(const weir__value *value) {
    return value->primitive >= WEIR__PRODUCT;
}

static inline bool weir__runs_only_on_device(const weir__value *value) {
    return value->primitive >= WEIR__TOP_K;
}

static inline bool weir__is_map_of(const weir__value *value, plain_operation operation) {
    return value->primitive == WEIR__MAP && value->as.operation == operation;
}

/* The dense value whose elements a value has. */
static inline weir__value *weir__source_of(weir__value *value) {
    return value->primitive == WEIR__VIEW ? value->inputs[0] : value;
}

/* Where they lie in that source. */
static inline weir__strided weir__layout_of(const weir__value *value) {
    if (value->primitive != WEIR__VIEW) return weir__dense(&value->shape);
    weir__strided layout = {.shape = value->shape, .offset = value->as.view.offset};
    memcpy(layout.strides, value->as.view.strides, sizeof layout.strides);
    return layout;
}

/* The value itself, or what it is only a reshape of. */
static inline weir__value *weir__unshaped(weir__value *value) {
    weir__strided layout = weir__layout_of(value);
    weir__value *source = weir__source_of(value);
    return source->count == value->count && weir__is_dense(&layout) ? source : value;
}
