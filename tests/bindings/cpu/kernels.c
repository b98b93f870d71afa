#include "kernels.h"

#include "bindings/cpu/api/control.h"

#include <weir/device/cpu_thread.h>

#include <sched.h>
#include <stdatomic.h>

cu_module module;
cu_function functions[KERNEL_KINDS];

static _Atomic uint32_t *shared_word(uint32_t *word) {
    return (_Atomic uint32_t *)word;
}

static void run_append(struct weir_cpu_thread *thread, void **params) {
    (void)thread;
    const arguments *args = params[0];
    *args->word = *args->word * 10 + args->value;
}

static void run_count(struct weir_cpu_thread *thread, void **params) {
    const arguments *args = params[0];
    ++*args->word;
    if (args->condition) thread->services->set_condition(thread, args->condition, *args->word < args->value);
}

static void run_gate(struct weir_cpu_thread *thread, void **params) {
    const arguments *args = params[0];
    atomic_store(shared_word(&args->word[1]), 1);
    while (!atomic_load(shared_word(args->word))) thread->services->sleep(thread, 1000);
}

static void run_spin(struct weir_cpu_thread *thread, void **params) {
    (void)thread;
    const arguments *args = params[0];
    atomic_store(shared_word(&args->word[1]), 1);
    while (!atomic_load(shared_word(args->word))) sched_yield();
}

static void run_signal(struct weir_cpu_thread *thread, void **params) {
    (void)thread;
    const arguments *args = params[0];
    atomic_store(shared_word(args->word), args->value);
}

static void run_trap(struct weir_cpu_thread *thread, void **params) {
    (void)params;
    thread->services->trap(thread);
}

static void run_wide(struct weir_cpu_thread *thread, void **params) {
    (void)thread, (void)params;
}

static const uint32_t one_argument[] = {sizeof(arguments)}, mixed_sizes[] = {1, 8, 2, 12, 4};

static const weir_cpu_kernel kernels[KERNEL_KINDS] = {
    [KERNEL_APPEND] = {"append", run_append, one_argument, 1, 0},
    [KERNEL_COUNT] = {"count", run_count, one_argument, 1, 0},
    [KERNEL_GATE] = {"gate", run_gate, one_argument, 1, 0},
    [KERNEL_SPIN] = {"spin", run_spin, one_argument, 1, 0},
    [KERNEL_SIGNAL] = {"signal", run_signal, one_argument, 1, 0},
    [KERNEL_TRAP] = {"trap", run_trap, one_argument, 1, 0},
    [KERNEL_WIDE] = {"wide", run_wide, mixed_sizes, 5, 1024},
};

const weir_cpu_module test_module = {WEIR_CPU_MODULE_MAGIC, KERNEL_KINDS, kernels};

static void load_module(void) {
    OK(cu->ModuleLoadDataEx(&module, &test_module, 0, NULL, NULL));
    for (int kind = 0; kind < KERNEL_KINDS; kind++) {
        OK(cu->ModuleGetFunction(&functions[kind], module, kernels[kind].name));
        OK(cu->FuncLoad(functions[kind]));
    }
}

static void unload_module(void) {
    weir__cpu_reset_controls();
    cu->CtxSetCurrent(context);
    cu->ModuleUnload(module);
}

TCase *add_kernel_case(Suite *suite, const char *name) {
    TCase *tests = add_case(suite, name);
    tcase_add_checked_fixture(tests, load_module, unload_module);
    return tests;
}

cu_result try_launch(cu_stream on, kernel_kind kind, arguments args) {
    void *params[] = {&args};
    return cu->LaunchKernel(functions[kind], 1, 1, 1, 1, 1, 1, 0, on, params, NULL);
}

void launch(cu_stream on, kernel_kind kind, arguments args) {
    /* Check writes to a file at each assertion, which is too slow for the long loops. */
    cu_result result = try_launch(on, kind, args);
    if (result) ck_abort_msg("launching %s failed with %u", kernels[kind].name, result);
}

void launch_labelled(const char *label, cu_stream on, kernel_kind kind, arguments args) {
    cu->set_label(label);
    launch(on, kind, args);
    cu->set_label(NULL);
}

cu_node_params kernel_node(kernel_kind kind, arguments args) {
    static arguments kept;
    static void *params[] = {&kept};
    kept = args;
    cu_node_params node = {.type = CU__GRAPH_NODE_TYPE_KERNEL};
    node.kernel = (cu_kernel_params){.func = functions[kind],
                                     .gridDimX = 1,
                                     .gridDimY = 1,
                                     .gridDimZ = 1,
                                     .blockDimX = 1,
                                     .blockDimY = 1,
                                     .blockDimZ = 1,
                                     .kernelParams = params};
    return node;
}

uint32_t *close_gate(cu_stream on) {
    uint32_t *gate = pinned_words(2);
    launch(on, KERNEL_GATE, (arguments){.word = gate});
    return gate;
}

void open_gate(uint32_t *gate) {
    atomic_store(shared_word(gate), 1);
}
