/* The JSON that describes models: the protocol's metadata, and Triton's configuration, statistics and index.
 * Each is a new reference, or NULL. Any thread. */
#pragma once

#include "service.h"

#include <jansson.h>

json_t *metadata_of_model(model *served);
json_t *metadata_config(model *served);

/* Of one model, or of all if it is NULL. */
json_t *metadata_statistics(service *shared, const model *served);

json_t *metadata_model_names(const service *shared);
json_t *metadata_repository_index(service *shared);
