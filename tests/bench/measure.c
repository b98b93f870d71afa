#include "measure.h"

#include "bare.h"
#include "bench.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ROUNDS = 10 };

double now_us(void) {
    return (double)uv_hrtime() / 1e3;
}

double process_cpu_us(void) {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (double)used.tv_sec * 1e6 + (double)used.tv_nsec / 1e3;
}

void samples_add(struct samples *samples, double value) {
    if (samples->count == samples->capacity) {
        samples->capacity = samples->capacity ? 2 * samples->capacity : 4096;
        double *grown = realloc(samples->values, samples->capacity * sizeof *grown);
        if (!grown) die("out of memory");
        samples->values = grown;
    }
    samples->values[samples->count++] = value;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double samples_quantile(struct samples *samples, double fraction) {
    if (!samples->count) die("nothing was measured");
    qsort(samples->values, samples->count, sizeof *samples->values, ascending);
    size_t rank = (size_t)(fraction * (double)samples->count);
    return samples->values[rank < samples->count ? rank : samples->count - 1];
}

void samples_free(struct samples *samples) {
    free(samples->values);
    samples->values = NULL;
    samples->count = samples->capacity = 0;
}

figure summarize(struct samples *samples) {
    figure summary = {samples_quantile(samples, 0.5), samples_quantile(samples, 0.99)};
    samples_free(samples);
    return summary;
}

void add_detail(struct result *result, double value, const char *name_format, ...) {
    if (result->detail_count == MAX_DETAILS) die("a row has too many details");
    struct detail *detail = &result->details[result->detail_count++];
    detail->value = value;
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(detail->name, sizeof detail->name, name_format, arguments);
    va_end(arguments);
}

void compare(struct result *result, size_t trials, trial *with_weir, trial *with_driver, void *state) {
    struct samples weir = {0}, baseline = {0};
    size_t rounds = trials < MAX_ROUNDS ? trials : MAX_ROUNDS, per_round = trials / rounds;
    for (size_t round = 0; round <= rounds; round++) {
        for (size_t i = 0; i < per_round; i++) samples_add(&weir, with_weir(state));
        bare_enter();
        for (size_t i = 0; i < per_round; i++) samples_add(&baseline, with_driver(state));
        bare_leave();
        if (round == 0) weir.count = baseline.count = 0; /* the warm-up */
    }
    result->weir = summarize(&weir);
    result->baseline = summarize(&baseline);
    result->has_baseline = true;
}
