/* Resize, one axis at a time. Each output is a weighted sum of a few inputs, which are found here. */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

#include <math.h>

enum { ROI = 1, SCALES, SIZES };

typedef struct {
    uint32_t axis;
    int64_t input, output;
    double scale;
    double start, end; /* of the region, as parts of the input */
} resized_axis;

static bool transforms_by(const weir__call *call, const char *mode) {
    return weir__text_is(call, "coordinate_transformation_mode", mode);
}

/* Where an output lies in the input. */
static double source_of(const weir__call *call, const resized_axis *axis, int64_t index) {
    double place = (double)index, input = (double)axis->input, output = (double)axis->output;
    double centred = (place + 0.5) / axis->scale - 0.5, part = output > 1 ? place / (output - 1) : 0.5;
    if (transforms_by(call, "asymmetric")) return place / axis->scale;
    if (transforms_by(call, "tf_half_pixel_for_nn")) return centred + 0.5;
    if (transforms_by(call, "align_corners")) return output > 1 ? place * (input - 1) / (output - 1) : 0;
    if (transforms_by(call, "pytorch_half_pixel")) return output > 1 ? centred : 0;
    if (transforms_by(call, "half_pixel_symmetric")) return centred + (input - output / axis->scale) / 2;
    if (transforms_by(call, "tf_crop_and_resize"))
        return (axis->start + part * (axis->end - axis->start)) * (input - 1);
    return centred;
}

/* A place that rounding has moved off a pixel or a half is put back. */
static double nearest_to(const weir__call *call, double source) {
    if (fabs(source * 2 - rint(source * 2)) < 1e-9) source = rint(source * 2) / 2;
    if (weir__text_is(call, "nearest_mode", "floor")) return floor(source);
    if (weir__text_is(call, "nearest_mode", "ceil")) return ceil(source);
    return weir__text_is(call, "nearest_mode", "round_prefer_ceil") ? floor(source + 0.5)
                                                                    : ceil(source - 0.5);
}

static int64_t clamp_to_input(const resized_axis *axis, double place) {
    return (int64_t)fmin(fmax(place, 0), (double)(axis->input - 1));
}

typedef struct {
    bool is_cubic, excludes_outside;
    double a;       /* the cubic's coefficient */
    double squeeze; /* below 1, the filter widens against aliasing */
    int64_t taps;
} filter;

static filter filter_for(const weir__call *call, const resized_axis *axis) {
    filter made = {.is_cubic = weir__text_is(call, "mode", "cubic"),
                   .excludes_outside = weir__integer(call, "exclude_outside", 0),
                   .a = weir__real(call, "cubic_coeff_a", -0.75f),
                   .squeeze = weir__integer(call, "antialias", 0) ? fmin(axis->scale, 1) : 1};
    made.taps = 2 * (int64_t)fmin(ceil((made.is_cubic ? 2 : 1) / made.squeeze), INT32_MAX);
    return made;
}

static double weight_at(const filter *with, double distance) {
    double x = fabs(distance) * with->squeeze, a = with->a;
    if (!with->is_cubic) return fmax(1 - x, 0);
    if (x <= 1) return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? a * (((x - 5) * x + 8) * x - 4) : 0;
}

static weir__value *interpolate(const weir__call *call, weir__value *x, const resized_axis *axis) {
    weir__program *program = call->program;
    filter with = filter_for(call, axis);
    int64_t count = weir__multiply_sizes(program, with.taps, axis->output);
    int64_t *places = weir__take_folded(program, count, sizeof *places); /* as [tap][output] */
    float *weights = weir__take_folded(program, count, sizeof *weights);
    for (int64_t i = 0; i < axis->output; i++) {
        double source = source_of(call, axis, i), first = floor(source) + 1 - (double)with.taps / 2,
               total = 0;
        for (int64_t tap = 0; tap < with.taps; tap++) {
            double place = first + (double)tap;
            bool is_dropped = with.excludes_outside && (place < 0 || place >= (double)axis->input);
            places[tap * axis->output + i] = clamp_to_input(axis, place);
            weights[tap * axis->output + i] = is_dropped ? 0 : (float)weight_at(&with, place - source);
            total += weights[tap * axis->output + i];
        }
        for (int64_t tap = 0; tap < with.taps; tap++) weights[tap * axis->output + i] /= (float)total;
    }
    weir__value *sum = NULL;
    for (int64_t first = 0; first < count; first += axis->output) {
        weir__shape shape = WEIR__SHAPE(axis->output);
        weir__value *term =
            weir__gather(program, x, axis->axis, weir__literal(program, WEIR_I64, shape, places + first));
        weir__value *weight = weir__along(program, weir__literal(program, WEIR_F32, shape, weights + first),
                                          axis->axis, x->shape.rank);
        term = weir__binary(program, PLAIN_MULTIPLY, weir__cast(program, term, WEIR_F32), weight);
        sum = sum ? weir__binary(program, PLAIN_ADD, sum, term) : term;
    }
    return sum;
}

