/* What the log says of a model that has loaded. */
#pragma once

#include "model.h"

/* Its maximums, and how it is batched. It blocks while stderr is full. */
void announce_model(model *served, const char *verb);
