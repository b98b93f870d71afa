/* The table of operators, in a part for each file. Each part ends with an entry that has no kind. */
#pragma once

#include "graph/pipeline/model/operators/node.h"

extern const weir__operator weir__attention_operators[], weir__constant_operators[], weir__conv_operators[],
    weir__einsum_operators[], weir__elementwise_operators[], weir__padding_operators[],
    weir__indexing_operators[], weir__norm_operators[], weir__pool_operators[], weir__product_operators[],
    weir__recurrent_operators[], weir__reduction_operators[], weir__resize_operators[],
    weir__view_operators[];

#define WEIR__INPUT_BIT(index) (1u << (index))
