/* Runs the property test in several processes at once, since a GPU that they share switches between them and
 * so orders weir's work in ways that one process never sees.
 *
 * Usage: test_sharing [RUNS]. It expects test_property in its own folder. */
#include <uv.h>

#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { AT_ONCE = 4, DEFAULT_RUNS = 8, PROGRAMS_PER_RUN = 60, TIME_LIMIT_MS = 120000 };

typedef struct {
    uv_process_t process;
    uv_timer_t deadline;
    long seed;
} child;

static char program[PATH_MAX];
static long runs, started, passed;

static void start(child *run);

static void on_deadline(uv_timer_t *timer) {
    child *run = timer->data;
    printf("the run from WEIR_MODEL_SEED=%ld did not end\n", run->seed);
    uv_process_kill(&run->process, SIGKILL);
}

static void on_closed(uv_handle_t *process) {
    start(process->data);
}

static void on_ended(uv_process_t *process, int64_t status, int signal) {
    child *run = process->data;
    uv_timer_stop(&run->deadline);
    if (status || signal)
        printf("the run from WEIR_MODEL_SEED=%ld failed\n", run->seed);
    else
        passed++;
    uv_close((uv_handle_t *)process, on_closed);
}

static void set_number(const char *name, long value) {
    char text[32];
    snprintf(text, sizeof text, "%ld", value);
    setenv(name, text, 1);
}

/* Starts the next run in this place, if there is one. */
static void start(child *run) {
    if (started == runs) {
        uv_close((uv_handle_t *)&run->deadline, NULL);
        return;
    }
    run->seed = 1 + started++ * PROGRAMS_PER_RUN;
    set_number("WEIR_MODEL_SEED", run->seed);
    uv_stdio_container_t stdio[] = {{UV_IGNORE, {0}}, {UV_INHERIT_FD, {.fd = 1}}, {UV_INHERIT_FD, {.fd = 2}}};
    uv_process_options_t options = {.exit_cb = on_ended,
                                    .file = program,
                                    .args = (char *[]){program, NULL},
                                    .stdio_count = 3,
                                    .stdio = stdio};
    int failure = uv_spawn(uv_default_loop(), &run->process, &options);
    if (failure) {
        fprintf(stderr, "cannot start %s: %s\n", program, uv_strerror(failure));
        exit(EXIT_FAILURE);
    }
    uv_timer_start(&run->deadline, on_deadline, TIME_LIMIT_MS, 0);
}

int main(int argc, char **argv) {
    runs = argc == 2 ? strtol(argv[1], NULL, 10) : DEFAULT_RUNS;
    char self[PATH_MAX];
    if (argc > 2 || runs <= 0 || uv_exepath(self, &(size_t){sizeof self})) {
        fputs("Usage: test_sharing [RUNS]\n", stderr);
        return 2;
    }
    snprintf(program, sizeof program, "%s/test_property", dirname(self));
    setenv("CK_FORK", "no", 1);
    set_number("WEIR_MODEL_COUNT", PROGRAMS_PER_RUN);

    child children[AT_ONCE];
    for (child *run = children; run < children + AT_ONCE; run++) {
        uv_timer_init(uv_default_loop(), &run->deadline);
        run->process.data = run->deadline.data = run;
        start(run);
    }
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    uv_loop_close(uv_default_loop());
    printf("%ld of %ld runs passed, %d at a time\n", passed, runs, AT_ONCE);
    return passed == runs ? EXIT_SUCCESS : EXIT_FAILURE;
}
