/* Turns a program's nodes into ops. */
#pragma once

#include "program.h"

/* What places and graphs stand for. A handle is NULL once the program has released it. */
typedef struct {
    weir_module *module;
    weir_module *far_module; /* on a second context, to which some launches then go; or NULL */
    weir_buffer *places[PLACES];
    weir_graph *graphs[MAX_GRAPHS];
} world;

/* It keeps no reference but the result, so that what the program releases is held by weir alone. */
weir_device_op *build_op(const world *w, const node *root);
