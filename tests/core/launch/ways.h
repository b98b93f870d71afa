/* The three ways to launch, for tests that must hold in each. */
#pragma once

#include "expect.h"

enum { ON_A_STREAM, EAGERLY, FROZEN, WAYS };

#define ARGS(...) (const weir_arg[]){__VA_ARGS__}, sizeof((const weir_arg[]){__VA_ARGS__}) / sizeof(weir_arg)

/* Launches the kernel and waits for it. A failure goes to `err`. */
weir_status launch_in(int way, weir_module *module, const char *kernel, weir_launch launch,
                      const weir_arg *args, size_t count);
