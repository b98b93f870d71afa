/* What public calls require of a runtime. Each returns WEIR_OK, or words the refusal. */
#pragma once

#include <weir/runtime.h>

/* It is not NULL, and none of its contexts is unusable. Any thread. */
weir_status weir__runtime_check(const weir_runtime *runtime, weir_error *error);

/* It is not closing. */
weir_status weir__runtime_check_open(const weir_runtime *runtime, weir_error *error);

/* Always returns WEIR_ERR_CLOSED. */
weir_status weir__refuse_closed(weir_error *error);
