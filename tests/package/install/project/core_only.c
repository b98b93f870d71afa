/* Loads the module that its argument names, with weir's core alone, and prints its kernel's name. */
#include <stdio.h>
#include <weir/core.h>

int main(int argc, char **argv) {
    weir_error error = {0};
    WEIR_AUTO weir_context *context = weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "cpu"), &error);
    WEIR_AUTO weir_module *module = weir_module_load_file(context, argv[argc - 1], NULL, &error);
    puts(module ? weir_module_kernel_name(module, 0) : error.message);
    return error.status != WEIR_OK;
}