static weir__value *take_nearest(const weir__call *call, weir__value *x, const resized_axis *axis) {
    weir__program *program = call->program;
    int64_t *places = weir__take_folded(program, axis->output, sizeof *places);
    for (int64_t i = 0; i < axis->output; i++)
        places[i] = clamp_to_input(axis, nearest_to(call, source_of(call, axis, i)));
    return weir__gather(program, x, axis->axis,
                        weir__literal(program, WEIR_I64, WEIR__SHAPE(axis->output), places));
}

static weir__value *extrapolate(const weir__call *call, weir__value *y, const resized_axis *axis) {
    weir__program *program = call->program;
    bool *is_inside = weir__take_folded(program, axis->output, sizeof *is_inside);
    for (int64_t i = 0; i < axis->output; i++) {
        double source = source_of(call, axis, i);
        is_inside[i] = source >= 0 && source <= (double)(axis->input - 1);
    }
    weir__value *condition = weir__literal(program, WEIR_BOOL, WEIR__SHAPE(axis->output), is_inside);
    return weir__select(program, weir__along(program, condition, axis->axis, y->shape.rank), y,
                        weir__scalar(program, y->type, weir__real(call, "extrapolation_value", 0)));
}

/* NULL if the input is left out or empty. */
static const double *numbers_at(const weir__call *call, size_t index, size_t count) {
    weir__value *input = weir__constant_at(call, index);
    if (!input || !input->count) return NULL;
    if ((size_t)input->count != count)
        weir__refuse(call->program, "expected %zu numbers in input %zu", count, index);
    return weir__fold_reals(call->program, input);
}

static void set_sizes(const weir__call *call, resized_axis *axes, size_t count) {
    const double *scales = numbers_at(call, SCALES, count), *sizes = numbers_at(call, SIZES, count);
    if (!scales && !sizes) weir__refuse(call->program, "expected scales or sizes");
    bool is_not_larger = weir__text_is(call, "keep_aspect_ratio_policy", "not_larger");
    bool keeps_ratio =
        sizes && (is_not_larger || weir__text_is(call, "keep_aspect_ratio_policy", "not_smaller"));
    double common = NAN;
    for (size_t i = 0; i < count; i++) {
        axes[i].scale = sizes ? sizes[i] / (double)axes[i].input : scales[i];
        common = is_not_larger ? fmin(common, axes[i].scale) : fmax(common, axes[i].scale);
    }
    for (size_t i = 0; i < count; i++) {
        if (keeps_ratio) axes[i].scale = common;
        double exact = axes[i].scale * (double)axes[i].input;
        double output = sizes ? floor(exact + 0.5) : floorf((float)exact);
        if (!axes[i].input && (!sizes || sizes[i] == 0)) output = 0;
        if (!(output >= 0 && output <= (double)WEIR__MAX_STORED_ELEMENTS))
            weir__refuse(call->program, "the size of axis %u is negative or overflows", axes[i].axis);
        axes[i].output = (int64_t)output;
    }
}

static weir__value *resize(const weir__call *call) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[0];
    weir__integers given = weir__integers_named(call, "axes");
    weir__axis_set(call, given, x->shape.rank);
    size_t count = given.items ? given.count : x->shape.rank;
    const double *region =
        transforms_by(call, "tf_crop_and_resize") ? numbers_at(call, ROI, 2 * count) : NULL;
    resized_axis axes[WEIR_MAX_RANK];
    for (size_t i = 0; i < count; i++) {
        uint32_t axis = weir__axis(call, given.items ? given.items[i] : (int64_t)i, x->shape.rank);
        axes[i] = (resized_axis){axis, x->shape.sizes[axis], .start = region ? region[i] : 0,
                                 .end = region ? region[count + i] : 1};
    }
    set_sizes(call, axes, count);

    bool interpolates = weir__text_is(call, "mode", "linear") || weir__text_is(call, "mode", "cubic");
    weir__value *y = x;
    for (const resized_axis *axis = axes; axis < axes + count; axis++) {
        if (axis->output == axis->input && (axis->scale == 1 || !axis->input) && axis->start == 0 &&
            axis->end == 1)
            continue;
        y = interpolates && axis->output ? interpolate(call, y, axis) : take_nearest(call, y, axis);
    }
    for (size_t i = 0; region && i < count; i++) y = extrapolate(call, y, &axes[i]);
    if (!weir__is_real(x->type) && y->type != x->type) { /* a cubic overshoots */
        y = weir__with_wide(program, PLAIN_MAX, weir__unary(program, PLAIN_ROUND, y),
                            weir__extreme_of(program, x->type, false));
        y = weir__with_wide(program, PLAIN_MIN, y, weir__extreme_of(program, x->type, true));
    }
    return weir__cast(program, y, x->type);
}

const weir__operator weir__resize_operators[] = {
    {"Resize", resize, 1, 4,
     .attributes =
         "antialias axes cubic_coeff_a exclude_outside extrapolation_value mode=nearest|linear|cubic "
         "keep_aspect_ratio_policy=stretch|not_larger|not_smaller "
         "nearest_mode=round_prefer_floor|round_prefer_ceil|floor|ceil "
         "coordinate_transformation_mode=half_pixel|half_pixel_symmetric|pytorch_half_pixel|align_corners|"
         "asymmetric|tf_half_pixel_for_nn|tf_crop_and_resize",
     .shape_inputs = ~WEIR__INPUT_BIT(0)},
    {0},
};
