#pragma once

#include "graph/pipeline/model/model.h"

struct weir_pipeline {
    weir__model model;
};
