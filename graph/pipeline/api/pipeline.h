#pragma once

#include "graph/pipeline/model/model.h"

#include <stdatomic.h>

struct weir_pipeline {
    weir__model model;
    atomic_size_t other_owners; /* its batchers, each of which frees it too */
};
