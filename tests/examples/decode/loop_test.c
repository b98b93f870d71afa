#include "program.h"

#include <fcntl.h>
#include <jansson.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static tiny_model *model;

static void save_model(void) {
    model = tiny_new((tiny_shape){.qwen3 = true, .layers = 1, 16, 24, 2, 1, 16, 41});
    tiny_save(model);
}

static void free_model(void) {
    tiny_free(model);
}

#define SAMPLING ". --temperature 1 --max-tokens 10 "
#define SAME_TOKENS(a, b) (memcmp(a, b, 10 * sizeof(unsigned)) == 0)

START_TEST(sequences_together_equal_each_alone_with_its_seed) {
    run together = start_decode(SAMPLING "--seed 7 --json", "1 2 3\n40\r\n1 2 3");
    run alone[] = {start_decode(SAMPLING "--seed 7 --prompt 1~2~3", ""),
                   start_decode(SAMPLING "--seed 8 --prompt 40", ""),
                   start_decode(SAMPLING "--seed 9 --prompt 1~2~3 --eager", "")};
    ASSERT_EXITS(together, 0, "{");
    for (size_t i = 0; i < LENGTH(alone); i++) {
        ASSERT_EXITS(alone[i], 0, "");
        ck_assert_uint_eq(together.counts[i], 10);
        ck_assert_uint_eq(alone[i].counts[0], 10);
        ck_assert_msg(SAME_TOKENS(together.tokens[i], alone[i].tokens[0]), "sequence %zu differs", i);
    }
    ck_assert_msg(!SAME_TOKENS(together.tokens[0], together.tokens[2]), "the seed makes no difference");

    json_t *report = json_loads(strrchr(together.err, '{'), 0, NULL);
    const char *device;
    int tokens;
    double rate, median;
    ck_assert_msg(!json_unpack(report, "{ss si sF sF}", "device", &device, "tokens", &tokens,
                               "tokens_per_second", &rate, "us_per_token_p50", &median),
                  "%s", together.err);
    ck_assert_msg(strstr(device, on_gpu() ? "cuda" : "cpu") && tokens == 30 && rate > 0 && median > 0, "%s",
                  together.err);
    json_decref(report);
}

static size_t first_place(const unsigned *tokens, unsigned token) {
    size_t place = 0;
    while (tokens[place] != token) place++;
    return place;
}

START_TEST(the_end_token_stops_only_its_own_sequence) {
    const char *input = "1 2 3\n4\n";
    run whole = start_decode(SAMPLING, input);
    ASSERT_EXITS(whole, 0, "");
    size_t last = 2; /* a token that only the first sequence has, and has there first */
    while (last < 9 &&
           (first_place(whole.tokens[0], whole.tokens[0][last]) < last ||
            memmem(whole.tokens[1], 10 * sizeof(unsigned), &whole.tokens[0][last], sizeof(unsigned))))
        last++;
    ck_assert_uint_lt(last, 9);

    char changes[64];
    snprintf(changes, sizeof changes, "{'eos_token_id': [%u]}", whole.tokens[0][last]);
    tiny_save_config(model, changes);
    run stopped = start_decode(SAMPLING, input), ignoring = start_decode(SAMPLING "--ignore-end", input);
    ASSERT_EXITS(stopped, 0, "");
    ASSERT_EXITS(ignoring, 0, "");
    ck_assert_uint_eq(stopped.counts[0], last + 1);
    ck_assert_mem_eq(stopped.tokens[0], whole.tokens[0], (last + 1) * sizeof(unsigned));
    ck_assert(stopped.counts[1] == 10 && SAME_TOKENS(stopped.tokens[1], whole.tokens[1]));
    ck_assert(ignoring.counts[0] == 10 && SAME_TOKENS(ignoring.tokens[0], whole.tokens[0]));
}

/* Its tokens are more than a pipe holds, so on no device can it finish before they are read. */
static run start_endless(void) {
    run endless =
        start_decode("--random config.json --prompt 1 --max-tokens 1000000 --json --logits l.npy", "");
    ck_assert_int_ne(ungetc(fgetc(endless.out), endless.out), EOF);
    return endless;
}

START_TEST(tokens_stream_until_ctrl_c_and_keep_their_logits) {
    run endless = start_endless();
    ck_assert_int_eq(kill(endless.child, SIGINT), 0);
    ASSERT_EXITS(endless, 0, "tokens_per_second");
    ck_assert_msg(endless.counts[0] > 0 && endless.counts[0] < 1000000, "%zu tokens", endless.counts[0]);
    free(read_logits("l.npy", endless.counts[0], model->shape.vocabulary));
}

START_TEST(a_reader_that_leaves_is_no_failure) {
    run endless = start_endless();
    ck_assert_ptr_nonnull(freopen("/dev/null", "r", endless.out));
    ASSERT_EXITS(endless, 0, "tokens_per_second");
}

static bool has_ended(pid_t child) {
    siginfo_t ending = {0};
    ck_assert_int_eq(waitid(P_PID, (id_t)child, &ending, WEXITED | WNOHANG | WNOWAIT), 0);
    return ending.si_pid != 0;
}

