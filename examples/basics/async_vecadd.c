/* Adds two vectors from a libuv loop: describe the work, submit it, and get a callback. */
#include "vector.h" /* generated from vecadd_kernels.c */

#include <weir/weir.h>

#include <stdio.h>
#include <uv.h>

enum { N = 100000 };

struct job {
    float x[N], y[N], sum[N];
    bool right;
};

/* Nothing runs yet. weir sees that the uploads are independent, and that the kernel needs them both. */
static weir_device_op *describe(weir_module *module, struct job *job) {
    WEIR_AUTO weir_buffer *host_x = weir_host_const(WEIR_F32, job->x, N);
    WEIR_AUTO weir_buffer *host_y = weir_host_const(WEIR_F32, job->y, N);
    WEIR_AUTO weir_buffer *host_sum = weir_host(WEIR_F32, job->sum, N);
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F32, N), *y = weir_temp(WEIR_F32, N);
    WEIR_AUTO weir_buffer *sum = weir_temp(WEIR_F32, N);
    return WEIR_ALL(weir_op_copy(x, host_x), weir_op_copy(y, host_y),
                    vector_add(module, weir_launch_1d(N), N, x, y, sum), weir_op_copy(host_sum, sum));
}

static void on_done(weir_future *future, const weir_error *error, void *data) {
    (void)future;
    struct job *job = data;
    if (error) {
        fprintf(stderr, "async_vecadd: %s\n", error->message);
        return;
    }
    for (int i = 0; i < N; i++) {
        if (job->sum[i] == job->x[i] + job->y[i]) continue;
        fprintf(stderr, "async_vecadd: sum %d is %g, not %g\n", i, job->sum[i], job->x[i] + job->y[i]);
        return;
    }
    printf("all %d sums are right\n", N);
    job->right = true;
}

int main(void) {
    static struct job job;
    for (int i = 0; i < N; i++) {
        job.x[i] = (float)i;
        job.y[i] = (float)(2 * i);
    }

    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_module *module = vector_load(context, &error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(uv_default_loop(), context, NULL, &error);
    WEIR_AUTO weir_future *future = weir_submit(
        runtime, describe(module, &job), WEIR_SUBMIT_OPTIONS(.on_done = on_done, .data = &job), &error);
    if (!future) {
        fprintf(stderr, "async_vecadd: %s\n", error.message);
        return 1;
    }

    printf("device: %s\n", weir_context_name(context));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT); /* returns once nothing is pending */
    return job.right ? 0 : 1;
}
