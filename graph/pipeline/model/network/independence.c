#include "graph/pipeline/model/network/independence.h"

#include "graph/pipeline/model/network/compile.h"
#include "graph/pipeline/model/network/lower.h"
#include "graph/pipeline/model/network/row_rules.h"
#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/order.h"

#include <string.h>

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

/* A map's operation, with one of its inputs if that is a scalar constant. */
static weir__key arithmetic_of(weir__program *program, const weir__value *map, size_t input) {
    plain_number number = {0};
    weir__value *operand = map->inputs[input];
    bool is_scalar = weir__source_of(operand)->count == 1 && weir__is_uniform(program, operand, &number);
    uint64_t bits = (uint64_t)number.integer,
             kind = (uint64_t)map->as.operation << 8 | input << 1 | is_scalar;
    return (weir__key){weir__pointer((kind + 1) << 32 | bits >> 32), (uint32_t)bits};
}

static size_t map_inputs(const weir__value *value) {
    return value->primitive == WEIR__MAP ? value->input_count : 0;
}

static weir__table list_arithmetic(weir__program *program) {
    weir__table known = {0};
    weir__values values = computed_values(program);
    for (size_t i = 0; i < values.count; i++) {
        for (size_t input = 0; input < map_inputs(values.items[i]); input++) {
            weir__key key = arithmetic_of(program, values.items[i], input);
            if (!weir__table_get(&known, key) &&
                !weir__table_put(&known, &program->arena, key, values.items[i]))
                weir__program_no_memory(program);
        }
    }
    return known;
}

/* Fails if the program has arithmetic that the other lacks, as when a model divides by the number of rows. */
static void require_arithmetic_in(weir__program *other, weir__program *program) {
    weir__table known = list_arithmetic(other);
    weir__values values = computed_values(program);
    for (size_t i = 0; i < values.count; i++) {
        program->origin = values.items[i]->origin;
        for (size_t input = 0; input < map_inputs(values.items[i]); input++)
            if (!weir__table_get(&known, arithmetic_of(program, values.items[i], input)))
                weir__refuse(program, "a row may depend on the number of rows");
    }
}

static void check_output(const weir__twin_programs *pair, const weir__row_trial *trials,
                         weir__program *programs, size_t index, const char *name) {
    weir__twins twins = {{programs[0].outputs.items[index], programs[1].outputs.items[index]}};
    programs[0].origin = NULL;
    for (size_t trial = 0; trial < WEIR__TRIAL_COUNT; trial++) {
        const weir__value *output = programs[trial].outputs.items[index];
        if (!has_same_other_axes(output, twins.at[0]) || (size_t)output->shape.sizes[0] != trials[trial].rows)
            weir__refuse(&programs[0], "the output '%s' does not have the batch as its first axis alone",
                         name);
    }
    int64_t count = weir__count_in_row(pair, twins);
    if (!are_twins(twins.at[0], twins.at[1]) || (count && !weir__have_rows(pair, twins, count)))
        refuse(pair, twins.at[0]);
}

static void compare(const weir__network *network, const weir__row_trial trials[WEIR__TRIAL_COUNT],
                    weir__program *programs) {
    weir__ports ports = network->graph.ports;
    for (size_t trial = 0; trial < WEIR__TRIAL_COUNT; trial++) {
        weir__value **values = weir__program_take(&programs[trial], ports.input_count, sizeof *values);
        weir__lower_graph(&programs[trial], &network->graph, trials[trial].inputs, 0, true, values);
    }
    const weir__twin_programs pair = {{&programs[0], &programs[1]},
                                      {(int64_t)trials[0].rows, (int64_t)trials[1].rows}};
    weir__values first = computed_values(&programs[0]), second = computed_values(&programs[1]);
    for (size_t i = 0; i < first.count; i++) {
        if (i == second.count) refuse(&pair, first.items[i]);
        first.items[i]->twin = second.items[i];
        follow(&pair, (weir__twins){{first.items[i], second.items[i]}});
    }
    for (size_t i = 0; i < ports.output_count; i++)
        check_output(&pair, trials, programs, i, ports.outputs[i].name);
    require_arithmetic_in(&programs[2], &programs[1]);
    require_arithmetic_in(&programs[1], &programs[2]);
}

/* This is apart so that a jump leaves none of the caller's variables undefined. */
__attribute__((noinline)) static void try_to_compare(const weir__network *network,
                                                     const weir__row_trial trials[WEIR__TRIAL_COUNT],
                                                     weir__program *programs) {
    if (setjmp(programs[0].on_failure)) return;
    if (setjmp(programs[1].on_failure)) return;
    if (setjmp(programs[2].on_failure)) return;
    compare(network, trials, programs);
}

static void prove(weir__network *network, const weir__row_trial trials[WEIR__TRIAL_COUNT],
                  weir_error *error) {
    weir__program programs[WEIR__TRIAL_COUNT];
    for (size_t i = 0; i < WEIR__TRIAL_COUNT; i++) programs[i] = weir__program_for(network, error);
    try_to_compare(network, trials, programs);
    for (size_t i = 0; i < WEIR__TRIAL_COUNT; i++) weir__program_free(&programs[i]);
}

/* Each trial's rows, and then its inputs' shapes. NULL if host memory has run out. */
static size_t *list_shapes(const weir__row_trial trials[WEIR__TRIAL_COUNT], size_t input_count,
                           size_t *bytes) {
    *bytes = WEIR__TRIAL_COUNT * (1 + input_count * WEIR_MAX_RANK) * sizeof(size_t);
    size_t *shapes = weir__calloc(1, *bytes), *next = shapes;
    if (!shapes) return NULL;
    for (const weir__row_trial *trial = trials; trial < trials + WEIR__TRIAL_COUNT; trial++) {
        *next++ = trial->rows;
        for (size_t i = 0; i < input_count; i++, next += WEIR_MAX_RANK)
            memcpy(next, trial->inputs[i].shape, trial->inputs[i].rank * sizeof(size_t));
    }
    return shapes;
}

static bool was_proved(const weir__network *network, const size_t *shapes, size_t bytes) {
    for (size_t i = 0; i < WEIR__MAX_PROOFS && network->proofs[i]; i++)
        if (memcmp(network->proofs[i], shapes, bytes) == 0) return true;
    return false;
}

/* Takes the shapes. */
static void keep_proof(weir__network *network, size_t *shapes) {
    size_t **oldest = &network->proofs[network->proof_count++ % WEIR__MAX_PROOFS];
    free(*oldest);
    *oldest = shapes;
}

/* A proof takes longer than a plan, and the batchers of several loops ask for the same ones. */
weir_status weir__network_check_rows(weir__network *network, const weir__row_trial trials[WEIR__TRIAL_COUNT],
                                     weir_error *error) {
    size_t bytes, *shapes = list_shapes(trials, network->graph.ports.input_count, &bytes);
    if (!shapes) return weir__no_memory(error);
    pthread_mutex_lock(&network->compile_lock);
    bool is_known = was_proved(network, shapes, bytes);
    if (!is_known) prove(network, trials, error);
    if (is_known || error->status)
        free(shapes);
    else
        keep_proof(network, shapes);
    pthread_mutex_unlock(&network->compile_lock);
    return error->status;
}
