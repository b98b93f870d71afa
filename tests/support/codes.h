/* What the tests of weir_op_fail_if() share. */
#pragma once

#include "expect.h"

enum { LAST_CODE = 2 };

/* Each code up to LAST_CODE has a message. */
static inline weir_device_op *check_code(weir_buffer *code) {
    return weir_op_fail_if(code, (const char *[]){"a bad row", "a bad column"}, LAST_CODE);
}

/* A chain that makes out = in + 1, and takes `in`, which is one u32, as its code. Both may be host memory. */
static inline weir_device_op *checked_request(weir_buffer *in, weir_buffer *out) {
    WEIR_AUTO weir_buffer *code = weir_temp(WEIR_U32, 1), *x = weir_temp(WEIR_U32, 1);
    return WEIR_THEN(weir_op_copy(code, in), weir_op_copy(x, code), add(x, 1),
                     weir_op_label(check_code(code), "gather"), weir_op_copy(out, x));
}

static inline weir_device_op *checked_on_host(const uint32_t *in, uint32_t *out) {
    WEIR_AUTO weir_buffer *from = weir_host_const(WEIR_U32, in, 1), *to = weir_host(WEIR_U32, out, 1);
    return checked_request(from, to);
}

/* One run of such a request. */
typedef struct {
    uint32_t code, out;
    outcome seen;
} checked_run;

static inline void assert_checked(const checked_run *run) {
    static const char *const messages[] = {"", "gather: a bad row", "gather: a bad column",
                                           "gather: fail_if: the code is 3, which has no message"};
    ASSERT_ENDED(run->seen, run->code ? WEIR_ERR_INVALID : WEIR_OK, messages[run->code]);
    ck_assert_uint_eq(run->out, run->code + 1);
}

/* Good codes between bad ones of each sort. */
static inline uint32_t mixed_code(size_t index) {
    return index % 2 ? 0 : (uint32_t)(index / 2 % (LAST_CODE + 2));
}
