#include "spellings.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

dice draws;

int64_t pick(int64_t count) {
    return below(&draws, (uint32_t)count);
}

float random_real(void) {
    return (float)pick(1 << 20) / (1 << 19) - 1;
}

const char *random_weight(list sizes, float scale, float middle) {
    size_t count = (size_t)count_of(sizes);
    float *values = malloc(count * sizeof *values);
    if (!values) abort();
    for (size_t i = 0; i < count; i++) values[i] = middle + scale * random_real();
    const char *name = add_weight(FLOAT, sizes, values, count * sizeof *values);
    free(values);
    return name;
}

int64_t last_size(tensor x) {
    return x.sizes.items[x.sizes.count - 1];
}

tensor reshaped(tensor x, list sizes) {
    return (tensor){NODE("Reshape", x.name, integers(sizes)), sizes};
}

tensor transposed(tensor x, list order) {
    NODE("Transpose", x.name);
    tensor y = {with_integers("perm", order), order};
    for (size_t i = 0; i < order.count; i++) y.sizes.items[i] = x.sizes.items[order.items[i]];
    return y;
}

static const char *gelu_by_tanh(const char *x) {
    const char *cubic = NODE("Add", x, NODE("Mul", NODE("Pow", x, number(3)), number(0.044715f)));
    const char *share = NODE("Add", NODE("Tanh", NODE("Mul", cubic, number(0.7978846f))), number(1));
    return NODE("Mul", NODE("Mul", x, number(0.5f)), share);
}

static const char *activated(const char *x, int64_t spelling) {
    switch (spelling) {
    case 0: return NODE("Relu", x);
    case 1: return NODE("Clip", x, number(0), number(6));
    case 2: return NODE("Gelu", x);
    case 3: return gelu_by_tanh(x);
    case 4: return NODE("Mul", NODE("Sigmoid", x), x);
    case 5: return NODE("Tanh", x);
    default: break;
    }
    const char *share = NODE("Add", NODE("Erf", NODE("Div", x, number(sqrtf(2)))), number(1));
    if (spelling == 6) return NODE("Mul", NODE("Mul", x, share), number(0.5f));
    return NODE("Mul", x, NODE("Mul", number(0.5f), share));
}

tensor activation(tensor x, int64_t spelling) {
    return (tensor){activated(x.name, spelling), x.sizes};
}

/* The large epsilon keeps a row of nearly equal numbers from magnifying their errors. */
#define EPSILON 0.1f

static const char *deviation_of(const char *x) {
    const char *mean = NODE("ReduceMean", NODE("Pow", x, number(2)), integers(LIST(-1)));
    return NODE("Sqrt", NODE("Add", mean, number(EPSILON)));
}

tensor norm(tensor x, int64_t spelling) {
    const char *weight = random_weight(LIST(last_size(x)), 0.5f, 1),
               *bias = random_weight(LIST(last_size(x)), 0.5f, 0);
    if (spelling == 0) {
        NODE("LayerNormalization", x.name, weight, bias);
        x.name = with_real("epsilon", EPSILON);
    } else if (spelling == 1) {
        const char *centred = NODE("Sub", x.name, NODE("ReduceMean", x.name, integers(LIST(-1))));
        x.name = NODE("Add", NODE("Mul", NODE("Div", centred, deviation_of(centred)), weight), bias);
    } else if (spelling == 2) {
        x.name = NODE("Mul", weight, NODE("Mul", x.name, NODE("Reciprocal", deviation_of(x.name))));
    } else {
        x.name = NODE("Mul", NODE("Div", x.name, deviation_of(x.name)), weight);
    }
    return x;
}

tensor linear(tensor x, int64_t columns, int64_t spelling) {
    int64_t k = last_size(x);
    float scale = 1.5f / sqrtf((float)k);
    list sizes = x.sizes;
    sizes.items[sizes.count - 1] = columns;
    const char *bias = random_weight(LIST(columns), 0.5f, 0);
    if (spelling == 3) {
        const char *rows = reshaped(x, LIST(count_of(x.sizes) / k, k)).name;
        NODE("Gemm", rows, random_weight(LIST(columns, k), scale, 0), bias);
        return reshaped((tensor){.name = with_integer("transB", 1)}, sizes);
    }
    const char *product = NODE("MatMul", x.name, random_weight(LIST(k, columns), scale, 0));
    if (spelling == 0) return (tensor){product, sizes};
    return (tensor){spelling == 1 ? NODE("Add", product, bias) : NODE("Add", bias, product), sizes};
}

