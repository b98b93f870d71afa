/* Hand-written kernels for the CPU device. */
#pragma once

#include "tests/bindings/driver/fixture.h"

#include <weir/cpu_module.h>

/* Every kernel takes this one argument, and runs as one thread unless a test says otherwise. */
typedef struct {
    uint32_t *word;
    uint32_t value;
    cu_condition condition;
} arguments;

typedef enum {
    KERNEL_APPEND, /* Appends `value` to the decimal digits of `word`, so the word spells the order. */
    KERNEL_COUNT,  /* Adds one to `word`, and sets `condition`, if not 0, to whether it is below `value`. */
    KERNEL_GATE,   /* Sets word[1], then sleeps until word[0] is not 0. */
    KERNEL_SPIN,   /* The same, without ever sleeping. */
    KERNEL_SIGNAL, /* Stores `value` in `word`, for others to poll. */
    KERNEL_TRAP,
    KERNEL_WIDE, /* Does nothing with parameters of 1, 8, 2, 12 and 4 bytes and 1 KiB of shared memory. */
    KERNEL_KINDS
} kernel_kind;

extern const weir_cpu_module test_module;
extern cu_module module;
extern cu_function functions[KERNEL_KINDS];

/* Like add_case(), with the module loaded. */
TCase *add_kernel_case(Suite *suite, const char *name);

cu_result try_launch(cu_stream on, kernel_kind kind, arguments args);
void launch(cu_stream on, kernel_kind kind, arguments args);
void launch_labelled(const char *label, cu_stream on, kernel_kind kind, arguments args);

/* The result refers to the arguments until the next call. */
cu_node_params kernel_node(kernel_kind kind, arguments args);

/* Launches a gate kernel. Returns its two words. */
uint32_t *close_gate(cu_stream on);
void open_gate(uint32_t *gate);
