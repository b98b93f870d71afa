#pragma once

#include "graph/pipeline/model/model.h"

/* Fills a new model with one step that runs the network, and with the network's inputs, outputs and named
 * dimensions. It takes the network, also on failure. */
bool weir__model_from_network(weir__model *model, weir__network *network, const weir__reporter *reporter);
