/* A model's named dimensions, and the sizes that they may have. An array of sizes has one for each. */
#pragma once

#include "graph/pipeline/model/model.h"

/* Its index, or the number of dimensions if there is no such name. */
size_t weir__model_find_dimension(const weir__model *model, const char *name);

/* Adds one with a new name, which is copied. */
bool weir__model_add_dimension(weir__model *model, weir_dimension dimension, const char *location,
                               const weir__reporter *reporter);

/* Lowers or sets one maximum in `dimensions`, which are the model's or a copy of them. */
bool weir__model_limit_dimension(const weir__model *model, weir_dimension limit, weir_dimension *dimensions,
                                 const weir__reporter *reporter);

/* The same in the model, for each that the options of a load give. */
bool weir__model_limit_dimensions(weir__model *model, const weir_pipeline_options *options,
                                  const weir__reporter *reporter);

/* The range of a dimension's sizes. */
size_t weir__model_min_size(const weir__model *model);
size_t weir__model_max_size(const weir__model *model, size_t dimension);

/* Checks a user's sizes, which may be NULL. */
bool weir__model_check_sizes(const weir__model *model, const size_t *sizes, weir_error *error);

/* The sizes for a user's batch, with the other dimensions at their maximums. */
bool weir__model_sizes_at_batch(const weir__model *model, size_t batch, size_t *sizes, weir_error *error);
