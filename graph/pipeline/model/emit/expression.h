/* The expression that one kernel computes for a view, a map or a gather. It takes in as many of the views,
 * maps and gathers before it as fit, and reads the rest from memory. */
#pragma once

#include "graph/pipeline/model/program/program.h"

/* Layouts have the expression's shape. */
typedef struct {
    weir__value *value; /* read from memory; NULL for a number */
    weir__strided layout;
    weir_type number_type;
    plain_number number;

    const weir__value *gather; /* NULL unless the value is its table */
    weir__value *indices;
    weir__strided index_layout;
} weir__leaf;

typedef struct {
    weir__shape shape; /* the result's, with axes split as the views need */
    weir__leaf leaves[PLAIN_MAX_OPERANDS];
    plain_instruction instructions[PLAIN_MAX_INSTRUCTIONS];
    size_t leaf_count, instruction_count;
} weir__expression;

/* With `is_unfused`, it takes in only views. */
void weir__expression_of(weir__program *program, weir__value *value, bool is_unfused,
                         weir__expression *expression);
