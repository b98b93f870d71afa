/* Making graphs as other code would, through the driver's table, in the fixture's context. */
#pragma once

#include "core/context/context.h"
#include "freezing.h"

enum { N = 64, BYTES = N * sizeof(uint32_t) };

/* CU(Name(arguments)) calls cuName with the context current, and it must succeed. */
#define CU(call)                                           \
    do {                                                   \
        WEIR__USE_CONTEXT(ctx);                            \
        ck_assert_uint_eq(ctx->driver->call, CU__SUCCESS); \
    } while (0)

cu_address address_of(const weir_buffer *buffer);

/* Device memory that is not weir's. The second has the type of a destroy_data. */
cu_address foreign_memory(size_t bytes);
void free_foreign_memory(void *address);

/* A kernel of the fixture's module. */
cu_function function_named(const char *name);

/* What is put on the stream between these becomes a graph. */
cu_stream begin_capture(void);
cu_graph end_capture(cu_stream stream);

/* On N elements: x += amount, and y = x * 3 + y. */
void launch_add(cu_stream stream, cu_address x, uint32_t amount);
void launch_mix(cu_stream stream, cu_address y, cu_address x);

cu_graph new_graph(void);

/* The predecessors of a node: AFTER(a, b), or NULL for none. */
#define AFTER(...) ((const cu_node[]){__VA_ARGS__, NULL})

cu_node add_node(cu_graph graph, const cu_node *after, cu_node_params params);
cu_node add_empty(cu_graph graph, const cu_node *after);
cu_node add_copy(cu_graph graph, const cu_node *after, cu_address to, cu_address from, size_t bytes);
cu_node add_fill(cu_graph graph, const cu_node *after, cu_address to, uint32_t value, size_t count);
cu_node add_adding(cu_graph graph, const cu_node *after, cu_address x, uint32_t amount);
cu_node add_mixing(cu_graph graph, const cu_node *after, cu_address y, cu_address x);

/* It destroys the child. */
cu_node add_child(cu_graph graph, const cu_node *after, cu_graph child);

/* A kernel of one block, which points to `arguments`. */
cu_node_params kernel_params(cu_function function, unsigned threads, void **arguments);

/* Adds a kernel that may start before the kernel `from` has ended. */
cu_node add_programmatic(cu_graph graph, cu_node from, cu_node_params kernel);

/* These destroy `raw`. The first asserts success, and the second leaves a failure in `err`. */
weir_graph *import_with(cu_graph raw, const weir_import_options *options);
weir_graph *try_import(cu_graph raw, const weir_import_options *options);
#define IMPORT(raw, ...) import_with(raw, WEIR_IMPORT_OPTIONS(.uses = WEIR_USES(__VA_ARGS__)))

/* An import of x += amount. */
weir_graph *import_add(weir_buffer *x, uint32_t amount);

void add_replay_tests(Suite *suite);
void add_shape_tests(Suite *suite);
void add_nesting_tests(Suite *suite);
void add_refusal_tests(Suite *suite);
void add_sweep_tests(Suite *suite);
void add_gpu_tests(Suite *suite);
