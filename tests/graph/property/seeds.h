/* Which random cases a property test runs.
 *
 * WEIR_MODEL_SEED is the first seed, and WEIR_MODEL_COUNT how many programs to run. A seed fixes the case and
 * the CPU device's choices, but not how far the device gets between two calls, so a race may need a few
 * tries.
 */
#pragma once

#include "support.h"

typedef struct {
    uint64_t first, current, end;
    uint64_t deadline; /* by uv_hrtime() */
} seed_range;

/* For a test whose cases each cost as much as `weight` programs. */
seed_range seeds_for(uint64_t weight);

/* Whether there is a current seed. It tells Check which, for the report of a crash or a failure. */
bool has_seed(const seed_range *seeds);

void add_program_tests(TCase *tests);
void add_repeat_tests(TCase *tests);
void add_memory_tests(TCase *tests);
void add_fairness_tests(TCase *tests);
void add_rows_tests(TCase *tests);
