#include "generate.h"

#include "decode_kernels.h"
#include "interrupt.h"
#include "step.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

/* With a second step queued behind the one that runs, the device never waits for the host. */
enum { QUEUED = 2, MAX_INSTANCES = 16 };

typedef struct {
    weir_runtime *runtime;
    const config *shape;
    const options *chosen;
    weir_npy_writer *logits;
    summary *speed;
    weir_error *error;
    bool reader_left;
} generator;

/* A place in a sequence's queue: the step, bound to the memory that it answers in. */
typedef struct {
    struct feeder *owner;
    weir_device_op *step;
    uint32_t token;
    float *logits;
    bool answered;
} turn;

/* The host's side of a sequence: it queues steps and takes their answers. Step i takes turn i % QUEUED. */
typedef struct feeder {
    generator *shared;
    sequence state;
    turn turns[QUEUED];
    uint32_t number;
    uint32_t steps, submitted, taken; /* the most steps to run, and how many are queued and answered so far */
    uint64_t last_token_at;
    bool ended;
} feeder;

static bool is_running(const feeder *self) {
    return !self->ended && !self->shared->reader_left && !self->shared->error->status && !interrupt_arrived();
}

static void print_token(feeder *self, uint32_t token) {
    generator *shared = self->shared;
    summary_count(shared->speed, &self->last_token_at, shared->error);
    if (shared->chosen->prompt_count > 1) printf("%u ", self->number);
    if (printf("%u\n", token) >= 0 && !fflush(stdout)) return;
    if (errno == EPIPE)
        shared->reader_left = true;
    else
        weir_fail(shared->error, WEIR_ERR_USER, "stdout: %s", strerror(errno));
}

static weir_callback on_step;

static void fill_queue(feeder *self) {
    while (is_running(self) && self->submitted < self->steps && self->submitted < self->taken + QUEUED) {
        turn *next = &self->turns[self->submitted++ % QUEUED];
        next->answered = false;
        weir_unref(weir_submit(self->shared->runtime, weir_ref(next->step),
                               WEIR_SUBMIT_OPTIONS(.on_done = on_step, .data = next), self->shared->error));
    }
}

static void take_answer(feeder *self, const turn *answer) {
    generator *shared = self->shared;
    uint32_t token = answer->token;
    bool generated = ++self->taken >= self->state.prompt_length;
    if (shared->logits && (generated || shared->chosen->prompt_logits))
        weir_npy_append(shared->logits, answer->logits, shared->shape->vocabulary, shared->error);
    self->ended = generated && !shared->chosen->ignore_end && config_is_end(shared->shape, token);
    fill_queue(self);
    if (generated) print_token(self, token);
}

static void on_step(weir_future *future, const weir_error *failure, void *data) {
    (void)future;
    turn *done = data;
    feeder *self = done->owner;
    if (failure) weir_fail(self->shared->error, failure->status, "%s", failure->message);
    done->answered = true;
    /* The next step does not depend on the copy of this one's token, so it may call back first. */
    while (is_running(self) && self->taken < self->submitted && self->turns[self->taken % QUEUED].answered)
        take_answer(self, &self->turns[self->taken % QUEUED]);
}

/* The last token of the prompt gives the first new one. */
static uint32_t steps_for(const options *chosen, uint32_t number) {
    return chosen->prompts[number].length - 1 + chosen->max_tokens;
}

static void feeder_init(feeder *self, generator *shared, uint32_t number, uint32_t room,
                        weir_device_op *step) {
    const options *chosen = shared->chosen;
    const prompt *start = &chosen->prompts[number];
    uint32_t vocabulary = shared->shape->vocabulary;
    *self = (feeder){.shared = shared,
                     .state = {.temperature = chosen->temperature, .seed = chosen->seed + number},
                     .number = number,
                     .steps = steps_for(chosen, number)};
    weir_error cause = {0};
    if (sequence_init(&self->state, weir_runtime_context(shared->runtime), shared->shape, room, start->tokens,
                      start->length, &cause))
        weir_fail(shared->error, cause.status,
                  "prompt %u: no cache for %u positions (the longest prompt and --max-tokens): %s", number,
                  room, cause.message);
    for (turn *each = self->turns; each < self->turns + QUEUED; each++) {
        each->owner = self;
        if (shared->logits && !(each->logits = calloc(vocabulary, sizeof *each->logits)))
            weir_fail(shared->error, WEIR_ERR_NO_MEMORY, "out of memory");
        each->step = step_bind(weir_ref(step), &self->state, &each->token, each->logits, vocabulary);
    }
}

static void feeder_free(feeder *self) {
    for (turn *each = self->turns; each < self->turns + QUEUED; each++) {
        weir_unref(each->step);
        free(each->logits);
    }
    sequence_free(&self->state);
}

/* The op that every sequence binds: a replay, unless it is to run eagerly. */
static weir_device_op *make_step(const generator *self, const model *weights, uint32_t room) {
    WEIR_AUTO weir_module *kernels = decode_kernels_load(weir_runtime_context(self->runtime), self->error);
    weir_device_op *step = step_describe(kernels, weights, room, self->logits != NULL);
    if (self->chosen->eager) return step;
    uint32_t instances = QUEUED * self->chosen->prompt_count;
    if (instances > MAX_INSTANCES) instances = MAX_INSTANCES;
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(
        self->runtime, step, WEIR_GRAPH_OPTIONS(.instances = instances, .max_instances = instances),
        self->error);
    return weir_op_replay(graph);
}

weir_status generate(weir_runtime *runtime, const model *weights, const options *chosen,
                     weir_npy_writer *logits, summary *speed, weir_error *error) {
    generator self = {runtime, &weights->config, chosen, logits, speed, .error = error};
    uint32_t room = 0, count = 0;
    for (uint32_t i = 0; i < chosen->prompt_count; i++)
        if (steps_for(chosen, i) > room) room = steps_for(chosen, i);

    feeder feeders[MAX_SEQUENCES];
    weir_device_op *step = make_step(&self, weights, room);
    for (; count < chosen->prompt_count && !error->status; count++)
        feeder_init(&feeders[count], &self, count, room, step);
    weir_unref(step);

    interrupt_watch();
    for (uint32_t i = 0; i < count; i++) fill_queue(&feeders[i]);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT); /* only queued steps keep it alive */
    for (uint32_t i = 0; i < count; i++) feeder_free(&feeders[i]);
    return error->status;
}
