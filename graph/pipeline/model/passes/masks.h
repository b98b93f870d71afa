/* What is added to attention's scores, sorted into what its kernel has the cheapest way to apply. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* Starts as {0}, apart from the first field. The values are NULL or have the scores' shape. */
typedef struct {
    bool is_narrow; /* the kernel has 16-bit numbers, in which the least number is taken for minus infinity */
    bool is_causal;
    weir__value *key_mask; /* of bool; it varies only with the sequence and the key */
    weir__value *bias;
} weir__masks;

/* `term` is [batch, heads, queries, keys]. */
void weir__masks_add(weir__program *program, weir__masks *masks, weir__value *term);
