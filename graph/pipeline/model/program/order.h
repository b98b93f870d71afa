#pragma once

#include "graph/pipeline/model/program/program.h"

/* The values that the outputs need, each after its inputs, with their uses counted. On the way, every use of
 * a value that has a replacement is turned to that. The inputs of constants are left out. */
weir__values weir__live_values(weir__program *program);
