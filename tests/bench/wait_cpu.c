/* The wait_cpu row: what waiting for long kernels costs in CPU time, and in delay. */
#include "bare.h"
#include "bench.h"

enum { KERNEL_NS = 5000000 };

struct sequence {
    struct session *session;
    weir_buffer *launches;
    size_t kernels_left;
    double started;
    struct samples round_trips;
};

static weir_callback on_kernel_done;

static void start_kernel(struct sequence *sequence) {
    struct session *session = sequence->session;
    sequence->started = now_us();
    submit(session, bench_kernels_spin(session->module, one_thread, KERNEL_NS, sequence->launches),
           on_kernel_done, sequence);
}

static void on_kernel_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    struct sequence *sequence = data;
    samples_add(&sequence->round_trips, now_us() - sequence->started);
    require_ok(error);
    if (--sequence->kernels_left) start_kernel(sequence);
}

/* Returns the percentage of one core that it took. */
static double run_sequence(struct sequence *sequence, size_t kernels) {
    sequence->kernels_left = kernels;
    sequence->round_trips.count = 0;
    double start = now_us(), cpu_at_start = process_cpu_us();
    start_kernel(sequence);
    uv_run(&sequence->session->loop, UV_RUN_DEFAULT);
    return 100 * (process_cpu_us() - cpu_at_start) / (now_us() - start);
}

/* The same kernel's round trip for a thread that spins in the driver, and so has no waking to do. */
static double spinning_round_trip(size_t kernels) {
    struct samples round_trips = {0};
    bare_enter();
    cu_address launches = bare_zeros(1);
    for (size_t i = 0; i < kernels; i++) {
        double start = now_us();
        bare_spin(bare_streams[0], KERNEL_NS, launches);
        CU(StreamSynchronize(bare_streams[0]));
        samples_add(&round_trips, now_us() - start);
    }
    bare_require_holds(launches, 1, (float)kernels);
    CU(MemFree(launches));
    bare_leave();
    return summarize(&round_trips).value;
}

void row_wait_cpu(struct session *session, struct result *result) {
    size_t kernels = sized(200, 5), few = sized(20, 2);
    struct sequence sequence = {.session = session, .launches = new_zeros(session, 1)};
    double without_sleep = spinning_round_trip(few);
    run_sequence(&sequence, few);
    result->weir.value = run_sequence(&sequence, kernels);
    require_buffer_holds(sequence.launches, (float)(few + kernels));
    weir_unref(sequence.launches);

    figure round_trip = summarize(&sequence.round_trips);
    add_detail(result, round_trip.value - without_sleep, "wake_up_delay_us");
    add_detail(result, round_trip.p99 - without_sleep, "wake_up_delay_p99_us");
}
