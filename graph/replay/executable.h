/* Making and destroying the driver's executable graphs. Making or uploading any of them may stall the device,
 * and so may destroying one with conditional nodes; see core/context/stall.h. The context is current. */
#pragma once

#include "graph/compile/dag.h"

/* These three block. */
cu_result weir__executable_new(const weir__dag *dag, cu_graph graph, cu_exec *exec);
void weir__executable_destroy(const weir__dag *dag, cu_exec exec);

/* Sends it to the device, which its first launch would do otherwise. */
cu_result weir__executable_upload(const weir__dag *dag, cu_exec exec);

/* Executable graphs that are no longer needed, and go all at once. */
typedef struct {
    weir__deferred_release release;
    weir_context *context;
    bool stalls;
    size_t count;
    cu_exec execs[];
} weir__discarded_executables;

/* An empty list with room for `capacity`, or NULL. It is made beforehand, since a release cannot fail. */
weir__discarded_executables *weir__discarded_executables_new(const weir__dag *dag, size_t capacity);

/* Destroys them and the list: at once if that would not block, and otherwise in the background. */
void weir__discard_executables(weir__discarded_executables *list);
