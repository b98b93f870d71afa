weir_layer(graph ON async LINK PkgConfig::WEIR_LIBUV)
weir_part(.
    compile/dag.c compile/dag_build.c compile/footprint.c replay/freeze.c replay/instance.c replay/nodes.c replay/op.c replay/overlap.c replay/step.c
    batcher/batcher.c batcher/graphs.c batcher/queue.c batcher/batch.c
    dot/dot.c dot/edge.c dot/node.c dot/text.c
    compile/passes/copy_by_kernel.c compile/passes/lay_out_temps.c compile/passes/limit_width.c compile/passes/programmatic.c compile/passes/prune_edges.c
    compile/passes/signal_in_graph.c)
weir_add_kernels(weir_graph NAME weir_graph_kernels SOURCES compile/kernels.c IMAGE_ONLY)
weir_add_kernels(weir_graph NAME weir_control_kernels SOURCES compile/control_kernels.c IMAGE_ONLY)
