#pragma once

#include "graph/pipeline/json/reader.h"

/* Reads the arguments of a step that has been started, and connects it. `inputs` is the object that has them,
 * and `outputs` the one for those that the step only writes, which may be the same cursor. */
bool weir__json_read_arguments(const weir__json_reader *reader, const weir__json_cursor *inputs,
                               const weir__json_cursor *outputs, weir__model_step *step);
