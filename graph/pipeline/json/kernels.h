#pragma once

#include "graph/pipeline/json/reader.h"

/* Starts the step at `at`, which has the key "kernel": as an nn step, or as a launch with its kernel. */
bool weir__json_start_kernel_step(const weir__json_reader *reader, const weir__json_cursor *at,
                                  weir__model_step *step);
