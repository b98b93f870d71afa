/* Random clients each ask again as soon as they are answered, and all need one thing of which there is too
 * little. Within a priority, no request may be overtaken again and again. */
#include "freezing.h"
#include "random.h"
#include "seeds.h"

#include <inttypes.h>

enum { MAX_CLIENTS = 10, REQUESTS = 120, SMALL = 16, LARGE = 16 * 1024 };

typedef enum { INSTANCE, STAGING, STREAM, CALL, MEMORY, SHORTAGES } shortage;

typedef struct {
    struct load *load;
    weir_priority priority;
    shortage needs;
    int asked_as;  /* its request's number, or 0 if it has none */
    int overtaken; /* by how many later requests of its priority */
    uint32_t in[LARGE], out[SMALL];
    weir_buffer *own;
} client;

typedef struct load {
    uint64_t seed;
    weir_graph *graph;
    int client_count, asked, calls;
    client clients[MAX_CLIENTS];
} load;

static weir_device_op *request_of(client *c) {
    WEIR_AUTO weir_buffer *temp = weir_temp(WEIR_U32, MIB / sizeof(uint32_t)), *start = view(temp, 0, 1);
    switch (c->needs) {
    case INSTANCE: return replay_on_host(c->load->graph, c->in, c->out, SMALL);
    case STAGING: return upload(c->own, c->in);
    case STREAM: return add(c->own, 1);
    case CALL: return count_call(&c->load->calls);
    case MEMORY: return fill(start, 1);
    default: return weir_op_empty(); /* it needs only its callback */
    }
}

static void ask(client *c);

static void on_answer(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    client *answered = data;
    load *all = answered->load;
    if (error) ck_abort_msg("seed %" PRIu64 ": %s", all->seed, error->message);
    for (client *c = all->clients; c < all->clients + all->client_count; c++) {
        if (c->priority != answered->priority || !c->asked_as || c->asked_as >= answered->asked_as) continue;
        if (++c->overtaken > 3 * MAX_CLIENTS)
            ck_abort_msg("seed %" PRIu64 ": request %d is starved of shortage %d", all->seed, c->asked_as,
                         c->needs);
    }
    answered->asked_as = 0;
    if (all->asked < REQUESTS) ask(answered);
}

static void ask(client *c) {
    c->asked_as = ++c->load->asked;
    c->overtaken = 0;
    weir_unref(submit_with(request_of(c),
                           WEIR_SUBMIT_OPTIONS(.on_done = on_answer, .data = c, .priority = c->priority)));
}

/* Each shortage lets one request be served at a time, so a slow thread cannot let others pass. */
static void run_load(load *all, dice *d, shortage kind) {
    uint32_t streams = kind == STAGING || kind == STREAM ? 1 : between(d, 1, 8);
    remake_runtime(
        WEIR_RUNTIME_OPTIONS(.streams = streams, .staging_bytes = 3 * MIB,
                             .policy = kind == STAGING ? WEIR_POLICY_SINGLE : WEIR_POLICY_DEFAULT));
    all->graph = freeze_with(request(SMALL), WEIR_GRAPH_OPTIONS(.max_instances = 1));
    all->client_count = (int)between(d, 3, MAX_CLIENTS);
    uint32_t high_share = 50 * below(d, 3);
    for (int i = 0; i < all->client_count; i++) {
        client *c = &all->clients[i];
        *c = (client){
            .load = all, .needs = kind == CALL && i == 0 ? SHORTAGES : kind, .own = new_u32(LARGE, 0)};
        /* Calls take turns with callbacks whatever the priorities, so those are the same here. */
        c->priority = chance(d, high_share) ? WEIR_PRIORITY_HIGH : WEIR_PRIORITY_NORMAL;
        if (kind == CALL) c->priority = all->clients[0].priority;
    }
    for (int i = 0; i < all->client_count; i++) ask(&all->clients[i]);
    uv_run(loop, UV_RUN_DEFAULT);
    ck_assert_uint_eq(counter(WEIR_RUNTIME_COMPLETED), REQUESTS);
    for (int i = 0; i < all->client_count; i++) weir_unref(all->clients[i].own);
    weir_unref(all->graph);
}

START_TEST(no_request_is_starved) {
    static load all;
    remake_context((weir_context_options){.device_cap = 7 * MIB / 4}, NULL);
    for (seed_range seeds = seeds_for(30); has_seed(&seeds); seeds.current++) {
        dice d = {seeds.current};
        all.seed = seeds.current;
        all.asked = 0;
        weir_testing_seed(chance(&d, 50) ? seeds.current : 0);
        run_load(&all, &d, seeds.current % SHORTAGES);
    }
}
END_TEST

void add_fairness_tests(TCase *tests) {
    tcase_add_test(tests, no_request_is_starved);
}
