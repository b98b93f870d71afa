/* Timeouts, in a binary heap. They go by uv_hrtime(), since the loop's cached time can be long out of date.
 */
#include "async/runtime/runtime.h"

static void put(weir_runtime *runtime, size_t index, weir_future *future) {
    runtime->deadlines[index] = future;
    future->deadline_index = index;
}

static void sift(weir_runtime *runtime, size_t hole, weir_future *future) {
    weir_future **heap = runtime->deadlines;
    for (; hole && heap[(hole - 1) / 2]->deadline > future->deadline; hole = (hole - 1) / 2)
        put(runtime, hole, heap[(hole - 1) / 2]);
    for (size_t child; (child = 2 * hole + 1) < runtime->deadline_count; hole = child) {
        if (child + 1 < runtime->deadline_count && heap[child + 1]->deadline < heap[child]->deadline) child++;
        if (heap[child]->deadline >= future->deadline) break;
        put(runtime, hole, heap[child]);
    }
    put(runtime, hole, future);
}

void weir__deadline_add(weir_future *future) {
    sift(future->runtime, future->runtime->deadline_count++, future);
}

void weir__deadline_remove(weir_future *future) {
    if (future->deadline_index == SIZE_MAX) return;
    weir_runtime *runtime = future->runtime;
    weir_future *last = runtime->deadlines[--runtime->deadline_count];
    if (last != future) sift(runtime, future->deadline_index, last);
    future->deadline_index = SIZE_MAX;
}

bool weir__deadlines_expire(weir_runtime *runtime, uint64_t now) {
    bool any = false;
    for (; runtime->deadline_count && runtime->deadlines[0]->deadline <= now; any = true) {
        weir_future *future = runtime->deadlines[0];
        weir_error error = {0};
        weir_fail(&error, WEIR_ERR_TIMEOUT, "the submission timed out after %u ms",
                  future->options.timeout_ms);
        weir__future_fail(future, &error, NULL);
    }
    return any;
}
