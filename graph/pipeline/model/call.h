/* Reading the arguments of a step at certain sizes. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

/* The least and the greatest value that a size may have as an argument of this integer type. */
int64_t weir__integer_min(weir_type type);
int64_t weir__integer_max(weir_type type);

/* The value must fit the type. */
weir_arg weir__integer_arg(weir_type type, int64_t value);

/* The value of a u32 or a u64. */
uint64_t weir__unsigned_value(weir_arg arg);

/* Sets `count` to the extent of the buffer that is this argument, and returns whether that is known. */
bool weir__call_extent(const weir__step_call *call, size_t index, uint64_t *count);

/* Sets the fields of a struct of options of <weir/nn.h>, which must be the one that the parameters are for.
 */
void weir__call_store_options(const weir__step_call *call, void *options);
