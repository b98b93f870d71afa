/* All that a generated header needs of <weir/op.h>. test_generated.c defines it, to see what it is given. */
#pragma once

#include <weir/launch.h>
#include <weir/types.h>

weir_device_op *weir_op_launch_named(weir_module *module, const char *kernel, weir_launch launch,
                                     const weir_arg *args, size_t arg_count);
