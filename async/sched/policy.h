/* Which stream a step goes on. Nobody knows how long a kernel will take, so by default work goes only behind
 * what it has to wait for anyway, or behind its own run. Anything else waits on the host for an idle stream.
 */
#pragma once

#include "async/sched/stream.h"

/* A stream that has room for a ready step; or NULL. In that case either `*queue` is set to where the step's
 * run must wait, or the step itself has failed or is waiting. */
weir__sched_stream *weir__choose_stream(weir__step *step, weir__link **queue);
