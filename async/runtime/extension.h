/* All that a higher layer may use of async/. The build lets graph/ include no other header from here. The
 * runtime, the scheduler, runs and futures stay opaque.
 *
 *   Make a plan         weir__runtime_plan() below, and standalone.h.
 *   Add a kind of step  leaf.h lowers a leaf op to steps, and kind.h says how those are run.
 *   See each plan       plan_hook.h; and group.h, to do its steps' work with one launch.
 *   Serve requests      below: futures that the layer completes itself, timers, and submissions.
 *
 * Every call belongs to the runtime's thread unless it says otherwise. */
#pragma once

#include "async/ops/copy.h"
#include "async/ops/fail_if.h"
#include "async/plan/effects.h"
#include "async/plan/leaf.h"
#include "async/plan/standalone.h"
#include "async/runtime/check.h"
#include "async/sched/group.h"
#include "async/sched/kind.h"
#include "async/sched/plan_hook.h"
#include "async/thread/copy_list.h"
#include "async/thread/timer.h"

#include <weir/future.h>

/* weir__plan_new() with the runtime's contexts and id. The plan does not refer to the runtime. Any thread. */
weir__plan *weir__runtime_plan(const weir_runtime *runtime, weir__plan_purpose purpose,
                               const weir_device_op *op, weir_error *error);

/* weir_runtime_new(), which the top layer defines, less what that layer adds. */
weir_runtime *weir__runtime_new(struct uv_loop_s *loop, weir_context *context,
                                const weir_runtime_options *options, weir_error *error);
const weir_runtime_options *weir__runtime_options(const weir_runtime *runtime);
const weir__context_list *weir__runtime_contexts(const weir_runtime *runtime);

/* The runtime takes over the hook. It has at most one. */
void weir__runtime_set_plan_hook(weir_runtime *runtime, weir__plan_hook *hook);

/* For a hook: a block of the runtime's staging to keep, or 0; and giving it back. */
cu_address weir__runtime_take_staging(weir_runtime *runtime, size_t bytes);
void weir__runtime_give_staging(weir_runtime *runtime, size_t bytes, cu_address block);

/* Lists the streams of one context's pools, which last as long as the runtime. Returns how many there are. */
enum { WEIR__MAX_POOLED_STREAMS = 64 };
size_t weir__runtime_streams(const weir_runtime *runtime, size_t context_index, cu_stream *streams);

/* Has a thread do slow work, until whose end the runtime is not idle. Call it while a run is pending. Returns
 * false, and does nothing, if there is no thread for it. */
bool weir__runtime_start_job(weir_runtime *runtime, weir__job *job);

/* A future that counts as a submission but has no op, and `state_bytes` behind it, which are not cleared and
 * last as long as it does. On failure it returns NULL, and has destroyed the options' data. The caller must
 * then accept it, or refuse it. */
weir_future *weir__request_new(weir_runtime *runtime, const weir_submit_options *options, size_t state_bytes,
                               weir_error *error);
void *weir__request_state(weir_future *request);
const weir_submit_options *weir__request_options(const weir_future *request);

/* After this the callback is certain, and the caller still has its reference. If the request fails, by a
 * cancel or a timeout too, `on_failure` is called first. After a failure of this call, refuse the request. */
weir_status weir__request_accept(weir_future *request, void (*on_failure)(weir_future *request),
                                 weir_error *error);

/* Releases the caller's reference, with no callback. */
void weir__request_refuse(weir_future *request);

/* `error` is NULL for success. Call it within a turn: from a timer or a callback. */
void weir__request_complete(weir_future *request, const weir_error *error);

/* The threads that copy host memory, which can help with a weir__copy_list. */
weir__thread_pool *weir__runtime_copy_threads(weir_runtime *runtime);

/* Has the timer fire in the first turn after uv_hrtime() reaches `due`. Call it within a turn, or while a
 * request is pending. */
void weir__runtime_start_timer(weir_runtime *runtime, weir__timer *timer, uint64_t due);

/* Consumes the op and submits it on behalf of pending requests, so neither a close nor the limit refuses it,
 * and no counter sees it. Call it within a turn, with no timeout, and with an `error` that is clear. */
weir_status weir__submit_internal(weir_runtime *runtime, weir_device_op *op, bool skips_graph_cache,
                                  const weir_submit_options *options, weir_error *error);
