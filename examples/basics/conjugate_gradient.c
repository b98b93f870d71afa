/* Solves A x = b by conjugate gradients. Frozen, the whole solve is one launch: the device decides when it
 * has converged. */
#include "solver.h" /* generated from solver_kernels.c */
#include "solver_matrix.h"

#include <weir/weir.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 1000, MAX_ITERATIONS = 500 };
static const double tolerance = 1e-8;

struct solution {
    double x[N];
    uint32_t iterations;
};

/* An op with the slots "b", "x" and "iterations". */
static weir_device_op *describe(weir_module *module) {
    WEIR_AUTO weir_buffer *b = weir_slot("b", WEIR_F64, N), *x_out = weir_slot("x", WEIR_F64, N);
    WEIR_AUTO weir_buffer *iterations_out = weir_slot("iterations", WEIR_U32, 1);
    /* r is the residual, p the direction of search, and q is A p. rr and pq are dot products. */
    WEIR_AUTO weir_buffer *x = weir_temp(WEIR_F64, N), *r = weir_temp(WEIR_F64, N);
    WEIR_AUTO weir_buffer *p = weir_temp(WEIR_F64, N), *q = weir_temp(WEIR_F64, N);
    WEIR_AUTO weir_buffer *rr = weir_temp(WEIR_F64, 1), *next_rr = weir_temp(WEIR_F64, 1);
    WEIR_AUTO weir_buffer *pq = weir_temp(WEIR_F64, 1);
    WEIR_AUTO weir_buffer *iterations = weir_temp(WEIR_U32, 1), *again = weir_temp(WEIR_U32, 1);
    weir_launch all = weir_launch_1d(N), block = {.grid = {1}, .block = {64}},
                one = {.grid = {1}, .block = {1}};

    /* Nothing can stop a frozen loop from outside, so its condition includes a bound. */
    weir_device_op *judge = solver_judge(module, one, tolerance, MAX_ITERATIONS, rr, iterations, again);
    /* clang-format off */
    weir_device_op *begin = WEIR_ALL(
        weir_op_fill(x, weir_arg_f64(0)),
        weir_op_fill(iterations, weir_arg_u32(0)),
        weir_op_copy(r, b),
        weir_op_copy(p, r),
        solver_dot(module, block, N, r, r, rr),
        weir_ref(judge));
    weir_device_op *iterate = WEIR_ALL(
        solver_multiply(module, all, N, p, q),
        solver_dot(module, block, N, p, q, pq),
        solver_step(module, all, N, 1, rr, pq, p, x),
        solver_step(module, all, N, -1, rr, pq, q, r),
        solver_dot(module, block, N, r, r, next_rr),
        solver_redirect(module, all, N, next_rr, rr, r, p),
        weir_op_copy(rr, next_rr),
        judge);
    /* clang-format on */
    return WEIR_ALL(begin, weir_op_while(again, iterate), weir_op_copy(x_out, x),
                    weir_op_copy(iterations_out, iterations));
}

static weir_device_op *solve(weir_device_op *solver, const double *b, struct solution *solution) {
    return WEIR_BIND(solver, weir_bind_host_const("b", b, N * sizeof *b),
                     weir_bind_host("x", solution->x, sizeof solution->x),
                     weir_bind_host("iterations", &solution->iterations, sizeof solution->iterations));
}

static double residual(const double *b, const double *x) {
    double sum = 0;
    for (size_t i = 0; i < N; i++) sum += pow(b[i] - row_times(N, i, x), 2);
    return sqrt(sum);
}

int main(void) {
    static double b[N];
    static struct solution frozen, eager;
    for (int i = 0; i < N; i++) b[i] = i * i % 17 - 8;

    weir_error error = {0};
    WEIR_AUTO weir_context *context =
        weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "auto"), &error);
    WEIR_AUTO weir_module *module = solver_load(context, &error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(NULL, context, NULL, &error);
    WEIR_AUTO weir_graph *graph = weir_graph_freeze(runtime, describe(module), NULL, &error);
    weir_sync(runtime, solve(weir_op_replay(graph), b, &frozen), &error);
    weir_sync(runtime, solve(describe(module), b, &eager), &error);
    if (error.status) {
        fprintf(stderr, "conjugate_gradient: %s\n", error.message);
        return 1;
    }

    double left = residual(b, frozen.x);
    bool converged = frozen.iterations < MAX_ITERATIONS && left <= 2 * tolerance;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): the bits must agree */
    bool same = eager.iterations == frozen.iterations && memcmp(eager.x, frozen.x, sizeof eager.x) == 0;
    printf("device: %s\n", weir_context_name(context));
    printf("%s in %u iterations, with a residual of %.1e\n", converged ? "converged" : "DID NOT CONVERGE",
           frozen.iterations, left);
    printf("the eager run gave %s bits\n", same ? "the same" : "DIFFERENT");
    return converged && same ? 0 : 1;
}
