/* LSTM and GRU. All the inputs go through one product, and then each step is a product and elementwise work.
 */
#include "graph/pipeline/model/operators/families.h"
#include "graph/pipeline/model/program/layers.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/movement.h"
#include "graph/pipeline/model/program/views.h"

enum { X, INPUT_WEIGHTS, STATE_WEIGHTS, BIASES, LENGTHS, FIRST_STATES, PEEPHOLES = 7 };
enum { HIDDEN, CELL, MAX_STATES };

/* One direction. */
typedef struct {
    const weir__call *call;
    weir__program *program;
    int64_t index, width;
    weir__value *state_weights;          /* [gates * width, width] */
    weir__value *state_bias, *peepholes; /* what is not added to the inputs' product */
    weir__value *states[MAX_STATES];     /* [batch, width] */
} direction;

typedef struct {
    int64_t gates;
    size_t states;
    /* Replaces the states, given this step's part of the inputs' product. */
    void (*step)(direction *d, weir__value *input);
} cell_kind;

/* The activation of the gates is the first, and the others default to tanh. */
static weir__value *activate(const direction *d, size_t which, size_t count, weir__value *x) {
    const weir__attribute *names = weir__attribute_named(d->call, "activations");
    size_t index = (size_t)d->index * count + which;
    plain_operation operation = which ? PLAIN_TANH : PLAIN_SIGMOID;
    if (names && names->texts && index < names->count) {
        operation = strcmp(names->texts[index], "Tanh") == 0 ? PLAIN_TANH : PLAIN_SIGMOID;
        if (strcmp(names->texts[index], "Relu") == 0) operation = PLAIN_RELU;
    }
    float clip = weir__real(d->call, "clip", 0);
    if (clip > 0 && which < 2)
        x = weir__with_number(d->program, PLAIN_MIN, weir__with_number(d->program, PLAIN_MAX, x, -clip),
                              clip);
    return weir__unary(d->program, operation, x);
}

static weir__value *add(const direction *d, weir__value *x, weir__value *y) {
    return weir__binary(d->program, PLAIN_ADD, x, y);
}

static weir__value *multiply(const direction *d, weir__value *x, weir__value *y) {
    return weir__binary(d->program, PLAIN_MULTIPLY, x, y);
}

static weir__value *gate(const direction *d, weir__value *all, int64_t index) {
    return weir__slice(d->program, all, all->shape.rank - 1, index * d->width, d->width);
}

/* The product of a state with the weights of some gates. */
static weir__value *project(const direction *d, weir__value *state, int64_t first, int64_t count) {
    weir__value *weights = weir__slice(d->program, d->state_weights, 0, first * d->width, count * d->width);
    return weir__matmul(d->program, state, weir__transpose(d->program, weights));
}

static weir__value *lstm_gate(const direction *d, weir__value *sums, int64_t index, weir__value *cell) {
    weir__value *x = gate(d, sums, index);
    if (d->peepholes) x = add(d, x, multiply(d, cell, gate(d, d->peepholes, index)));
    return activate(d, 0, 3, x);
}

static void lstm_step(direction *d, weir__value *input) {
    enum { INPUT, OUTPUT, FORGET, CANDIDATE };
    weir__value *sums = add(d, project(d, d->states[HIDDEN], 0, 4), input), *cell = d->states[CELL];
    weir__value *admitted = lstm_gate(d, sums, INPUT, cell), *kept = lstm_gate(d, sums, FORGET, cell);
    if (weir__integer(d->call, "input_forget", 0))
        kept = weir__binary(d->program, PLAIN_SUBTRACT, weir__scalar(d->program, cell->type, 1), admitted);
    cell =
        add(d, multiply(d, kept, cell), multiply(d, admitted, activate(d, 1, 3, gate(d, sums, CANDIDATE))));
    d->states[CELL] = cell;
    d->states[HIDDEN] = multiply(d, lstm_gate(d, sums, OUTPUT, cell), activate(d, 2, 3, cell));
}

static void gru_step(direction *d, weir__value *input) {
    enum { UPDATE, RESET, CANDIDATE };
    bool resets_last = weir__integer(d->call, "linear_before_reset", 0);
    weir__value *hidden = d->states[HIDDEN], *sums = project(d, hidden, 0, resets_last ? 3 : 2);
    sums = add(d, sums, weir__slice(d->program, d->state_bias, 0, 0, sums->shape.sizes[1]));
    weir__value *update = activate(d, 0, 2, add(d, gate(d, sums, UPDATE), gate(d, input, UPDATE)));
    weir__value *reset = activate(d, 0, 2, add(d, gate(d, sums, RESET), gate(d, input, RESET)));
    weir__value *past;
    if (resets_last)
        past = multiply(d, reset, gate(d, sums, CANDIDATE));
    else
        past =
            add(d, project(d, multiply(d, reset, hidden), CANDIDATE, 1), gate(d, d->state_bias, CANDIDATE));
    weir__value *candidate = activate(d, 1, 2, add(d, past, gate(d, input, CANDIDATE)));
    weir__value *change = weir__binary(d->program, PLAIN_SUBTRACT, hidden, candidate);
    d->states[HIDDEN] = add(d, candidate, multiply(d, update, change));
}

static bool is_batch_first(const weir__call *call) {
    return weir__integer(call, "layout", 0);
}

/* An input whose first axis is the direction, or zeros if it is left out. */
static weir__value *part_for(const direction *d, size_t index, weir__shape shape) {
    weir__value *x = weir__optional_input(d->call, index);
    if (!x)
        x = weir__filled(d->program, d->call->inputs[X]->type, shape, 0);
    else if (index >= FIRST_STATES && index < PEEPHOLES && is_batch_first(d->call) && x->shape.rank == 3)
        x = WEIR__PERMUTE(d->program, x, 1, 0, 2);
    weir__require_shape(d->call, "an input", x, shape);
    return weir__pick(d->program, x, 0, d->index);
}

