/* Control flow on a value in device memory. These ops are built as <weir/op.h> says.
 *
 * The value is a buffer of one u32 (or, for if and while, one i32). Eagerly the host reads it between turns;
 * frozen, the device decides by itself, and the results are the same. The op as a whole is ordered by all
 * that its body touches. They nest up to 16 deep.
 *
 * The body may not run, so what it writes does not count as written: a temp that is read afterwards must be
 * written beforehand, and a replay counts the buffers that a body writes among those it reads. */
#pragma once

#include <weir/op.h>

WEIR_BEGIN_DECLS

/* Runs the body if the value is not 0. */
WEIR_API weir_device_op *weir_op_if(weir_buffer *condition, weir_device_op *body);

/* Runs the body for as long as the value is not 0, testing it before each turn. A cancel ends an eager loop;
 * a frozen one runs on, so give it a bound. */
WEIR_API weir_device_op *weir_op_while(weir_buffer *condition, weir_device_op *body);

/* Runs the body as many times as the value says when the op starts. */
WEIR_API weir_device_op *weir_op_repeat(weir_buffer *count, weir_device_op *body);

/* Fails the submission if `code`, a device or pinned buffer, temp or slot of one u32, is not 0 at this point
 * of the op. The error is WEIR_ERR_INVALID with messages[code - 1], or with the number if that is past
 * `count`. Of several, the first in program order wins. Nothing waits for the code: every step of the run
 * still runs, and its outputs are written and valid. In a body it is refused with WEIR_ERR_UNSUPPORTED.
 *
 * It retains `code` and copies the messages. A wrong argument gives an error op. Any thread. */
WEIR_API weir_device_op *weir_op_fail_if(weir_buffer *code, const char *const *messages, size_t count);

WEIR_END_DECLS
