/* Loads the pipeline that its argument names, and prints its name. With two copies of core in the process,
 * one would count handles while the other made the op. */
#include <stdio.h>
#include <weir/pipeline.h>
#include <weir/testing.h>
#include <weir/weir.h>

int main(int argc, char **argv) {
    weir_testing_reset();
    weir_device_op *op = weir_op_copy(NULL, NULL);
    size_t handles = weir_testing_live_handles();
    weir_unref(op);
    if (handles != 1) {
        printf("core counts %zu handles, not 1\n", handles);
        return 1;
    }

    weir_error error = {0};
    WEIR_AUTO weir_context *context = weir_context_new(WEIR_CONTEXT_OPTIONS(.default_device = "cpu"), &error);
    weir_pipeline *pipeline = weir_pipeline_load(context, argv[argc - 1], &error);
    puts(pipeline ? weir_pipeline_name(pipeline) : error.message);
    weir_pipeline_free(pipeline);
    return error.status != WEIR_OK;
}
