/* Random small models give the same results fused and unfused. */
#include "compare.h"
#include "spellings.h"
#include "suite.h"

#include <inttypes.h>

enum { MAX_STEPS = 9, MAX_ELEMENTS = 4096, MAX_RANK = 5 };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || OWN_KERNELS_ARE_CHECKED
enum { MODELS = 100 };
#else
enum { MODELS = 400 };
#endif

static tensor earlier[MAX_STEPS + 1];
static size_t earlier_count;

static int64_t some_size(void) {
    static const int64_t sizes[] = {1, 2, 3, 4, 5, 7, 8, 8, 12, 16, 16, 24};
    return sizes[pick(LENGTH(sizes))];
}

static int64_t some_axis(tensor x) {
    return pick((int64_t)x.sizes.count);
}

static int64_t some_divisor(int64_t of) {
    int64_t divisor = 1 + pick(of < 24 ? of : 24);
    while (of % divisor) divisor--;
    return divisor;
}

static tensor with_rank(tensor x, size_t rank) {
    list sizes = {.count = rank};
    int64_t rest = count_of(x.sizes);
    for (size_t axis = rank; axis-- > 0; rest /= sizes.items[axis])
        sizes.items[axis] = axis ? some_divisor(rest) : rest;
    return reshaped(x, sizes);
}

/* An earlier tensor of as many elements, or else a constant that broadcasts. */
static const char *partner_for(tensor x) {
    tensor other = earlier[pick((int64_t)earlier_count)];
    if (count_of(other.sizes) == count_of(x.sizes) && pick(4)) return reshaped(other, x.sizes).name;
    for (size_t axis = 0; axis < x.sizes.count; axis++)
        if (pick(3)) x.sizes.items[axis] = 1;
    return random_weight(x.sizes, 1, 0);
}

static tensor add_reshape(tensor x) {
    return with_rank(x, 1 + (size_t)pick(MAX_RANK));
}

static tensor add_transpose(tensor x) {
    list order = {.count = x.sizes.count};
    for (int64_t axis = 0; axis < (int64_t)order.count; axis++) {
        int64_t other = pick(axis + 1);
        order.items[axis] = order.items[other];
        order.items[other] = axis;
    }
    return transposed(x, order);
}

static tensor add_slice(tensor x) {
    int64_t axis = some_axis(x), *size = &x.sizes.items[axis], first = pick(*size), step = 1 + pick(2);
    bool goes_back = !pick(4);
    const char *start = integers(LIST(first)), *end = integers(LIST(goes_back ? INT64_MIN : INT64_MAX));
    const char *axes = integers(LIST(axis));
    x.name = NODE("Slice", x.name, start, end, axes, integers(LIST(goes_back ? -step : step)));
    *size = (goes_back ? first : *size - 1 - first) / step + 1;
    return x;
}

static tensor add_gather(tensor x) {
    int64_t axis = some_axis(x), *size = &x.sizes.items[axis];
    list indices = {.count = 1 + (size_t)pick(WEIR_MAX_RANK)};
    for (size_t i = 0; i < indices.count; i++) indices.items[i] = pick(2 * *size) - *size;
    NODE("Gather", x.name, integers(indices));
    *size = (int64_t)indices.count;
    return (tensor){with_integer("axis", axis), x.sizes};
}

static tensor add_concat(tensor x) {
    int64_t axis = some_axis(x);
    const char *other = partner_for(x);
    NODE("Concat", x.name, NODE("Expand", other, integers(x.sizes)));
    x.sizes.items[axis] *= 2;
    return (tensor){with_integer("axis", axis), x.sizes};
}

static tensor add_tile(tensor x) {
    list repeats = x.sizes;
    int64_t axis = some_axis(x);
    for (int64_t each = 0; each < (int64_t)repeats.count; each++) repeats.items[each] = each == axis ? 2 : 1;
    x.sizes.items[axis] *= 2;
    return (tensor){NODE("Tile", x.name, integers(repeats)), x.sizes};
}

static tensor add_binary(tensor x) {
    static const char *const kinds[] = {"Add", "Add", "Add", "Mul", "Mul", "Sub", "Max", "Min"};
    const char *other = partner_for(x), *kind = kinds[pick(LENGTH(kinds))];
    x.name = pick(2) ? NODE(kind, x.name, other) : NODE(kind, other, x.name);
    return x;
}

static tensor add_scale(tensor x) {
    const char *kind = pick(2) ? "Mul" : "Div";
    return (tensor){NODE(kind, x.name, pick(2) ? number(1.5f) : random_weight(LIST(last_size(x)), 0.5f, 1)),
                    x.sizes};
}

/* The result is continuous, so that rounding cannot tip it. */
static tensor add_where(tensor x) {
    const char *other = partner_for(x);
    return (tensor){NODE("Where", NODE("Less", x.name, other), other, x.name), x.sizes};
}

