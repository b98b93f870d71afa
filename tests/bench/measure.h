/* Clocks, samples and the figures made from them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

double now_us(void);

/* Of every thread: the loop's, weir's own and the driver's. */
double process_cpu_us(void);

/* It starts as {0}. */
struct samples {
    double *values;
    size_t count, capacity;
};

void samples_add(struct samples *samples, double value);
double samples_quantile(struct samples *samples, double fraction);
void samples_free(struct samples *samples);

/* A p99 of 0 means that the row has none. */
typedef struct {
    double value, p99;
} figure;

/* The median and the p99. It frees the samples. */
figure summarize(struct samples *samples);

enum { MAX_DETAILS = 64 };

struct result {
    figure weir, baseline;
    bool has_baseline;
    size_t detail_count;
    struct detail {
        char name[64];
        double value;
    } details[MAX_DETAILS];
};

/* A further figure, whose name ends in its unit. */
void add_detail(struct result *result, double value, const char *name_format, ...)
    __attribute__((format(printf, 3, 4)));

/* Does a row's work once, checks the outcome, and returns the microseconds that count. */
typedef double trial(void *state);

/* Times `trials` of each side. They take turns, so that a drift in the machine's speed reaches both. */
void compare(struct result *result, size_t trials, trial *with_weir, trial *with_driver, void *state);
