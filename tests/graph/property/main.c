#include "expect.h"
#include "seeds.h"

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
#define GPU_BUDGET_NS UINT64_C(10000000000)

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtoull(text, NULL, 0) : otherwise;
}

seed_range seeds_for(uint64_t weight) {
    uint64_t first = setting("WEIR_MODEL_SEED", 1), count = setting("WEIR_MODEL_COUNT", 0);
    uint64_t budget = weight == 1 ? GPU_BUDGET_NS : GPU_BUDGET_NS / 5;
    uint64_t deadline = on_gpu() && !count ? uv_hrtime() + budget : UINT64_MAX;
    return (seed_range){first, first, first + ((count ? count : PROGRAMS) + weight - 1) / weight, deadline};
}

bool has_seed(const seed_range *seeds) {
    _mark_point("WEIR_MODEL_SEED", (int)seeds->current);
    return seeds->current < seeds->end && uv_hrtime() < seeds->deadline;
}

int main(void) {
    static const struct {
        const char *name;
        void (*add)(TCase *tests);
    } cases[] = {{"programs", add_program_tests},
                 {"repeats", add_repeat_tests},
                 {"memory", add_memory_tests},
                 {"fairness", add_fairness_tests},
                 {"rows", add_rows_tests}};
    Suite *suite = suite_create("property");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        TCase *tests = add_case(suite, cases[i].name);
        tcase_set_timeout(tests, getenv("WEIR_MODEL_COUNT") ? 0 : 600);
        cases[i].add(tests);
    }
    return run_suite(suite, false);
}
