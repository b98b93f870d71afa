/* From a model and its sizes to ops. It may block: a step can load a kernel, or plan a network. */
#pragma once

#include "graph/pipeline/model/step_operator.h"

/* What an op is for: a step, or else an input's or an output's copy. */
typedef struct {
    const char *location;
    bool is_step;
} weir__op_origin;

/* The ops of a model, in order. It owns them. */
typedef struct {
    weir_device_op **ops;
    weir__op_origin *origins;
    size_t count;
    weir__model_cost cost;
} weir__model_ops;

/* The reporter has the sizes, which have been checked. Free the list after a failure too. */
bool weir__model_emit(const weir__model *model, const weir__reporter *reporter, weir__model_ops *list);
void weir__model_ops_free(weir__model_ops *list);
