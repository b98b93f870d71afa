/* Checking the memory of imported copy and memset nodes. Unlike a kernel's, it is plain to see. */
#pragma once

#include "graph/compile/foreign.h"

/* The addresses of the declared buffers. The sets start as {0}. */
typedef struct {
    const weir__context_list *contexts; /* whose pools' memory must be declared */
    weir__byte_set all, writable;
} weir__declared_memory;

/* The buffer has memory. False if host memory has run out. */
bool weir__declared_memory_add(weir__declared_memory *declared, weir_use use);
void weir__declared_memory_free(weir__declared_memory *declared);

/* Refuses a copy or memset node that contradicts the declarations, or that a replay could not run. Otherwise
 * it notes in the node what kind of memory that touches. `error` is clear, and not NULL. */
weir_status weir__check_transfer(weir__foreign_node *node, weir_context *context,
                                 const weir__declared_memory *declared, weir_error *error);
