/* weir-load's options, threads and report. */
#include "load.h"

#include <errno.h>
#include <getopt.h>
#include <jansson.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

enum {
    MAX_REQUESTS = 1 << 24, /* a float holds every integer up to here */
    MAX_SECONDS = 600,
    MAX_CONNECTIONS = 4096,
    MAX_THREADS = 64,
    MAX_WIDTH = 1 << 16,
    MAX_NAME_BYTES = 256,
    MAX_SLOWEST = 8,
};

static const char help[] =
    "Usage: weir-load POOL --port N (--width N | --recorded) [OPTION...]\n"
    "\n"
    "Sends inference requests with binary tensors to 127.0.0.1, checks every answer, and prints JSON.\n"
    "With --width, the model takes x and gives y, both f32 [batch, width]. POOL holds rows of raw f32, each\n"
    "an input and then its output. Request n sends the next row with n in place of x[0], and y[0] must be "
    "n.\n"
    "With --recorded, POOL holds whole requests with their answers, as encoder.py writes them.\n"
    "The load ends at the first of --requests, --seconds, SIGINT and SIGTERM. Exits 1 if any request "
    "failed.\n"
    "\n"
    "  --model NAME     default mlp\n"
    "  --connections N  each keeps one request in flight; default 256, at most 4096\n"
    "  --threads N      default 4, at most 64\n"
    "  --requests N     default and at most 16777216\n"
    "  --drop-every N   closes the connection after every Nth request, or in the middle of it\n"
    "  --seconds S      default 10, at most 600\n";

struct options {
    const char *pool;
    size_t connections, threads;
};

struct thread {
    pthread_t id;
    size_t connections;
    struct tally tally;
};

static struct load load = {.model = "mlp", .requests = MAX_REQUESTS, .seconds = 10};

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

_Noreturn void die(const char *what) {
    fprintf(stderr, "weir-load: %s: %s\n", what, strerror(errno));
    exit(EXIT_FAILURE);
}

_Noreturn void bad_usage(const char *cause) {
    fprintf(stderr, "weir-load: %s; see --help\n", cause);
    exit(EXIT_USAGE);
}

static double number(const char *option, double min, double max) {
    char *end;
    double value = strtod(optarg, &end);
    if (!*end && value >= min && value <= max) return value;
    fprintf(stderr, "weir-load: %s takes a number from %.9g to %.9g, not '%s'\n", option, min, max, optarg);
    exit(EXIT_USAGE);
}

static bool fits_in_a_path(const char *name) {
    size_t size = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.%");
    return size > 0 && size <= MAX_NAME_BYTES && !name[size];
}

