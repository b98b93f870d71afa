/* From the largest op to a template: its plan, its structure, and the instances with their memory. */
#include "core/base/options.h"
#include "graph/compile/kernel_module.h"
#include "graph/template/match.h"

#include <stdio.h>

enum { DEFAULT_INSTANCES = 4, MAX_INSTANCES = 256 };

static weir__pool *pool(const weir_template *made, weir_memory memory) {
    return &made->context->pools[memory];
}

static bool free_template(weir__deferred_release *release) {
    weir_template *made = WEIR__CONTAINER(release, weir_template, release);
    for (size_t i = 0; i < made->instance_count; i++) weir__group_instance_free(made->instances[i].instance);
    if (made->structure) weir__structure_unref_modules(made->structure);
    weir__structure_free(made->structure);
    weir__outline_free(&made->outline);
    weir_unref(made->context);
    free(made->instances);
    free(made->limits);
    free(made->ancestors);
    free(made);
    return true;
}

/* Its memory is free at once. Destroying its graphs can block. */
static void destroy(void *object) {
    weir_template *made = object;
    if (weir__forked()) return;
    WEIR__ASSERT(!made->in_use && !weir__step_queue_first(&made->waiters));
    for (size_t i = 0; i < made->instance_count; i++) {
        weir__pool_give(pool(made, WEIR_MEMORY_DEVICE), made->instances[i].arena);
        weir__pool_give(pool(made, WEIR_MEMORY_PINNED), made->instances[i].pinned);
    }
    weir__defer_release(&made->release, free_template);
}

static weir_status make_structure(weir_template *made, weir__plan *plan, weir_error *error) {
    weir__outline *outline = &made->outline;
    if (plan->steps.count > WEIR__MAX_TEMPLATE_STEPS)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "an op of %zu steps is past a template's limit of %d",
                          plan->steps.count, WEIR__MAX_TEMPLATE_STEPS);
    if (!weir__plan_order(plan)) return weir__no_memory(error);
    if (!weir__outline_steps(outline, plan->steps.first, NULL))
        return weir__refuse_outline(outline, WEIR_ERR_UNSUPPORTED, error);
    made->runtime_id = plan->runtime_id;
    made->context = weir_ref(plan->contexts ? plan->contexts->at[outline->context_index] : plan->context);
    if (!weir__graph_kernels(made->context, error)) return error->status;
    made->structure = weir__structure_new(made->context, outline, plan->steps.first);
    if (!made->structure) return weir__no_memory(error);
    weir__structure_ref_modules(made->structure);
    if (!weir__structure_compile(made->structure) || !weir__find_limits(made, plan->steps.first))
        return weir__no_memory(error);
    for (int way = 0; way < WEIR__STAGING_WAYS; way++) {
        made->staging_bytes[way] = outline->staging[way].bytes;
        weir__template_count(made, WEIR_TEMPLATE_STAGING_BYTES, made->staging_bytes[way]);
    }
    if (outline->temp_count)
        weir__template_count(made, WEIR_TEMPLATE_ARENA_BYTES, made->structure->dag.arena_bytes);
    return WEIR_OK;
}

static weir_status add_instance(weir_template *made, const weir__step *first, weir_error *error) {
    struct weir__template_instance *own = &made->instances[made->instance_count++];
    size_t arena_bytes = weir_template_counter(made, WEIR_TEMPLATE_ARENA_BYTES);
    size_t pinned_bytes = WEIR__POOL_ALIGNMENT + weir_template_counter(made, WEIR_TEMPLATE_STAGING_BYTES);
    if (arena_bytes) own->arena = weir__pool_allocate(pool(made, WEIR_MEMORY_DEVICE), arena_bytes, error);
    if (!error->status)
        own->pinned = weir__pool_allocate(pool(made, WEIR_MEMORY_PINNED), pinned_bytes, error);
    if (!own->pinned) return error->status;
    own->instance = weir__group_instance_new(made->structure);
    if (!own->instance || !weir__set_first_values(own->instance, first)) return weir__no_memory(error);
    own->instance->flag = own->pinned->address;
    own->instance->owner = own;
    own->instance->shape_hash = made->outline.shape_hash;
    weir__list_append(&made->idle, &own->instance->link);
    return weir__group_instance_build(own->instance, NULL, 0, error);
}

static weir_status fill(weir_template *made, weir__plan *plan, uint32_t instances, weir_error *error) {
    if (make_structure(made, plan, error)) return error->status;
    made->instances = weir__calloc(instances, sizeof *made->instances);
    if (!made->instances) return weir__no_memory(error);
    weir_error cause = {0};
    while (made->instance_count < instances) {
        if (!add_instance(made, plan->steps.first, &cause)) continue;
        char which[64];
        snprintf(which, sizeof which, "instance %zu of the template's %u", made->instance_count, instances);
        return weir__propagate(error, &cause, which);
    }
    return WEIR_OK;
}

static weir_status read_options(weir_template_options *options, const weir_template_options *given,
                                weir_error *error) {
    if (WEIR__READ_OPTIONS(weir_template_options, options, given, error)) return error->status;
    if (!options->instances) options->instances = DEFAULT_INSTANCES;
    if (options->instances <= MAX_INSTANCES) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_LIMIT, "%u instances are past the limit of %d", options->instances,
                      MAX_INSTANCES);
}

weir_template *weir_template_new(weir_runtime *runtime, weir_device_op *largest,
                                 const weir_template_options *given, weir_error *error) {
    weir_template_options options = {0};
    weir_error cause = {0};
    bool valid = !weir_op_status(largest, &cause) && !weir__runtime_check(runtime, &cause) &&
                 !read_options(&options, given, &cause);
    weir__plan *plan = valid ? weir__runtime_plan(runtime, WEIR__FOR_TEMPLATE, largest, &cause) : NULL;
    weir_template *made = plan ? weir__object_new(sizeof *made, destroy, &cause) : NULL;
    if (made) {
        weir__list_init(&made->idle);
        weir__step_queue_init(&made->waiters);
        fill(made, plan, options.instances, &cause);
    }
    weir__plan_free(plan);
    weir_unref(largest);
    if (!cause.status) return made;
    weir_unref(made);
    weir__propagate(error, &cause, NULL);
    return NULL;
}

uint64_t weir_template_counter(const weir_template *counted, weir_template_counter_id counter) {
    if (!counted || (size_t)counter >= WEIR__LENGTH(counted->counters)) return 0;
    return atomic_load(&counted->counters[counter]);
}