tensor conv(tensor x, conv_spelling s) {
    list filters = LIST(s.filters, x.sizes.items[1] / s.groups, s.window[0], s.window[1]),
         each = LIST(s.filters);
    const char *weights =
        random_weight(filters, 1.5f / sqrtf((float)count_of(filters) / (float)s.filters), 0);
    NODE("Conv", x.name, weights, random_weight(each, 0.5f, 0));
    with_integer("group", s.groups);
    with_integers("strides", LIST(s.stride[0], s.stride[1]));
    with_integers("dilations", LIST(s.dilation, s.dilation));
    x.name = with_integers("pads", LIST(s.padding[0], s.padding[1], s.padding[2], s.padding[3]));
    x.sizes.items[1] = s.filters;
    for (size_t axis = 0; axis < 2; axis++) {
        int64_t *size = &x.sizes.items[2 + axis], reach = (s.window[axis] - 1) * s.dilation + 1;
        *size = (*size + s.padding[axis] + s.padding[axis + 2] - reach) / s.stride[axis] + 1;
    }
    if (!s.has_batch_norm) return x;
    const char *given[4]; /* scale, bias, mean and variance */
    for (size_t i = 0; i < LENGTH(given); i++) given[i] = random_weight(each, 0.5f, i % 3 ? 0 : 1);
    return (tensor){NODE("BatchNormalization", x.name, given[0], given[1], given[2], given[3]), x.sizes};
}

static const char *causal_mask(int64_t tokens) {
    const char *hidden = NODE("Expand", number(-INFINITY), integers(LIST(tokens, tokens)));
    return NODE("Trilu", hidden, integer(1));
}

static const char *mask_term(mask_spelling spelling, int64_t batch, int64_t tokens) {
    if (spelling == CAUSAL_MASK) return causal_mask(tokens);
    char name[32];
    snprintf(name, sizeof name, "mask_%zu", model.graph->n_inputs);
    const char *mask = NODE("Unsqueeze", add_input(name, INT64, LIST(batch, tokens)), integers(LIST(1, 2)));
    if (spelling == ARITHMETIC_MASK) {
        NODE("Cast", mask);
        const char *real = with_integer("to", FLOAT);
        return NODE("Mul", NODE("Sub", number(1), real), number(-FLT_MAX));
    }
    NODE("Cast", NODE("Expand", mask, integers(LIST(batch, 1, tokens, tokens))));
    const char *is_seen = with_integer("to", BOOL);
    return NODE("Where", is_seen, number(0), number(spelling == INFINITE_MASK ? -INFINITY : -FLT_MAX));
}

static tensor scaled(tensor x, float scale) {
    return (tensor){NODE("Mul", x.name, number(scale)), x.sizes};
}

static tensor transposed_keys(tensor k, int64_t spelling) {
    const int64_t *sizes = k.sizes.items; /* batch, tokens, heads and head size */
    if (spelling == 0) return transposed(k, LIST(0, 2, 3, 1));
    tensor folded = reshaped(transposed(k, LIST(0, 2, 1, 3)), LIST(sizes[0] * sizes[2], sizes[1], sizes[3]));
    return reshaped(transposed(folded, LIST(0, 2, 1)), LIST(sizes[0], sizes[2], sizes[3], sizes[1]));
}

tensor attention(tensor x, attention_spelling s) {
    int64_t batch = x.sizes.items[0], tokens = x.sizes.items[1], width = s.heads * s.head_size;
    list split = LIST(batch, tokens, s.heads, s.head_size);
    float root = sqrtf((float)s.head_size);
    tensor q = linear(x, width, 1), k = linear(x, width, s.key_has_bias), v = linear(x, width, 2);
    if (s.scale == 0) q = scaled(q, 1 / root);
    q = transposed(reshaped(q, split), LIST(0, 2, 1, 3));
    k = transposed_keys(reshaped(k, split), s.key_transpose);
    v = transposed(reshaped(v, split), LIST(0, 2, 1, 3));
    if (s.scale == 1) {
        q = scaled(q, 1 / sqrtf(root));
        k = scaled(k, 1 / sqrtf(root));
    }
    const char *scores = NODE("MatMul", q.name, k.name);
    if (s.scale == 2) scores = NODE("Div", scores, number(root));
    if (s.scale == 3) scores = NODE("Mul", scores, number(1 / root));
    if (s.mask) scores = NODE("Add", scores, mask_term(s.mask, batch, tokens));
    const char *weights = NODE("Softmax", scores);
    if (s.mask == INFINITE_MASK) weights = NODE("Where", NODE("IsNaN", weights), number(0), weights);
    tensor y = {NODE("MatMul", weights, v.name), v.sizes};
    return reshaped(transposed(y, LIST(0, 2, 1, 3)), LIST(batch, tokens, width));
}
