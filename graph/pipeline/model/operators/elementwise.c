/* Operators that work element by element. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

static weir__value *unary(const weir__call *call) {
    return weir__unary(call->program, call->node->definition->operation, call->inputs[0]);
}

/* Also for those that take any number of inputs. */
static weir__value *binary(const weir__call *call) {
    weir__value *result = call->inputs[0];
    for (size_t i = 1; i < call->node->input_count; i++)
        result = weir__binary(call->program, call->node->definition->operation, result, call->inputs[i]);
    return result;
}

static weir__value *swapped(const weir__call *call) {
    return weir__binary(call->program, call->node->definition->operation, call->inputs[1], call->inputs[0]);
}

static weir__value *mean(const weir__call *call) {
    return weir__with_number(call->program, PLAIN_DIVIDE, binary(call), (double)call->node->input_count);
}

static weir__value *mod(const weir__call *call) {
    plain_operation operation = weir__integer(call, "fmod", 0) ? PLAIN_REMAINDER : PLAIN_MODULO;
    return weir__binary(call->program, operation, call->inputs[0], call->inputs[1]);
}

/* Small powers are spelled as the passes expect to find them in norms and in GELU. */
static weir__value *power(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0], *y = call->inputs[1];
    double exponent = NAN;
    if (weir__is_number(program, y, &exponent) && (exponent == 2 || exponent == 3)) {
        x = weir__broadcast(program, x, weir__common_shape(program, &x->shape, &y->shape));
        weir__value *square = weir__binary(program, PLAIN_MULTIPLY, x, x);
        return exponent == 2 ? square : weir__binary(program, PLAIN_MULTIPLY, square, x);
    }
    weir_type type = x->type;
    bool is_whole =
        !weir__is_real(y->type) || (exponent >= 0 && exponent < INT8_MAX && exponent == floor(exponent));
    if (x->type != y->type && x->type != WEIR_F64 && (weir__is_real(x->type) || !is_whole)) type = WEIR_F32;
    weir__value *result =
        weir__binary(program, PLAIN_POWER, weir__cast(program, x, type), weir__cast(program, y, type));
    return weir__cast(program, result, x->type);
}

static weir__value *reciprocal(const weir__call *call) {
    weir__value *x = call->inputs[0];
    return weir__binary(call->program, PLAIN_DIVIDE, weir__scalar(call->program, x->type, 1), x);
}

static weir__value *where(const weir__call *call) {
    return weir__select(call->program, call->inputs[0], call->inputs[1], call->inputs[2]);
}

static weir__value *cast(const weir__call *call) {
    weir_type type = weir__type_numbered(weir__required_integer(call, "to"));
    return weir__cast(call->program, call->inputs[0], weir__working_type(type, call->precision));
}

static weir__value *cast_like(const weir__call *call) {
    return weir__cast(call->program, call->inputs[0], call->inputs[1]->type);
}

static bool is_exactly(weir__program *program, weir__value *x, double wanted) {
    double number;
    return x && x->count == 1 && weir__is_number(program, x, &number) && number == wanted;
}

static weir__value *clip(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0], *min = weir__optional_input(call, 1),
                *max = weir__optional_input(call, 2);
    if (weir__is_real(x->type) && is_exactly(program, min, 0) && is_exactly(program, max, 6))
        return weir__unary(program, PLAIN_RELU6, x);
    if (min) x = weir__binary(program, PLAIN_MAX, x, min);
    return max ? weir__binary(program, PLAIN_MIN, x, max) : x;
}

static weir__value *gelu(const weir__call *call) {
    plain_operation operation = weir__text_is(call, "approximate", "tanh") ? PLAIN_GELU_TANH : PLAIN_GELU;
    return weir__unary(call->program, operation, call->inputs[0]);
}

static weir__value *if_negative(weir__program *program, weir__value *x, weir__value *instead) {
    return weir__select(program, weir__with_number(program, PLAIN_LESS, x, 0), instead, x);
}

