weir_layer(graph ON async LINK PkgConfig::WEIR_LIBUV)

weir_part(compile
    compile.c dag.c dag_build.c footprint.c foreign.c kernel_module.c reachability.c passes/copy_by_kernel.c
    passes/lay_out_temps.c passes/limit_width.c passes/programmatic.c passes/prune_edges.c passes/signal_in_graph.c)
weir_part(replay effects.c executable.c freeze.c instance.c large_slot.c nodes.c op.c overlap.c staging.c step.c)
weir_part(import flatten.c import.c node.c private_memory.c topology.c transfer.c)
weir_part(group instance.c lead.c outline.c structure.c)
weir_part(cache admission.c build.c cache.c offer.c step.c)
weir_part(template match.c step.c template.c)
weir_part(batcher
    batch.c batcher.c bind.c builder.c graphs.c options.c queue.c rows.c schedule.c set_up.c shape.c submit.c
    warm_up.c)
weir_part(dot dot.c edge.c node.c text.c)

# As in async/: vectors of neighbouring fields would stall on the stores just before.
foreach(part replay group cache)
    target_compile_options(weir_graph_${part} PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)
endforeach()

weir_add_kernels(weir_graph_compile NAME weir_graph_kernels SOURCES compile/kernels.c IMAGE_ONLY NO_LINE_INFO)
weir_add_kernels(weir_graph_compile NAME weir_control_kernels SOURCES compile/control_kernels.c
    IMAGE_ONLY NO_LINE_INFO)
