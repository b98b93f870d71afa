#include "graph/compile/compile.h"

#include "graph/compile/dag_build.h"
#include "graph/compile/kernel_module.h"
#include "graph/compile/passes/passes.h"

static bool run_passes(weir__dag *dag, uint64_t passes) {
    if (passes & WEIR_PASS_PRUNE_EDGES && !weir__pass_prune_edges(dag)) return false;
    if (passes & WEIR_PASS_LIMIT_WIDTH && !weir__pass_limit_width(dag)) return false;
    /* Lining nodes up makes more edges implied. */
    if (passes & WEIR_PASS_PRUNE_EDGES && !weir__pass_prune_edges(dag)) return false;
    if (passes & WEIR_PASS_COPY_BY_KERNEL) weir__pass_copy_by_kernel(dag);
    weir__pass_managed_by_kernel(dag);
    if (passes & WEIR_PASS_SIGNAL_IN_GRAPH && !weir__pass_signal_in_graph(dag)) return false;
    if (passes & WEIR_PASS_PROGRAMMATIC) weir__pass_programmatic(dag);
    return weir__pass_lay_out_temps(dag, passes & WEIR_PASS_SHARE_TEMPS);
}

weir_status weir__compile(weir__plan *plan, uint64_t passes, weir__dag *dag, weir__footprint *footprint,
                          weir_error *error) {
    dag->plan = plan;
    dag->context = weir__plan_default_context(plan);
    dag->kernels = weir__graph_kernels(dag->context, error);
    if (!dag->kernels) return error->status;
    if (!weir__plan_order(plan)) return weir__no_memory(error);
    if (weir__dag_build(dag, error)) return error->status;
    if (!run_passes(dag, passes) || !weir__footprint_find(footprint, dag)) return weir__no_memory(error);
    return WEIR_OK;
}