/* Past the end of its sequence, a row keeps its states and gives zeros. */
static weir__value *take_step(direction *d, const cell_kind *kind, weir__value *inputs, int64_t time) {
    weir__program *program = d->program;
    weir__value *before[MAX_STATES] = {d->states[HIDDEN], d->states[CELL]};
    weir__value *lengths = weir__optional_input(d->call, LENGTHS);
    kind->step(d, weir__pick(program, inputs, 0, time));
    weir__value *hidden = d->states[HIDDEN];
    if (!lengths) return hidden;
    weir__require_shape(d->call, "lengths", lengths, WEIR__SHAPE(hidden->shape.sizes[0]));
    weir__value *has_ended =
        weir__with_number(program, PLAIN_LESS_EQUAL, weir__along(program, lengths, 0, 2), (double)time);
    for (size_t i = 0; i < kind->states; i++)
        d->states[i] = weir__select(program, has_ended, before[i], d->states[i]);
    return weir__select(program, has_ended, weir__scalar(program, hidden->type, 0), hidden);
}

/* Reads the weights and the first states, and returns the inputs' product. */
static weir__value *start(direction *d, const cell_kind *kind, weir__value *x, int64_t directions) {
    weir__program *program = d->program;
    int64_t all = kind->gates * d->width;
    d->state_weights = part_for(d, STATE_WEIGHTS, WEIR__SHAPE(directions, all, d->width));
    if (weir__optional_input(d->call, PEEPHOLES))
        d->peepholes = part_for(d, PEEPHOLES, WEIR__SHAPE(directions, 3 * d->width));
    for (size_t i = 0; i < kind->states; i++)
        d->states[i] = part_for(d, FIRST_STATES + i, WEIR__SHAPE(directions, x->shape.sizes[1], d->width));
    weir__value *biases = part_for(d, BIASES, WEIR__SHAPE(directions, 2 * all));
    weir__value *bias = weir__slice(program, biases, 0, 0, all);
    d->state_bias = weir__slice(program, biases, 0, all, all);
    if (kind->step == lstm_step) bias = add(d, bias, d->state_bias);
    weir__value *weights = part_for(d, INPUT_WEIGHTS, WEIR__SHAPE(directions, all, x->shape.sizes[2]));
    return add(d, weir__matmul(program, x, weir__transpose(program, weights)), bias);
}

static weir__value *recur(const weir__call *call, const cell_kind *kind) {
    weir__program *program = call->program;
    weir__value *x = call->inputs[X];
    weir__require_rank(call, x, 3, 3);
    weir__require_rank(call, call->inputs[STATE_WEIGHTS], 3, 3);
    if (is_batch_first(call)) x = WEIR__PERMUTE(program, x, 1, 0, 2);
    int64_t steps = x->shape.sizes[0], directions = weir__text_is(call, "direction", "bidirectional") ? 2 : 1;
    if (!x->count || !call->inputs[STATE_WEIGHTS]->count || steps > WEIR__MAX_VALUES)
        weir__refuse(program, "expected a sequence of 1 to %d steps that are not empty", WEIR__MAX_VALUES);

    weir__value **hidden = weir__program_take(program, (size_t)steps, sizeof *hidden);
    weir__value *sequences[2], *last[MAX_STATES][2]; /* each with the axis of the directions */
    for (int64_t index = 0; index < directions; index++) {
        direction d = {call, program, index, .width = call->inputs[STATE_WEIGHTS]->shape.sizes[2]};
        weir__value *inputs = start(&d, kind, x, directions);
        bool is_reversed = index == 1 || weir__text_is(call, "direction", "reverse");
        for (int64_t step = 0; step < steps; step++) {
            int64_t time = is_reversed ? steps - 1 - step : step;
            hidden[time] = weir__insert_axis(program, take_step(&d, kind, inputs, time), 0);
        }
        sequences[index] = weir__insert_axis(program, weir__concat(program, hidden, (size_t)steps, 0), 2);
        for (size_t i = 0; i < kind->states; i++) last[i][index] = weir__insert_axis(program, d.states[i], 0);
    }
    for (size_t i = 0; i < kind->states; i++) {
        weir__value *state = weir__concat(program, last[i], (size_t)directions, 0);
        weir__set_output(call, 1 + i, is_batch_first(call) ? WEIR__PERMUTE(program, state, 1, 0, 2) : state);
    }
    /* As [step, batch, direction, width], which is how the next layer takes it. */
    weir__value *y = weir__concat(program, sequences, (size_t)directions, 2);
    return is_batch_first(call) ? WEIR__PERMUTE(program, y, 1, 0, 2, 3)
                                : WEIR__PERMUTE(program, y, 0, 2, 1, 3);
}

static weir__value *lstm(const weir__call *call) {
    return recur(call, &(cell_kind){.gates = 4, .states = 2, .step = lstm_step});
}

static weir__value *gru(const weir__call *call) {
    return recur(call, &(cell_kind){.gates = 3, .states = 1, .step = gru_step});
}

#define SHARED \
    "activations=Sigmoid|Tanh|Relu clip direction=forward|reverse|bidirectional hidden_size layout "

const weir__operator weir__recurrent_operators[] = {
    {"GRU", gru, 3, 6, .attributes = SHARED "linear_before_reset"},
    {"LSTM", lstm, 3, 8, .attributes = SHARED "input_forget"},
    {0},
};