static weir__value *leaky_relu(const weir__call *call) {
    weir__value *x = call->inputs[0];
    return if_negative(call->program, x,
                       weir__with_number(call->program, PLAIN_MULTIPLY, x, weir__real(call, "alpha", 0.01f)));
}

static weir__value *prelu(const weir__call *call) {
    weir__value *x = call->inputs[0];
    return if_negative(call->program, x, weir__binary(call->program, PLAIN_MULTIPLY, x, call->inputs[1]));
}

static weir__value *exponential_unit(weir__program *program, weir__value *x, double alpha, double divisor) {
    weir__value *raised =
        weir__unary(program, PLAIN_EXP, weir__with_number(program, PLAIN_DIVIDE, x, divisor));
    weir__value *below = weir__with_number(program, PLAIN_SUBTRACT, raised, 1);
    return if_negative(program, x, weir__with_number(program, PLAIN_MULTIPLY, below, alpha));
}

static weir__value *elu(const weir__call *call) {
    return exponential_unit(call->program, call->inputs[0], weir__real(call, "alpha", 1), 1);
}

static weir__value *celu(const weir__call *call) {
    float alpha = weir__real(call, "alpha", 1);
    return exponential_unit(call->program, call->inputs[0], alpha, alpha);
}

static weir__value *selu(const weir__call *call) {
    weir__value *y =
        exponential_unit(call->program, call->inputs[0], weir__real(call, "alpha", 1.67326319f), 1);
    return weir__with_number(call->program, PLAIN_MULTIPLY, y, weir__real(call, "gamma", 1.05070102f));
}

static weir__value *ramp(weir__program *program, weir__value *x, double slope, double middle) {
    weir__value *line =
        weir__with_number(program, PLAIN_ADD, weir__with_number(program, PLAIN_MULTIPLY, x, slope), middle);
    return weir__with_number(program, PLAIN_MIN, weir__unary(program, PLAIN_RELU, line), 1);
}

static weir__value *hard_sigmoid(const weir__call *call) {
    return ramp(call->program, call->inputs[0], weir__real(call, "alpha", 0.2f),
                weir__real(call, "beta", 0.5f));
}

static weir__value *hard_swish(const weir__call *call) {
    weir__value *x = call->inputs[0];
    return weir__binary(call->program, PLAIN_MULTIPLY, x, ramp(call->program, x, 1.0 / 6, 0.5));
}

static weir__value *swish(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *scaled =
        weir__with_number(program, PLAIN_MULTIPLY, call->inputs[0], weir__real(call, "alpha", 1));
    return weir__binary(program, PLAIN_MULTIPLY, call->inputs[0],
                        weir__unary(program, PLAIN_SIGMOID, scaled));
}

/* max(x, 0) + log(1 + exp(-|x|)), which cannot overflow. */
static weir__value *softplus(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    weir__value *small = weir__unary(program, PLAIN_EXP,
                                     weir__unary(program, PLAIN_NEGATE, weir__unary(program, PLAIN_ABS, x)));
    return weir__binary(program, PLAIN_ADD, weir__unary(program, PLAIN_RELU, x),
                        weir__unary(program, PLAIN_LOG_1P, small));
}

static weir__value *mish(const weir__call *call) {
    return weir__binary(call->program, PLAIN_MULTIPLY, call->inputs[0],
                        weir__unary(call->program, PLAIN_TANH, softplus(call)));
}

static weir__value *is_infinite(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    bool positive = weir__integer(call, "detect_positive", 1),
         negative = weir__integer(call, "detect_negative", 1);
    weir__require_real(program, x);
    if (!positive && !negative) return weir__filled(program, WEIR_BOOL, x->shape, 0);
    if (positive && negative) x = weir__unary(program, PLAIN_ABS, x);
    return weir__with_number(program, PLAIN_EQUAL, x, positive ? INFINITY : -INFINITY);
}

