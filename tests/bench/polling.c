/* The polling row: CPU time for each of a steady stream of requests, with WEIR_POLL_NEVER and by default. */
#include "bench.h"

#include <sys/timerfd.h>
#include <unistd.h>

struct traffic {
    size_t per_second;
    uint64_t kernel_ns;
};

struct client {
    struct session session;
    struct traffic traffic;
    weir_buffer *launches;
    uv_poll_t timer;
    int timer_fd;
    size_t requests_left;
};

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future, (void)data;
    require_ok(error);
}

static void on_tick(uv_poll_t *timer, int status, int events) {
    (void)status, (void)events;
    struct client *client = timer->data;
    uint64_t ticks;
    if (read(client->timer_fd, &ticks, sizeof ticks) != sizeof ticks) return;
    for (; ticks && client->requests_left; ticks--, client->requests_left--) {
        weir_module *module = client->session.module;
        submit(&client->session,
               bench_kernels_spin(module, one_thread, client->traffic.kernel_ns, client->launches), on_done,
               NULL);
    }
    if (!client->requests_left) uv_close((uv_handle_t *)timer, NULL);
}

static void send_requests(struct client *client, size_t count) {
    struct timespec interval = {.tv_nsec = (long)(1000000000 / client->traffic.per_second)};
    client->requests_left = count;
    client->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (client->timer_fd < 0 ||
        timerfd_settime(client->timer_fd, 0, &(struct itimerspec){interval, interval}, NULL) ||
        uv_poll_init(&client->session.loop, &client->timer, client->timer_fd) ||
        uv_poll_start(&client->timer, UV_READABLE, on_tick))
        die("cannot start a timer");
    client->timer.data = client;
    uv_run(&client->session.loop, UV_RUN_DEFAULT);
    close(client->timer_fd);
}

static double cpu_per_request(weir_context *context, struct traffic traffic, int64_t poll_us) {
    struct client client = {.traffic = traffic};
    session_open_with(&client.session, weir_ref(context), WEIR_RUNTIME_OPTIONS(.poll_us = poll_us));
    client.launches = new_zeros(&client.session, 1);
    size_t warm_up = 2, count = sized(traffic.per_second, 2);
    send_requests(&client, warm_up);
    double before = process_cpu_us();
    send_requests(&client, count);
    double used = process_cpu_us() - before;
    require_buffer_holds(client.launches, (float)(warm_up + count));
    weir_unref(client.launches);
    session_close(&client.session);
    return used / (double)count;
}

void row_polling(struct session *session, struct result *result) {
    static const struct traffic kinds[] = {
        {10000, 0}, {1000, 0}, {1000, 500000}, {100, 5000000}, {20, 40000000}};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        double never = cpu_per_request(session->context, kinds[i], WEIR_POLL_NEVER);
        double by_default = cpu_per_request(session->context, kinds[i], 0);
        size_t kernel_us = kinds[i].kernel_ns / 1000;
        add_detail(result, never, "never_%zu_a_second_of_%zu_us", kinds[i].per_second, kernel_us);
        add_detail(result, by_default, "default_%zu_a_second_of_%zu_us", kinds[i].per_second, kernel_us);
        if (i > 0) continue;
        result->weir.value = never;
        result->baseline.value = by_default;
        result->has_baseline = true;
    }
}
