/* A structure is an outline that is kept, with the graph that is compiled from it. Every node that does work
 * is a kernel node, since only those can be patched to any size and any kind of memory. A structure keeps
 * nothing of the program's alive. */
#pragma once

#include "graph/compile/dag.h"
#include "graph/group/outline.h"

/* A launch, a copy, a fill or a check. */
typedef struct {
    weir__work work;
    /* Of the launch that it was made from. The pointers are valid only while something else keeps the module.
     */
    weir__launch launch;
    size_t first_word;  /* in the outline */
    size_t first_value; /* among an instance's values */
    uint32_t node;      /* in the DAG, once it is compiled */
} weir__structure_step;

typedef struct {
    weir_context *context; /* not a reference */
    const weir__function *copy, *copy_rows, *idle;
    uint64_t *words;
    size_t word_count;
    uint32_t step_count, work_count, temp_count;
    weir__structure_step *work;
    size_t value_count;
    size_t *temp_bytes; /* as they were when it was made, to guide the sharing */

    /* weir__structure_compile() sets the rest. */
    bool is_compiled;
    weir__plan plan; /* stand-ins for the steps and the temps, for the passes */
    weir__dag dag;
    uint32_t *cells; /* by temp: those in one cell take turns in the same memory */
    uint32_t cell_count;
} weir__structure;

/* From the steps that have just been outlined, on a context that has loaded weir__graph_kernels(); or NULL.
 */
weir__structure *weir__structure_new(weir_context *context, const weir__outline *outline,
                                     const weir__step *first);

/* Any thread, while the modules live. False if host memory has run out; then it can be tried again. */
bool weir__structure_compile(weir__structure *structure);

bool weir__structure_has_outline(const weir__structure *structure, const weir__outline *outline);

/* Keeps, and releases, the modules of its launches. */
void weir__structure_ref_modules(const weir__structure *structure);
void weir__structure_unref_modules(const weir__structure *structure);

/* NULL is fine. */
void weir__structure_free(weir__structure *structure);
