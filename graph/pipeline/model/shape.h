/* Sizes and shapes, at the sizes that the reporter has. */
#pragma once

#include "graph/pipeline/model/model.h"

bool weir__model_evaluate(const weir__size *size, const weir__reporter *reporter, int64_t *value);

/* A weight must have been loaded. It may block for a shape that a network gives. A failure leaves `shape` as
 * it was. */
bool weir__model_shape(const weir__model *model, const weir__model_tensor *tensor,
                       const weir__reporter *reporter, weir_tensor *shape);

/* The name of the dimension that the axis is, or NULL. */
const char *weir__model_axis_name(const weir__model *model, const weir__model_tensor *tensor, size_t axis);

bool weir__same_shape(const weir_tensor *a, const weir_tensor *b);
