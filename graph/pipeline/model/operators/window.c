#include "graph/pipeline/model/operators/window.h"

#include "graph/pipeline/model/program/views.h"

#include <inttypes.h>

/* With this, no sum or product of a window's numbers overflows. */
enum { MAX_WINDOW_NUMBER = 1 << 24 };

static int64_t number_at(const weir__call *call, const char *name, weir__integers list, size_t count,
                         size_t index, int64_t min) {
    if (!list.items) return min;
    if (list.count != count)
        weir__refuse(call->program, "expected %zu %s, found %zu", count, name, list.count);
    if (list.items[index] < min || list.items[index] > MAX_WINDOW_NUMBER)
        weir__refuse(call->program, "expected %s from %" PRId64 " to %d, found %" PRId64, name, min,
                     MAX_WINDOW_NUMBER, list.items[index]);
    return list.items[index];
}

weir__window weir__read_window(const weir__call *call, weir__integers sizes) {
    const weir__value *x = call->inputs[0];
    weir__require_rank(call, x, 3, 5);
    if (!sizes.items) weir__refuse(call->program, "expected the attribute kernel_shape");
    weir__integers strides = weir__integers_named(call, "strides"), pads = weir__integers_named(call, "pads");
    weir__integers dilations = weir__integers_named(call, "dilations");
    uint32_t count = x->shape.rank - 2;
    weir__window window = {.first = 3 - count};
    for (uint32_t i = 0; i < window.first; i++) window.axes[i] = (weir__window_axis){1, 1, 1, 1, 1, 0, 0};
    for (uint32_t i = 0; i < count; i++)
        window.axes[window.first + i] =
            (weir__window_axis){.input = weir__check_stored(call->program, x->shape.sizes[2 + i]),
                                .window = number_at(call, "sizes of the window", sizes, count, i, 1),
                                .stride = number_at(call, "strides", strides, count, i, 1),
                                .dilation = number_at(call, "dilations", dilations, count, i, 1),
                                .before = number_at(call, "pads", pads, 2 * count, i, 0),
                                .after = number_at(call, "pads", pads, 2 * count, count + i, 0)};
    return window;
}

bool weir__pads_itself(const weir__call *call) {
    return weir__text_is(call, "auto_pad", "SAME_UPPER") || weir__text_is(call, "auto_pad", "SAME_LOWER");
}

void weir__share_padding(weir__window_axis *axis, int64_t total, bool has_more_after) {
    int64_t lesser = (total - (total < 0)) / 2;
    axis->before = has_more_after ? lesser : total - lesser;
    axis->after = total - axis->before;
}

void weir__slide_window(const weir__call *call, weir__window *window) {
    bool rounds_up = weir__integer(call, "ceil_mode", 0);
    for (weir__window_axis *axis = window->axes + window->first; axis < window->axes + 3; axis++) {
        if (weir__pads_itself(call)) {
            int64_t last_start = (axis->input - 1) / axis->stride * axis->stride;
            weir__share_padding(axis, WEIR__MAX(last_start + weir__reach(axis) - axis->input, 0),
                                weir__text_is(call, "auto_pad", "SAME_UPPER"));
        }
        int64_t padded = weir__check_stored(call->program, axis->before + axis->input + axis->after);
        int64_t slack = padded - weir__reach(axis) + (rounds_up ? axis->stride - 1 : 0);
        if (slack < 0)
            weir__refuse(call->program, "its window spans %" PRId64 ", but the padded input only %" PRId64,
                         weir__reach(axis), padded);
        axis->output = slack / axis->stride + 1;
        /* No window starts in the padding at the end. */
        if (rounds_up && (axis->output - 1) * axis->stride >= axis->before + axis->input) axis->output--;
    }
}

weir__value *weir__to_channels_last(weir__program *program, weir__value *x) {
    x = weir__move_axis(program, x, 1, x->shape.rank - 1);
    while (x->shape.rank < 5) x = weir__insert_axis(program, x, 1);
    return x;
}

weir__value *weir__to_channels_first(weir__program *program, weir__value *x, uint32_t rank) {
    while (x->shape.rank > rank) x = weir__pick(program, x, 1, 0);
    return weir__move_axis(program, x, rank - 1, 1);
}