static struct options read_options(int argc, char **argv) {
    static const struct option known[] = {{"port", required_argument, NULL, 'p'},
                                          {"width", required_argument, NULL, 'w'},
                                          {"recorded", no_argument, NULL, 'R'},
                                          {"drop-every", required_argument, NULL, 'd'},
                                          {"model", required_argument, NULL, 'm'},
                                          {"connections", required_argument, NULL, 'c'},
                                          {"threads", required_argument, NULL, 't'},
                                          {"requests", required_argument, NULL, 'r'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    struct options options = {.connections = 256, .threads = 4};
    for (int key; (key = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (key) {
        case 'p': load.port = (size_t)number("--port", 1, UINT16_MAX); break;
        case 'w':
            load.workload = &tagged_rows;
            load.width = (size_t)number("--width", 1, MAX_WIDTH);
            break;
        case 'R': load.workload = &recorded_requests; break;
        case 'd': load.drop_every = (size_t)number("--drop-every", 2, MAX_REQUESTS); break;
        case 'm': load.model = optarg; break;
        case 'c': options.connections = (size_t)number("--connections", 1, MAX_CONNECTIONS); break;
        case 't': options.threads = (size_t)number("--threads", 1, MAX_THREADS); break;
        case 'r': load.requests = (size_t)number("--requests", 1, MAX_REQUESTS); break;
        case 's': load.seconds = number("--seconds", 0.01, MAX_SECONDS); break;
        case 'h': fputs(help, stdout); exit(EXIT_SUCCESS);
        default: bad_usage("the options are wrong");
        }
    }
    if (optind != argc - 1 || !load.port || !load.workload)
        bad_usage("give one pool file, --port and --width or --recorded");
    if (!fits_in_a_path(load.model)) bad_usage("--model takes a name as it is written in a URL");
    if (options.threads > options.connections) options.threads = options.connections;
    options.pool = argv[optind];
    return options;
}

static char *read_pool(const char *path) {
    struct stat status;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &status)) die(path);
    size_t size = status.st_size;
    char *pool = malloc(size + 1);
    if (!pool || fread(pool, 1, size, file) != size) die(path);
    fclose(file);
    load.workload->open(&load, pool, size);
    return pool;
}

static void *run_thread(void *data) {
    struct thread *thread = data;
    run_connections(&load, &thread->tally, thread->connections);
    return NULL;
}

static void stop(int signal_number) {
    (void)signal_number;
    atomic_store(&load.stopping, true);
}

static int compare_timings(const void *left, const void *right) {
    float a = ((const struct timing *)left)->microseconds, b = ((const struct timing *)right)->microseconds;
    return (a > b) - (a < b);
}

static json_t *percentiles(const struct timing *sorted, size_t count) {
    if (count == 0) return json_null();
    return json_pack("{sf sf sf sf sf}", "p50", sorted[count / 2].microseconds, "p90",
                     sorted[count * 9 / 10].microseconds, "p99", sorted[count * 99 / 100].microseconds,
                     "p99.9", sorted[count * 999 / 1000].microseconds, "max", sorted[count - 1].microseconds);
}

static bool overlap(struct timing a, struct timing b) {
    return a.sent_at <= b.sent_at + b.microseconds * 1e-6 && b.sent_at <= a.sent_at + a.microseconds * 1e-6;
}

/* One pause delays every request in flight, so this gives the slowest of each pause. */
static json_t *slowest(const struct timing *sorted, size_t count) {
    struct timing found[MAX_SLOWEST];
    json_t *list = json_array();
    for (size_t i = count, length = 0; i-- > 0 && length < MAX_SLOWEST;) {
        size_t other = 0;
        while (other < length && !overlap(found[other], sorted[i])) other++;
        if (other < length) continue;
        found[length++] = sorted[i];
        json_array_append_new(
            list, json_pack("{sf sf}", "sent_at", sorted[i].sent_at, "us", sorted[i].microseconds));
    }
    return list;
}

static bool report(const struct options *options, const struct thread *threads, double seconds) {
    double cpu_seconds = (double)clock() / CLOCKS_PER_SEC;
    json_int_t counts[OUTCOME_COUNT] = {0};
    const char *cause = NULL;
    for (size_t i = 0; i < options->threads; i++) {
        for (int kind = 0; kind < OUTCOME_COUNT; kind++)
            counts[kind] += (json_int_t)threads[i].tally.counts[kind];
        if (!cause && *threads[i].tally.first_failure) cause = threads[i].tally.first_failure;
    }
    json_int_t failures = counts[WRONG] + counts[REFUSED] + counts[LOST];
    json_int_t right = counts[RIGHT], sent = right + counts[DROPPED] + failures;
    qsort(load.timings, sent, sizeof *load.timings, compare_timings);
    const struct timing *sorted = load.timings + sent - right; /* after the zeros of the others */
    json_t *json = json_pack(
        "{sI sI sI sI sI sI sI ss? sI sf sf so so sf}", "requests", sent, "right", right, "dropped",
        counts[DROPPED], "failures", failures, "wrong", counts[WRONG], "refused", counts[REFUSED], "lost",
        counts[LOST], "first_failure", cause, "monotonic_start_us", (json_int_t)(load.started_at * 1e6),
        "seconds", seconds, "requests_per_second", (double)right / seconds, "latency_us",
        percentiles(sorted, right), "slowest", slowest(sorted, right), "client_cores", cpu_seconds / seconds);
    if (json_dumpf(json, stdout, JSON_REAL_PRECISION(7)) || puts("") < 0 || fflush(stdout))
        die("cannot write the report");
    json_decref(json);
    return failures == 0 && sent > 0;
}

int main(int argc, char **argv) {
    static struct thread threads[MAX_THREADS];
    struct options options = read_options(argc, argv);
    char *pool = read_pool(options.pool);
    load.timings = calloc(load.requests, sizeof *load.timings);
    if (!load.timings) die("cannot keep the latencies");
    json_object_seed(0);

    /* Only this thread takes signals, so that none interrupts a send. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    signal(SIGINT, stop);
    signal(SIGTERM, stop);
    pthread_barrier_init(&load.connected, NULL, options.threads + 1);
    for (size_t i = 0; i < options.threads; i++) {
        threads[i].connections = (options.connections + i) / options.threads;
        if ((errno = pthread_create(&threads[i].id, NULL, run_thread, &threads[i])))
            die("cannot start a thread");
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_barrier_wait(&load.connected);
    load.started_at = now();
    pthread_barrier_wait(&load.connected);
    for (size_t i = 0; i < options.threads; i++) pthread_join(threads[i].id, NULL);

    bool passed = report(&options, threads, now() - load.started_at);
    free(load.timings);
    free(pool);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
