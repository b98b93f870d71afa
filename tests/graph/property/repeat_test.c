/* Random programs run again and again, with new values, sizes and aliasing, and must give what the
 * interpreter does each time: with the graph cache on, off and tiny, and through templates. */
#include "model_kernels.h"
#include "runner.h"
#include "seeds.h"

#include <inttypes.h>

enum { ROUNDS = 40 };
typedef enum { CACHE_ON, CACHE_OFF, CACHE_TINY, TEMPLATES, WAYS } way;

static void set_way(program *p, way chosen) {
    p->runtime.choose_stream = NULL;
    p->uses_templates = chosen == TEMPLATES;
    if (chosen == CACHE_OFF) p->runtime.graph_cache_entries = WEIR_GRAPH_CACHE_OFF;
    if (chosen == CACHE_TINY) {
        p->runtime.graph_cache_entries = 1;
        p->runtime.graph_cache_host_bytes = 256 << 10;
        p->runtime.graph_cache_device_bytes = (256 << 10) + 512;
    }
}

START_TEST(repeated_programs_match_the_interpreter) {
    static const char *const names[] = {"cache on", "cache off", "tiny cache", "templates"};
    static program current;
    WEIR_AUTO weir_module *module = model_kernels_load(ctx, &err);
    ck_assert_msg(module, "%s", err.message);
    tally totals = {0};
    seed_range seeds = seeds_for(ROUNDS);
    for (; has_seed(&seeds); seeds.current++) {
        generate_repeatable_program(&current, seeds.current);
        set_way(&current, (way)_i);
        repeat_program(&current, ROUNDS, module, &totals);
    }
    printf("%s, seeds %" PRIu64 " to %" PRIu64
           ": %zu values compared, %zu runs succeeded, %zu as graphs, %zu through "
           "templates, %zu refused, %zu evictions\n",
           names[_i], seeds.first, seeds.current - 1, totals.cells_compared, totals.runs_by_status[WEIR_OK],
           totals.as_graphs, totals.through_templates, totals.runs_by_status[WEIR_ERR_INVALID],
           totals.evictions);
    fflush(stdout);
    if (_i == CACHE_OFF) ck_assert_uint_eq(totals.as_graphs, 0);
    if (seeds.current - seeds.first < 10) return; /* so few may all be of a kind that stays eager */
    if (_i == CACHE_ON || _i == CACHE_TINY) ck_assert_uint_gt(totals.as_graphs, 0);
    if (_i == TEMPLATES) ck_assert_uint_gt(totals.through_templates, 0);
}
END_TEST

void add_repeat_tests(TCase *tests) {
    tcase_add_loop_test(tests, repeated_programs_match_the_interpreter, 0, WAYS);
}
