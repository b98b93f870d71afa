/* Random programs must give what running their ops one at a time gives. Every third runs over two contexts. A
 * failure prints its program and seed. */
#include "model_kernels.h"
#include "runner.h"
#include "seeds.h"

#include <inttypes.h>

static void print_tally(uint64_t first, uint64_t end, const tally *totals) {
    printf("seeds %" PRIu64 " to %" PRIu64 ": %zu values compared", first, end - 1, totals->cells_compared);
    printf(", %zu eager and %zu frozen turns", totals->eager_turns, totals->frozen_turns);
    for (weir_status status = WEIR_OK; status < WEIR_PENDING; status++)
        if (totals->runs_by_status[status])
            printf(", %zu %s", totals->runs_by_status[status], weir_status_name(status));
    putchar('\n');
    fflush(stdout);
}

START_TEST(random_programs_match_the_interpreter) {
    static program current;
    WEIR_AUTO weir_module *module = model_kernels_load(ctx, &err);
    WEIR_AUTO weir_context *far = open_context(on_gpu() ? (weir_context_options){.own = true}
                                                        : (weir_context_options){.device = "cpu:1"});
    WEIR_AUTO weir_module *far_module = model_kernels_load(far, &err);
    ck_assert_msg(module && far_module, "%s", err.message);
    tally totals = {0};
    seed_range seeds = seeds_for(1);
    for (; has_seed(&seeds); seeds.current++) {
        generate_program(&current, seeds.current);
        run_program(&current, module, seeds.current % 3 ? NULL : far, far_module, &totals);
    }
    print_tally(seeds.first, seeds.current, &totals);
}
END_TEST

void add_program_tests(TCase *tests) {
    tcase_add_test(tests, random_programs_match_the_interpreter);
}
