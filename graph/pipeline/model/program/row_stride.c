#include "graph/pipeline/model/program/row_stride.h"

/* Whether stepping along the axis goes through every row in turn, perhaps with several steps in each. */
static bool crosses_rows(int64_t size, int64_t step, int64_t stride, int64_t rows) {
    return step > 0 && stride % step == 0 && size % (stride / step * rows) == 0;
}

int64_t weir__row_stride_through(const weir__strided *layout, int64_t stride, int64_t rows,
                                 weir__strided *one_row) {
    weir__strided axes = weir__coalesce(layout), alone = axes;
    int64_t found = 0, span = 1, period = stride * rows;
    int64_t first = axes.offset % period, last = first; /* of the places that it takes in a row */
    alone.offset = axes.offset / period * stride + first;
    for (uint32_t axis = axes.shape.rank; axis-- > 0; span *= axes.shape.sizes[axis]) {
        int64_t size = axes.shape.sizes[axis], step = axes.strides[axis];
        if (step % period == 0) {
            alone.strides[axis] = step / rows;
            continue;
        }
        if (!found && crosses_rows(size, step, stride, rows)) {
            alone.shape.sizes[axis] = size / rows;
            size = stride / step;
            found = span * size;
        }
        if (step < 0)
            first += (size - 1) * step;
        else
            last += (size - 1) * step;
    }
    *one_row = weir__coalesce(&alone);
    return first >= 0 && last < stride ? found : 0;
}

bool weir__repeats_for_each_row(const weir__strided *layout, int64_t stride, int64_t rows,
                                weir__strided *one_row) {
    weir__strided axes = weir__coalesce(layout);
    int64_t span = 1;
    for (uint32_t axis = axes.shape.rank; axis-- > 0; span *= axes.shape.sizes[axis]) {
        int64_t end = span * axes.shape.sizes[axis];
        if (end <= stride) continue;
        if (axes.strides[axis] != 0 || stride % span != 0 || end % (stride * rows) != 0) return false;
        axes.shape.sizes[axis] /= rows;
        *one_row = weir__coalesce(&axes);
        return true;
    }
    return false;
}
