#include "generate.h"

#include "decode_kernels.h"
#include "interrupt.h"
#include "step.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* With a second step queued behind the one that runs, the device never waits for the host. */
enum { QUEUE_DEPTH = 2, MAX_INSTANCES = 16 };

typedef struct {
    weir_runtime *runtime;
    const config *shape;
    const options *given;
    weir_npy_writer *logits;
    summary *speed;
    weir_error *error;
    bool pipe_is_closed;
} generator;

/* The step, bound to the memory that receives its results. */
typedef struct {
    struct sequence_runner *owner;
    weir_device_op *step;
    uint32_t token;
    float *logits;
    bool is_done;
} queue_entry;

/* The host's side of a sequence: it queues steps and takes their results. Step i uses entry i % QUEUE_DEPTH.
 */
typedef struct sequence_runner {
    generator *shared;
    sequence state;
    queue_entry queue[QUEUE_DEPTH];
    uint32_t number;
    uint32_t steps;            /* to run, unless it ends early */
    uint32_t submitted, taken; /* steps so far, and the results of those */
    uint64_t last_token_at;
    bool ended;
} sequence_runner;

static bool is_running(const sequence_runner *self) {
    return !self->ended && !self->shared->pipe_is_closed && !self->shared->error->status &&
           !interrupt_arrived();
}

static void print_token(sequence_runner *self, uint32_t token) {
    generator *shared = self->shared;
    summary_count(shared->speed, &self->last_token_at, shared->error);
    if (shared->given->prompt_count > 1) printf("%u ", self->number);
    if (printf("%u\n", token) >= 0 && !fflush(stdout)) return;
    if (errno == EPIPE)
        shared->pipe_is_closed = true;
    else
        weir_fail(shared->error, WEIR_ERR_USER, "stdout: %s", strerror(errno));
}

static weir_callback on_step;

static void fill_queue(sequence_runner *self) {
    while (is_running(self) && self->submitted < self->steps && self->submitted < self->taken + QUEUE_DEPTH) {
        queue_entry *next = &self->queue[self->submitted++ % QUEUE_DEPTH];
        next->is_done = false;
        weir_unref(weir_submit(self->shared->runtime, weir_ref(next->step),
                               WEIR_SUBMIT_OPTIONS(.on_done = on_step, .data = next), self->shared->error));
    }
}

static void take_result(sequence_runner *self, const queue_entry *entry) {
    generator *shared = self->shared;
    uint32_t token = entry->token;
    self->taken++;
    bool generated = self->taken >= self->state.prompt_length;
    if (shared->logits && (generated || shared->given->prompt_logits))
        weir_npy_append(shared->logits, entry->logits, shared->shape->vocabulary, shared->error);
    self->ended = generated && !shared->given->ignore_end && config_is_end(shared->shape, token);
    fill_queue(self);
    if (generated) print_token(self, token);
}

static void on_step(weir_future *future, const weir_error *failure, void *data) {
    (void)future;
    queue_entry *done = data;
    sequence_runner *self = done->owner;
    if (failure) weir_fail(self->shared->error, failure->status, "%s", failure->message);
    done->is_done = true;
    /* The next step does not depend on the copy of this one's token, so it may call back first. */
    while (is_running(self) && self->taken < self->submitted &&
           self->queue[self->taken % QUEUE_DEPTH].is_done)
        take_result(self, &self->queue[self->taken % QUEUE_DEPTH]);
}

/* The last token of the prompt gives the first new one. */
static uint32_t steps_for(const options *given, uint32_t number) {
    return given->prompts[number].length - 1 + given->max_tokens;
}

static void runner_init(sequence_runner *self, generator *shared, uint32_t number, uint32_t max_steps,
                        weir_device_op *step) {
    const options *given = shared->given;
    const prompt *start = &given->prompts[number];
    uint32_t vocabulary = shared->shape->vocabulary;
    *self = (sequence_runner){.shared = shared,
                              .state = {.temperature = given->temperature, .seed = given->seed + number},
                              .number = number,
                              .steps = steps_for(given, number)};
    weir_error cause = {0};
    if (sequence_init(&self->state, weir_runtime_context(shared->runtime), shared->shape, max_steps,
                      start->tokens, start->length, &cause))
        weir_fail(shared->error, cause.status,
                  "prompt %u: no cache for %u positions (the longest prompt and --max-tokens): %s", number,
                  max_steps, cause.message);
    for (queue_entry *each = self->queue; each < self->queue + QUEUE_DEPTH; each++) {
        each->owner = self;
        if (shared->logits) {
            each->logits = calloc(vocabulary, sizeof *each->logits);
            if (!each->logits) weir_fail(shared->error, WEIR_ERR_NO_MEMORY, "out of memory");
        }
        each->step = step_bind(weir_ref(step), &self->state, &each->token, each->logits, vocabulary);
    }
}

static void runner_free(sequence_runner *self) {
    for (queue_entry *each = self->queue; each < self->queue + QUEUE_DEPTH; each++) {
        weir_unref(each->step);
        free(each->logits);
    }
    sequence_free(&self->state);
}

/* The op that every sequence binds: a replay, unless it is to run eagerly. */
static weir_device_op *make_step(const generator *self, const model *weights, uint32_t max_steps) {
    WEIR_AUTO weir_module *kernels = decode_kernels_load(weir_runtime_context(self->runtime), self->error);
    weir_device_op *step = step_describe(kernels, weights, max_steps, self->logits != NULL);
    if (self->given->eager) return step;
    uint32_t instances = QUEUE_DEPTH * self->given->prompt_count;
    if (instances > MAX_INSTANCES) instances = MAX_INSTANCES;
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(
        self->runtime, step, WEIR_GRAPH_OPTIONS(.instances = instances, .max_instances = instances),
        self->error);
    return weir_op_replay(graph);
}

weir_status generate(weir_runtime *runtime, const model *weights, const options *given,
                     weir_npy_writer *logits, summary *speed, weir_error *error) {
    generator self = {runtime, &weights->config, given, logits, speed, .error = error};
    uint32_t max_steps = 0, count = 0;
    for (uint32_t i = 0; i < given->prompt_count; i++)
        if (steps_for(given, i) > max_steps) max_steps = steps_for(given, i);

    sequence_runner runners[MAX_SEQUENCES];
    weir_device_op *step = make_step(&self, weights, max_steps);
    for (; count < given->prompt_count && !error->status; count++)
        runner_init(&runners[count], &self, count, max_steps, step);
    weir_unref(step);

    interrupt_watch();
    for (uint32_t i = 0; i < count; i++) fill_queue(&runners[i]);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT); /* only queued steps keep it alive */
    for (uint32_t i = 0; i < count; i++) runner_free(&runners[i]);
    return error->status;
}
