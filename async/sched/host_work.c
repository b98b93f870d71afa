/* Work that the host does for a step: copies, calls of the program, and builds. See kind.h. */
#include "async/sched/step.h"
#include "async/thread/copy_list.h"

/* The loop copies this much in some tens of microseconds, which is what handing it to a thread would cost. */
enum { MAX_COPY_ON_LOOP = 128 << 10 };

static void run_job(weir__job *job) {
    weir__host_work *work = WEIR__CONTAINER(job, weir__host_work, job);
    work->run(work->step);
}

static void after_job(weir__job *job) {
    weir__host_work *work = WEIR__CONTAINER(job, weir__host_work, job);
    if (work->done) work->done(work->step);
    weir__step_resume(work->step);
}

static weir__job *make_job(weir__step *step, void (*run)(weir__step *step), void (*done)(weir__step *step)) {
    weir__host_work *work = step->state;
    *work = (weir__host_work){
        .step = step, .run = run, .done = done, .job = {.work = run_job, .done = after_job}};
    return &work->job;
}

bool weir__step_copy(weir__step *step, void (*run)(weir__step *step), size_t bytes) {
    if (bytes <= MAX_COPY_ON_LOOP) {
        run(step);
        return true;
    }
    weir__thread_pool *threads = &weir__scheduler_of(step)->copy_threads;
    if (bytes >= WEIR__MIN_PARALLEL_COPY) weir__thread_pool_start_workers(threads);
    weir__step_suspend(step, WEIR__ON_HOST);
    weir__thread_pool_submit(threads, make_job(step, run, NULL));
    return false;
}

weir__thread_pool *weir__step_copy_threads(const weir__step *step, size_t bytes) {
    return bytes >= WEIR__MIN_PARALLEL_COPY ? &weir__scheduler_of(step)->copy_threads : NULL;
}

void weir__step_call(weir__step *step, void (*run)(weir__step *step)) {
    weir__host_work *work = step->state;
    work->run = run;
    weir__step_wait_in(step, &weir__scheduler_of(step)->completions.calls);
}

void weir__step_run_call(weir__step *step) {
    const weir__host_work *work = step->state;
    weir__step_suspend(step, WEIR__ON_HOST);
    work->run(step);
}

void weir__step_build(weir__step *step, void (*run)(weir__step *step), void (*done)(weir__step *step)) {
    weir__step_wait_external(step);
    weir__thread_pool_submit(&weir__scheduler_of(step)->build_threads, make_job(step, run, done));
}
