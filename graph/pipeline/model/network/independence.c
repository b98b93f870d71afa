#include "graph/pipeline/model/network/independence.h"

#include "graph/pipeline/model/network/compile.h"
#include "graph/pipeline/model/network/lower.h"
#include "graph/pipeline/model/network/row_rules.h"
#include "graph/pipeline/model/program/order.h"

const size_t weir__trial_rows[WEIR__TRIAL_COUNT] = {3, 7, 1};

static _Noreturn void refuse(const weir__twin_programs *pair, const weir__value *value) {
    pair->programs[0]->origin = value->origin;
    weir__refuse(pair->programs[0], "a row may depend on other rows, on its place or on their number");
}

static weir__values computed_values(weir__program *program) {
    weir__values live = weir__live_values(program), computed = {0};
    for (size_t i = 0; i < live.count; i++)
        if (!live.items[i]->is_constant) weir__values_add(program, &computed, live.items[i]);
    return computed;
}

static bool are_twins(const weir__value *a, const weir__value *b) {
    if (!a || !b) return a == b;
    return a->is_constant ? b->is_constant : a->twin == b;
}

static bool do_same_work(weir__twins twins) {
    const weir__value *a = twins.at[0], *b = twins.at[1];
    if (a->primitive != b->primitive || a->type != b->type || a->input_count != b->input_count) return false;
    for (size_t i = 0; i < a->input_count; i++)
        if (!are_twins(a->inputs[i], b->inputs[i])) return false;
    /* The parameters of these two are strides, which follow the sizes. */
    if (a->primitive == WEIR__VIEW || a->primitive == WEIR__GATHER) return true;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): unused bytes are 0. */
    return memcmp(&a->as, &b->as, sizeof a->as) == 0;
}

static bool has_only_shared_inputs(const weir__twin_programs *pair, weir__twins twins) {
    for (size_t i = 0; i < twins.at[0]->input_count; i++)
        if (twins.at[0]->inputs[i] && !weir__are_shared(pair, weir__twin_inputs(twins, i))) return false;
    return true;
}

static bool has_same_other_axes(const weir__value *a, const weir__value *b) {
    if (!a->shape.rank || a->shape.rank != b->shape.rank) return false;
    weir__shape of_a = weir__shape_without(&a->shape, 0), of_b = weir__shape_without(&b->shape, 0);
    return weir__shape_equals(&of_a, &of_b);
}

/* Gives the first twin its row stride, or gives both one fingerprint if the rows share them. */
static void follow(const weir__twin_programs *pair, weir__twins twins) {
    weir__value *a = twins.at[0], *b = twins.at[1];
    if (!do_same_work(twins)) refuse(pair, a);
    if (a->primitive == WEIR__VIEW) {
        weir__find_row_stride(pair, twins); /* what uses a view that has none decides whether it needs one */
    } else if (weir__shape_equals(&a->shape, &b->shape) && has_only_shared_inputs(pair, twins)) {
        b->fingerprint = a->fingerprint;
    } else {
        if (a->primitive != WEIR__INPUT)
            a->row_stride = weir__infer_row_stride(pair, twins);
        else if (has_same_other_axes(a, b))
            a->row_stride = weir__count_in_row(pair, twins);
        if (!a->row_stride) refuse(pair, a);
    }
}

static void check_output(const weir__twin_programs *pair, weir__program *programs, size_t index,
                         const char *name) {
    weir__twins twins = {{programs[0].outputs.items[index], programs[1].outputs.items[index]}};
    programs[0].origin = NULL;
    for (size_t trial = 0; trial < WEIR__TRIAL_COUNT; trial++) {
        const weir__value *output = programs[trial].outputs.items[index];
        if (!has_same_other_axes(output, twins.at[0]) ||
            (size_t)output->shape.sizes[0] != weir__trial_rows[trial])
            weir__refuse(&programs[0], "the output '%s' does not have the batch as its first axis alone",
                         name);
    }
    int64_t count = weir__count_in_row(pair, twins);
    if (!are_twins(twins.at[0], twins.at[1]) || (count && !weir__have_rows(pair, twins, count)))
        refuse(pair, twins.at[0]);
}

static void compare(const weir__network *network, weir_tensor *const inputs[WEIR__TRIAL_COUNT],
                    weir__program *programs) {
    weir__ports ports = network->graph.ports;
    for (size_t trial = 0; trial < WEIR__TRIAL_COUNT; trial++) {
        weir__value **values = weir__program_take(&programs[trial], ports.input_count, sizeof *values);
        weir__lower_graph(&programs[trial], &network->graph, inputs[trial], 0, true, values);
    }
    const weir__twin_programs pair = {{&programs[0], &programs[1]},
                                      {(int64_t)weir__trial_rows[0], (int64_t)weir__trial_rows[1]}};
    weir__values first = computed_values(&programs[0]), second = computed_values(&programs[1]);
    for (size_t i = 0; i < first.count; i++) {
        if (i == second.count) refuse(&pair, first.items[i]);
        first.items[i]->twin = second.items[i];
        follow(&pair, (weir__twins){{first.items[i], second.items[i]}});
    }
    for (size_t i = 0; i < ports.output_count; i++) check_output(&pair, programs, i, ports.outputs[i].name);
}

/* This is apart so that a jump leaves none of the caller's variables undefined. */
__attribute__((noinline)) static void try_to_compare(const weir__network *network,
                                                     weir_tensor *const inputs[WEIR__TRIAL_COUNT],
                                                     weir__program *programs) {
    if (setjmp(programs[0].on_failure)) return;
    if (setjmp(programs[1].on_failure)) return;
    if (setjmp(programs[2].on_failure)) return;
    compare(network, inputs, programs);
}

weir_status weir__network_check_rows(weir__network *network, weir_tensor *const inputs[WEIR__TRIAL_COUNT],
                                     weir_error *error) {
    weir__program programs[WEIR__TRIAL_COUNT];
    pthread_mutex_lock(&network->compile_lock);
    for (size_t i = 0; i < WEIR__TRIAL_COUNT; i++) programs[i] = weir__program_for(network, error);
    try_to_compare(network, inputs, programs);
    for (size_t i = 0; i < WEIR__TRIAL_COUNT; i++) weir__program_free(&programs[i]);
    pthread_mutex_unlock(&network->compile_lock);
    return error->status;
}
