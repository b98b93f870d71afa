/* Running an executable graph. A step with a body runs as a task before the body and again after it, so
 * nesting and looping need no recursion. */
#include "bindings/cpu/engine/exec.h"
#include "bindings/cpu/engine/label.h"

#include <stdlib.h>

typedef struct {
    cu_exec exec;
    weir__cpu_action_table *actions; /* As they were at the call. */
} launch;

static void step_ran(weir__cpu_task *task);

static void prepare_step(weir__cpu_step *step) {
    cu_exec exec = step->exec;
    const launch *running = exec->running->data;
    step->task = (weir__cpu_task){.device = exec->device,
                                  .action = running->actions->of_step[step - exec->steps],
                                  .label = step->node ? step->node->label : NULL,
                                  .conditions = &exec->conditions,
                                  .lane = step,
                                  .urgency = exec->running->task.urgency,
                                  .ran = step_ran};
    step->blockers = step->node ? step->node->dependency_count : 0;
    step->entered_body = false;
}

static bool should_enter_body(const weir__cpu_step *step) {
    if (step->task.device->fault) return false;
    if (!step->node) return !step->entered_body;
    const unsigned *values = step->exec->conditions.values;
    switch (step->node->type) {
    case CPU_NODE_CHILD: return !step->entered_body;
    case CPU_NODE_IF: return !step->entered_body && values[step->node->condition];
    case CPU_NODE_WHILE: return values[step->node->condition];
    default: return false;
    }
}

static void enter_body(weir__cpu_step *step) {
    step->entered_body = true;
    step->task.label = NULL; /* A hold stops only what has not started. */
    step->unfinished_in_body = step->body_size;
    if (!step->body_size) weir__cpu_make_ready(&step->task);
    for (size_t i = 0; i < step->body_size; i++) {
        prepare_step(&step->body[i]);
        if (!step->body[i].blockers) weir__cpu_make_ready(&step->body[i].task);
    }
}

static void end_launch(cu_exec exec) {
    weir__cpu_item *item = exec->running;
    launch *ended = item->data;
    exec->running = NULL;
    if (exec->last_launch == item) exec->last_launch = NULL;
    weir__cpu_item_end(item);
    weir__cpu_action_table_unref(ended->actions);
    free(ended);
    weir__cpu_exec_unref(exec);
}

static void step_ran(weir__cpu_task *task) {
    weir__cpu_step *step = (weir__cpu_step *)task;
    if (should_enter_body(step)) {
        enter_body(step);
    } else if (step->parent) {
        for (weir__cpu_edge *edge = step->successors; edge; edge = edge->next)
            if (--edge->to->blockers == 0) weir__cpu_make_ready(&edge->to->task);
        if (--step->parent->unfinished_in_body == 0) weir__cpu_make_ready(&step->parent->task);
    } else {
        end_launch(step->exec);
    }
}

static void begin_launch(weir__cpu_task *task) {
    weir__cpu_item *item = (weir__cpu_item *)task;
    cu_exec exec = ((launch *)item->data)->exec;
    exec->running = item;
    for (size_t i = 0; i < exec->conditions.count; i++)
        if (exec->condition_rules[i].resets)
            exec->conditions.values[i] = exec->condition_rules[i].default_value;
    prepare_step(&exec->steps[0]);
    step_ran(&exec->steps[0].task);
}

static bool take_failure(cu_exec exec) {
    if (weir__cpu_take_label_failure(weir__cpu_label())) return true;
    for (size_t i = 1; i < exec->step_count; i++)
        if (weir__cpu_take_label_failure(exec->steps[i].node->label)) return true;
    return false;
}

static cu_result check_target(cu_exec exec, cu_stream *stream) {
    cu_result error = weir__cpu_stream_resolve_uncaptured(stream);
    if (error) return error;
    return exec && exec->device == (*stream)->device ? CU__SUCCESS : CU__ERROR_INVALID_VALUE;
}

cu_result weir__cpu_GraphLaunch(cu_exec exec, cu_stream stream) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    cu_result error = check_target(exec, &stream);
    if (error) return error;
    if (take_failure(exec)) return CU__ERROR_UNKNOWN;
    error = weir__cpu_stream_await_room(stream);
    if (error) return error;

    launch *queued = malloc(sizeof *queued);
    weir__cpu_item *item = queued ? weir__cpu_item_add(stream, exec->last_launch, weir__cpu_label()) : NULL;
    if (!item) {
        free(queued);
        return CU__ERROR_OUT_OF_MEMORY;
    }
    *queued = (launch){exec, exec->actions};
    exec->refs++;
    exec->actions->refs++;
    exec->last_launch = item;
    item->data = queued;
    item->task.ran = begin_launch;
    return CU__SUCCESS;
}

/* There is nothing to upload. */
cu_result weir__cpu_GraphUpload(cu_exec exec, cu_stream stream) {
    WEIR__CPU_ENTER(CPU_IN_CONTEXT | CPU_FALLIBLE);
    return check_target(exec, &stream);
}