static tensor add_reduction(tensor x) {
    int64_t axis = some_axis(x);
    const char *kind = pick(2) ? "ReduceMean" : "ReduceMax",
               *reduced = NODE(kind, x.name, integers(LIST(axis)));
    if (pick(2)) return (tensor){NODE("Sub", x.name, reduced), x.sizes};
    x.sizes.items[axis] = 1;
    return (tensor){reduced, x.sizes};
}

static tensor add_softmax(tensor x) {
    NODE("Softmax", x.name);
    return (tensor){with_integer("axis", some_axis(x)), x.sizes};
}

static tensor add_activation(tensor x) {
    return activation(x, pick(ACTIVATIONS));
}

static tensor add_norm(tensor x) {
    return norm(x, pick(NORMS));
}

static tensor add_linear(tensor x) {
    int64_t columns = pick(2) && last_size(x) <= 64 ? last_size(x) : some_size();
    return linear(x, columns, pick(LINEARS));
}

static tensor add_conv(tensor x) {
    if (x.sizes.count != 4) x = with_rank(x, 4);
    conv_spelling s = {.dilation = pick(5) ? 1 : 2};
    s.groups = pick(3) ? 1 : some_divisor(x.sizes.items[1]);
    s.filters = s.groups == 1 ? some_size() : s.groups * (1 + pick(2));
    s.has_batch_norm = !pick(3);
    for (size_t axis = 0; axis < 2; axis++) {
        s.padding[axis] = pick(3);
        s.padding[axis + 2] = pick(2);
        s.stride[axis] = 1 + pick(3);
        int64_t widest =
            (x.sizes.items[axis + 2] + s.padding[axis] + s.padding[axis + 2] - 1) / s.dilation + 1;
        s.window[axis] = 1 + pick(widest < 5 ? widest : 5);
    }
    return conv(x, s);
}

static tensor add_pool(tensor x) {
    if (x.sizes.count != 4) x = with_rank(x, 4);
    NODE(pick(2) ? "MaxPool" : "AveragePool", x.name);
    with_integers("kernel_shape", LIST(3, 5));
    with_integers("pads", LIST(1, 2, 1, 2));
    for (size_t axis = 2; axis < 4; axis++) x.sizes.items[axis] = (x.sizes.items[axis] + 1) / 2;
    return (tensor){with_integers("strides", LIST(2, 2)), x.sizes};
}

static tensor add_attention(tensor x) {
    if (x.sizes.count != 3 || x.sizes.items[1] > 64) x = with_rank(x, 3);
    attention_spelling s = {.heads = 1 + pick(3)};
    s.head_size = some_size();
    s.scale = pick(SCALES);
    s.key_transpose = pick(KEY_TRANSPOSES);
    s.mask = (mask_spelling)pick(MASKS);
    s.key_has_bias = pick(2);
    return attention(x, s);
}

static tensor (*const steps[])(tensor x) = {
    add_reshape,   add_transpose, add_transpose,  add_slice,      add_gather, add_concat,
    add_tile,      add_binary,    add_binary,     add_binary,     add_scale,  add_where,
    add_reduction, add_softmax,   add_activation, add_activation, add_norm,   add_linear,
    add_linear,    add_linear,    add_conv,       add_conv,       add_pool,   add_attention};

/* Mostly a chain. Some results in the middle are outputs too. */
static void make_model(void) {
    start_model(20);
    list sizes = {.count = 2 + (size_t)pick(3)};
    for (size_t axis = 0; axis < sizes.count; axis++) sizes.items[axis] = axis ? some_size() : 1 + pick(3);
    earlier[0] = (tensor){add_input("x", FLOAT, sizes), sizes};
    size_t count = 2 + (size_t)pick(MAX_STEPS - 1);
    for (earlier_count = 1; earlier_count <= count; earlier_count++) {
        tensor x = earlier[pick(8) ? earlier_count - 1 : (size_t)pick((int64_t)earlier_count)];
        tensor y = count_of(x.sizes) > MAX_ELEMENTS ? add_slice(x) : steps[pick(LENGTH(steps))](x);
        if (earlier_count == count || !pick(8)) add_output(y.name, FLOAT);
        earlier[earlier_count] = y;
    }
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

START_TEST(fusing_changes_no_result) {
    static const weir_type precisions[] = {WEIR_F32, WEIR_F16, WEIR_F32, WEIR_BF16};
    uint64_t first = setting("WEIR_MODEL_SEED", 1), count = setting("WEIR_MODEL_COUNT", MODELS);
    WEIR_AUTO weir_nn *nn = weir_nn_new(ctx, &err);
    for (uint64_t each = first; each < first + count; each++) {
        draws = (dice){each};
        make_model();
        weir_type precision = precisions[each % LENGTH(precisions)];
        double error = compare_with_unfused(nn, precision).error;
        ck_assert_msg(error < tolerance_of(precision), "seed %" PRIu64 ": the error in %s is %g", each,
                      weir_type_name(precision), error);
    }
}
END_TEST

void add_property_tests(Suite *suite) {
    TCase *tests = add_model_case(suite, "property");
    tcase_set_timeout(tests, 280);
    tcase_add_test(tests, fusing_changes_no_result);
}