/* The loop sticks in the middle of a row of logits, so no step is fast enough to end the program first. */
START_TEST(a_second_ctrl_c_kills_it_even_if_the_loop_is_stuck) {
    if (UNDER_TSAN && skip("ThreadSanitizer holds a signal back until a blocked write returns")) return;
    ck_assert_int_eq(mkfifo("stalled", S_IRWXU), 0);
    int stalled = open("stalled", O_RDWR | O_CLOEXEC), capacity = fcntl(stalled, F_SETPIPE_SZ, 4096);
    ck_assert_int_gt(capacity, 0);
    char changes[64], byte;
    snprintf(changes, sizeof changes, "{'vocab_size': %d}", capacity / 2); /* a row fills the pipe twice */
    tiny_save_config(model, changes);
    run stuck = start_decode("--random config.json --prompt 1 --logits stalled", "");
    for (int i = 0; i < 512; i++) ck_assert_int_eq(read(stalled, &byte, 1), 1); /* well past the header */
    while (!has_ended(stuck.child)) {
        ck_assert_int_eq(kill(stuck.child, SIGINT), 0);
        uv_sleep(20);
    }
    ASSERT_EXITS(stuck, -SIGINT, "");
    ck_assert_str_eq(stuck.err, "");
    close(stalled);
}

START_TEST(a_refused_config_names_the_field) {
    static const char *const mistakes[][2] = {
        {"{'model_type': 'gpt2'}", "model_type"},
        {"{'hidden_act': 'gelu'}", "hidden_act"},
        {"{'attention_bias': true}", "attention_bias"},
        {"{'mlp_bias': true}", "mlp_bias"},
        {"{'use_sliding_window': true, 'sliding_window': 4}", "sliding_window"},
        {"{'rope_scaling': {'rope_type': 'yarn', 'factor': 4.0}}", "rope_scaling"},
        {"{'rope_parameters': {'rope_type': 'yarn', 'rope_theta': 1e6}}", "rope_parameters"},
        {"{'quantization_config': {'quant_method': 'fp8'}}", "quantization_config"},
        {"{'hidden_size': 20}", "hidden_size"},
        {"{'intermediate_size': -8}", "intermediate_size"},
        {"{'head_dim': 48}", "head_dim"},
        {"{'num_key_value_heads': 3}", "num_key_value_heads"},
        {"{'vocab_size': '41'}", "vocab_size"},
        {"{'num_hidden_layers': null}", "num_hidden_layers"},
        /* These are supported, but are not what the weights hold. */
        {"{'num_hidden_layers': 2}", "model.layers.1."},
        {"{'intermediate_size': 32}", "model.layers.0.mlp."},
    };
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        tiny_save_config(model, mistakes[i][0]);
        run refused = start_decode(". --device cpu --prompt 1 --max-tokens 1", "");
        ASSERT_EXITS(refused, 1, mistakes[i][1]);
        ck_assert_uint_eq(refused.counts[0], 0);
    }
}

START_TEST(a_bad_prompt_or_option_is_named) {
    static const struct {
        const char *words, *input;
        int status;
        const char *text;
    } mistakes[] = {
        {". --device cpu", "1 41\n", 1, "token 41 is outside"},
        {".", "1 two\n", 2, "\"two\" is not a token id"},
        {".", "-3\n", 2, "\"-3\" is not a token id"},
        {".", "\n", 2, "no prompt"},
        {". --max-tokens 0", "1", 2, "--max-tokens takes"},
        {". --temperature nan", "1", 2, "--temperature takes"},
        {". --logits l.npy", "1\n2\n", 2, "--logits takes one sequence"},
        {". --logits=", "1", 2, "--logits is an empty path"},
        {"--random=", "1", 2, "--random is an empty path"},
        {"no~such", "1", 1, "no such/config.json"},
    };
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        run refused = start_decode(mistakes[i].words, mistakes[i].input);
        ASSERT_EXITS(refused, mistakes[i].status, mistakes[i].text);
        ck_assert_uint_eq(refused.counts[0], 0);
    }
}

START_TEST(a_cache_that_does_not_fit_names_the_option) {
    tiny_save_config(model, "{'num_attention_heads': 1024, 'num_key_value_heads': 1024, 'head_dim': 256,"
                            " 'hidden_size': 8}");
    run refused =
        start_decode("--random config.json --prompt 1 --max-tokens 1048576 --eager", ""); /* 1 TiB */
    ASSERT_EXITS(refused, 1, "no cache for 1048576 positions (the longest prompt and --max-tokens)");
}

void add_loop_tests(Suite *suite) {
    TCase *tests = add_program_case(suite, "loop");
    tcase_add_checked_fixture(tests, save_model, free_model);
    tcase_add_test(tests, sequences_together_equal_each_alone_with_its_seed);
    tcase_add_test(tests, the_end_token_stops_only_its_own_sequence);
    tcase_add_test(tests, tokens_stream_until_ctrl_c_and_keep_their_logits);
    tcase_add_test(tests, a_reader_that_leaves_is_no_failure);
    tcase_add_test(tests, a_second_ctrl_c_kills_it_even_if_the_loop_is_stuck);
    tcase_add_test(tests, a_refused_config_names_the_field);
    tcase_add_test(tests, a_bad_prompt_or_option_is_named);
    tcase_add_test(tests, a_cache_that_does_not_fit_names_the_option);
}
