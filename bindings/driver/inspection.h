/* The part of the driver's table for reading a graph that someone else made. See driver.h. */
#pragma once

#include "bindings/driver/launches.h"

#define WEIR__INSPECTION_CONSTANTS(X)                           \
    X(GRAPH_NODE_TYPE_HOST, 3)                                  \
    X(GRAPH_NODE_TYPE_WAIT_EVENT, 6)                            \
    X(GRAPH_NODE_TYPE_EVENT_RECORD, 7)                          \
    X(GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL, 8)                      \
    X(GRAPH_NODE_TYPE_EXT_SEMAS_WAIT, 9)                        \
    X(GRAPH_NODE_TYPE_MEM_ALLOC, 10)                            \
    X(GRAPH_NODE_TYPE_MEM_FREE, 11)                             \
    X(GRAPH_NODE_TYPE_BATCH_MEM_OP, 12)                         \
    X(MEMORYTYPE_ARRAY, 3)                                      \
    X(LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW, 1)                 \
    X(LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 5) \
    X(LAUNCH_ATTRIBUTE_PRIORITY, 8)                             \
    X(LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP, 9)                  \
    X(LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN, 10)                     \
    X(LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, 13)

/* These are not in the cuda.h of older toolkits, and older drivers refuse them. */
#define WEIR__NEWER_INSPECTION_CONSTANTS(X)                  \
    X(LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION, 11)      \
    X(LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 14) \
    X(LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING, 16)

enum { WEIR__INSPECTION_CONSTANTS(WEIR__DECLARE_CONSTANT) };
enum { WEIR__NEWER_INSPECTION_CONSTANTS(WEIR__DECLARE_CONSTANT) };

typedef struct { /* CUDA_MEMSET_NODE_PARAMS_v1 */
    cu_address dst;
    size_t pitch;
    unsigned value, elementSize;
    size_t width, height;
} cu_memset_params_v1;

/* cuGraphKernelNodeGetParams takes CUDA_KERNEL_NODE_PARAMS_v2, which has the fields of version 3. */
/* clang-format off */
#define WEIR__INSPECTION_FUNCTIONS(X) \
    X(GraphClone, 10000, (cu_graph *clone, cu_graph graph), (clone, graph)) \
    X(GraphGetEdges, 12030, (cu_graph graph, cu_node *from, cu_node *to, cu_edge_data *edges, \
                             size_t *count), \
      (graph, from, to, edges, count)) \
    X(GraphNodeGetType, 10000, (cu_node node, unsigned *type), (node, type)) \
    X(GraphKernelNodeGetParams, 12000, (cu_node node, cu_kernel_params *params), (node, params)) \
    X(GraphKernelNodeGetAttribute, 11000, (cu_node node, unsigned id, cu_attribute_value *value), \
      (node, id, value)) \
    X(GraphMemcpyNodeGetParams, 10000, (cu_node node, cu_copy_3d *params), (node, params)) \
    X(GraphMemsetNodeGetParams, 10000, (cu_node node, cu_memset_params_v1 *params), (node, params)) \
    X(GraphChildGraphNodeGetGraph, 10000, (cu_node node, cu_graph *graph), (node, graph))
/* clang-format on */
