/* The windows of convolutions and pooling. An input of one or two spatial axes gets leading ones of size 1,
 * so there are always three. */
#pragma once

#include "graph/pipeline/model/operators/node.h"

typedef struct {
    int64_t input, output, window, stride, dilation, before, after;
} weir__window_axis;

typedef struct {
    weir__window_axis axes[3];
    uint32_t first; /* the first that the input really has */
} weir__window;

static inline int64_t weir__reach(const weir__window_axis *axis) {
    return (axis->window - 1) * axis->dilation + 1;
}

#define WEIR__WINDOW_ATTRIBUTES \
    "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations kernel_shape pads strides"

/* Reads the attributes for input 0. It leaves out the outputs' sizes, and what auto_pad adds. */
weir__window weir__read_window(const weir__call *call, weir__integers sizes);

/* Sets those, for a window that slides over the input. */
void weir__slide_window(const weir__call *call, weir__window *window);

/* Whether auto_pad asks for padding, and this much of it shared out as it asks. */
bool weir__pads_itself(const weir__call *call);
void weir__share_padding(weir__window_axis *axis, int64_t total, bool has_more_after);

/* From [images, channels, ...] to [images, depth, height, width, channels], and back to that rank. */
weir__value *weir__to_channels_last(weir__program *program, weir__value *x);
weir__value *weir__to_channels_first(weir__program *program, weir__value *x, uint32_t rank);
