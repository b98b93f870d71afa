/* Runs a program through weir, and fails the test where that differs from the interpreter. */
#pragma once

#include "program.h"

/* Shows that the programs reach what they are meant to. */
typedef struct {
    size_t runs_by_status[WEIR_PENDING];
    size_t cells_compared;
    size_t eager_turns, frozen_turns; /* of control flow, in runs that succeeded */
    size_t as_graphs, evictions, through_templates;
} tally;

/* It uses the fixture's loop and context, and makes a runtime of its own. That also gets `far`, unless it is
 * NULL, on which `far_module` is loaded. */
void run_program(const program *p, weir_module *module, weir_context *far, weir_module *far_module,
                 tally *totals);

/* Runs variations of a repeatable program, one after another on one runtime. It changes the program's nodes.
 */
void repeat_program(program *p, int rounds, weir_module *module, tally *totals);