static weir__value *dropout(const weir__call *call) {
    if (weir__integer_at(call, 2, 0))
        weir__program_fail(call->program, WEIR_ERR_UNSUPPORTED,
                           "it is in training mode; export the model for inference");
    weir__set_output(call, 1, weir__filled(call->program, WEIR_BOOL, call->inputs[0]->shape, 1));
    return call->inputs[0];
}

#define UNARY(kind, name) {kind, unary, 1, 1, .operation = PLAIN_##name}
#define BINARY(kind, name) {kind, binary, 2, 2, .operation = PLAIN_##name}

const weir__operator weir__elementwise_operators[] = {
    UNARY("Abs", ABS),
    UNARY("Ceil", CEIL),
    UNARY("Cos", COS),
    UNARY("Erf", ERF),
    UNARY("Exp", EXP),
    UNARY("Floor", FLOOR),
    UNARY("IsNaN", IS_NAN),
    UNARY("Log", LOG),
    UNARY("Neg", NEGATE),
    UNARY("Not", NOT),
    UNARY("Relu", RELU),
    UNARY("Round", ROUND),
    UNARY("Sigmoid", SIGMOID),
    UNARY("Sign", SIGN),
    UNARY("Sin", SIN),
    UNARY("Sqrt", SQRT),
    UNARY("Tanh", TANH),
    BINARY("Add", ADD),
    BINARY("And", AND),
    BINARY("Div", DIVIDE),
    BINARY("Equal", EQUAL),
    BINARY("Less", LESS),
    BINARY("LessOrEqual", LESS_EQUAL),
    BINARY("Mul", MULTIPLY),
    BINARY("Or", OR),
    BINARY("Sub", SUBTRACT),
    BINARY("Xor", XOR),
    {"Greater", swapped, 2, 2, .operation = PLAIN_LESS},
    {"GreaterOrEqual", swapped, 2, 2, .operation = PLAIN_LESS_EQUAL},
    {"Max", binary, 1, WEIR__ANY_NUMBER, .operation = PLAIN_MAX},
    {"Mean", mean, 1, WEIR__ANY_NUMBER, .operation = PLAIN_ADD},
    {"Min", binary, 1, WEIR__ANY_NUMBER, .operation = PLAIN_MIN},
    {"Sum", binary, 1, WEIR__ANY_NUMBER, .operation = PLAIN_ADD},
    {"Cast", cast, 1, 1, .attributes = "to=" WEIR__TYPE_NUMBERS " round_mode saturate"},
    {"CastLike", cast_like, 2, 2, .attributes = "round_mode saturate", .unread_inputs = WEIR__INPUT_BIT(1)},
    {"Celu", celu, 1, 1, .attributes = "alpha"},
    {"Clip", clip, 1, .max_inputs = 3},
    {"Dropout", dropout, 1, 3, .attributes = "ratio seed", .shape_inputs = WEIR__INPUT_BIT(2)},
    {"Elu", elu, 1, 1, .attributes = "alpha"},
    {"Gelu", gelu, 1, 1, .attributes = "approximate=none|tanh"},
    {"HardSigmoid", hard_sigmoid, 1, 1, .attributes = "alpha beta"},
    {"HardSwish", hard_swish, 1, .max_inputs = 1},
    {"IsInf", is_infinite, 1, 1, .attributes = "detect_negative detect_positive"},
    {"LeakyRelu", leaky_relu, 1, 1, .attributes = "alpha"},
    {"Mish", mish, 1, .max_inputs = 1},
    {"Mod", mod, 2, 2, .attributes = "fmod"},
    {"Pow", power, 2, .max_inputs = 2},
    {"PRelu", prelu, 2, .max_inputs = 2},
    {"Reciprocal", reciprocal, 1, .max_inputs = 1},
    {"Selu", selu, 1, 1, .attributes = "alpha gamma"},
    {"Softplus", softplus, 1, .max_inputs = 1},
    {"Swish", swish, 1, 1, .attributes = "alpha"},
    {"Where", where, 3, .max_inputs = 3},
    {0},
};
