/* Work that a higher layer has the loop do at a given time. A runtime has few tasks, so they are a list. */
#include "async/runtime/runtime.h"

void weir__task_set(weir_runtime *runtime, weir__task *task, uint64_t due) {
    task->due = due;
    if (weir__list_empty(&task->link)) weir__list_append(&runtime->tasks, &task->link);
    weir__wake(runtime);
}

uint64_t weir__tasks_next(const weir_runtime *runtime) {
    uint64_t next = UINT64_MAX;
    for (const weir__task *task = WEIR__FIRST(&runtime->tasks, weir__task, link); task;
         task = WEIR__NEXT(&runtime->tasks, task, weir__task, link))
        next = WEIR__MIN(next, task->due);
    return next;
}

static weir__task *first_due(const weir_runtime *runtime, uint64_t now) {
    weir__task *task = WEIR__FIRST(&runtime->tasks, weir__task, link);
    while (task && task->due > now) task = WEIR__NEXT(&runtime->tasks, task, weir__task, link);
    return task;
}

bool weir__tasks_run(weir_runtime *runtime) {
    if (weir__list_empty(&runtime->tasks)) return false;
    uint64_t now = uv_hrtime(), deadline = now + WEIR__TURN_NS / 2;
    bool any = false;
    for (weir__task *task; now < deadline && (task = first_due(runtime, now)); now = uv_hrtime()) {
        weir__list_remove(&task->link); /* so one that is set again goes behind the others */
        task->run(task, deadline);
        any = true;
    }
    return any;
}
