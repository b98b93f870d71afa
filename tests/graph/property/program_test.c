/* Random programs must give what running their ops one at a time gives.
 *
 * Every third program runs over two contexts.
 *
 * WEIR_MODEL_SEED is the first program's seed, and WEIR_MODEL_COUNT how many to run. A failure prints its
 * program and seed. A seed fixes the program and the CPU device's choices, but not how far the device gets
 * between two calls, so a race may need a few tries. */
#include "model_kernels.h"
#include "runner.h"
#include "support.h"

#include <inttypes.h>
#include <stdlib.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || __has_feature(address_sanitizer) || \
    __has_feature(thread_sanitizer)
enum { PROGRAMS = 600 };
#else
enum { PROGRAMS = 3000 };
#endif

/* Time on a GPU is scarce, so there the default count is cut short. */
#define GPU_BUDGET_NS 10000000000ULL

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 0) : otherwise;
}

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
    uint64_t first = setting("WEIR_MODEL_SEED", 1), count = setting("WEIR_MODEL_COUNT", 0), seed = first;
    uint64_t deadline = on_gpu() && !count ? uv_hrtime() + GPU_BUDGET_NS : UINT64_MAX;
    tally totals = {0};
    for (; seed - first < (count ? count : PROGRAMS) && uv_hrtime() < deadline; seed++) {
        _mark_point("WEIR_MODEL_SEED", (int)seed); /* what Check reports after a crash */
        generate_program(&current, seed);
        run_program(&current, module, seed % 3 ? NULL : far, far_module, &totals);
    }
    print_tally(first, seed, &totals);
}
END_TEST

int main(void) {
    Suite *suite = suite_create("property");
    TCase *tests = add_case(suite, "property");
    tcase_set_timeout(tests, getenv("WEIR_MODEL_COUNT") ? 0 : 600);
    tcase_add_test(tests, random_programs_match_the_interpreter);
    return run_suite(suite, false);
}
