/* Drives weir from an event loop that is not libuv's: plain epoll. */
#include "vector.h" /* generated from vecadd_kernels.c */

#include <weir/weir.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { N = 1000, JOBS = 8 };

struct job {
    float x[N], doubled[N];
};

static int pending, right;

static weir_device_op *describe(weir_module *module, struct job *job) {
    WEIR_AUTO weir_buffer *in = weir_host_const(WEIR_F32, job->x, N),
                          *out = weir_host(WEIR_F32, job->doubled, N);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, N), *sum = weir_temp(WEIR_F32, N);
    return WEIR_ALL(weir_op_copy(x, in), vector_add(module, weir_launch_1d(N), N, x, x, sum),
                    weir_op_copy(out, sum));
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    const struct job *job = data;
    pending--;
    if (error) {
        fprintf(stderr, "epoll_loop: %s\n", error->message);
        return;
    }
    for (int i = 0; i < N; i++)
        if (job->doubled[i] != 2 * job->x[i]) return;
    right++;
}

/* A server would watch its sockets here too. Returns 0, or an errno. */
static int run_loop(weir_runtime *runtime) {
    int epoll = epoll_create1(EPOLL_CLOEXEC);
    if (epoll < 0) return errno;
    struct epoll_event event = {.events = EPOLLIN};
    int failure = epoll_ctl(epoll, EPOLL_CTL_ADD, weir_runtime_fd(runtime), &event) ? errno : 0;
    while (!failure) {
        int timeout_ms = weir_runtime_dispatch(runtime); /* callbacks run in here */
        if (!pending) break;
        if (epoll_wait(epoll, &event, 1, timeout_ms) < 0 && errno != EINTR) failure = errno;
    }
    close(epoll);
    return failure;
}

int main(void) {
    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_module *module = vector_load(context, &error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(NULL /* no libuv loop */, context, NULL, &error);

    static struct job jobs[JOBS];
    for (int j = 0; j < JOBS; j++) {
        for (int i = 0; i < N; i++) jobs[j].x[i] = (float)(j * N + i);
        WEIR_AUTO weir_future *future =
            weir_submit(runtime, describe(module, &jobs[j]),
                        WEIR_SUBMIT_OPTIONS(.on_done = on_done, .data = &jobs[j]), &error);
        if (!future) {
            fprintf(stderr, "epoll_loop: %s\n", error.message);
            return 1;
        }
        pending++;
    }

    printf("device: %s\n", weir_context_name(context));
    int failure = run_loop(runtime);
    if (failure) fprintf(stderr, "epoll_loop: %s\n", strerror(failure));
    printf("%d of %d jobs are right\n", right, JOBS);
    return right == JOBS ? 0 : 1;
}
