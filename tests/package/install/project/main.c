/* Runs its own kernel from a loop. It is built as C and as C++. */
#include "vector.h"

#include <stdio.h>
#include <uv.h>
#include <weir/weir.h>

int main(void) {
    float values[] = {1, 2, 3};
    weir_error error = {WEIR_OK, 0, ""};
    WEIR_AUTO weir_context *context = weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "cpu"), &error);
    WEIR_AUTO weir_module *module = vector_load(context, &error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(uv_default_loop(), context, NULL, &error);
    WEIR_AUTO weir_buffer *host = weir_host(WEIR_F32, values, 3), *x = weir_temp(WEIR_F32, 3);
    weir_device_op *op =
        WEIR_ALL(weir_op_copy(x, host), vector_twice(module, weir_launch_1d(3), 3, x), weir_op_copy(host, x));
    if (weir_sync(runtime, op, &error) != WEIR_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    printf("%g %g %g, headers %d.%d.%d, library %s\n", values[0], values[1], values[2], WEIR_VERSION_MAJOR,
           WEIR_VERSION_MINOR, WEIR_VERSION_PATCH, weir_version());
    return 0;
}
