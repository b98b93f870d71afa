/* Reading a model's weights from their files. Both calls block. */
#pragma once

#include "graph/pipeline/model/model.h"

/* The first time, after the last step. It gives the model its weights, and each weight its shape. */
bool weir__model_load_weights(weir__model *model, weir_error *error);

/* Another set with the same shapes, for the caller to free; or NULL. */
weir_weights *weir__model_read_weights(const weir__model *model, weir_error *error);
