#pragma once

#include "graph/pipeline/model/operators/node.h"

enum { WEIR__MIN_OPSET = 11, WEIR__MAX_OPSET = 29 };

/* NULL if there is none. */
const weir__operator *weir__operator_of(const char *kind);

/* False if the operator does not take the attribute, or one of its values. `lacking` then says which, as in
 * "mode=area". */
bool weir__takes_attribute(const weir__operator *definition, const weir__attribute *attribute, char *lacking,
                           size_t size);
