/* How a module that Python loads through ctypes reports a failure. Only one of its files may include this. */
#pragma once

#include <weir/error.h>

static weir_error error;

/* The first failure since the last call, or "". */
const char *bridge_error(void) {
    static weir_error taken;
    taken = error;
    error = (weir_error){0};
    return taken.message;
}
