#include "graph/group/structure.h"

#include "graph/compile/kernel_module.h"
#include "graph/compile/passes/passes.h"

#include <string.h>

static void list_work(weir__structure *structure, const weir__step *step) {
    weir__structure_step *work = structure->work;
    for (size_t word = 0; word < structure->word_count; word++) {
        if (!weir__begins_step(structure->words[word])) continue;
        if (weir__is_work(step)) {
            *work = (weir__structure_step){
                .work = step->kind->work, .first_word = word, .first_value = structure->value_count};
            if (work->work == WEIR__LAUNCHES) work->launch = *step->kind->launch(step);
            /* No other kernel of weir's has as many values as copy_rows. */
            const weir__function *largest =
                work->launch.function ? work->launch.function : structure->copy_rows;
            structure->value_count += largest->signature.word_count;
            work++;
        }
        step = step->next;
    }
}

weir__structure *weir__structure_new(weir_context *context, const weir__outline *outline,
                                     const weir__step *first) {
    weir__structure *structure = weir__calloc(1, sizeof *structure);
    if (!structure) return NULL;
    structure->words = weir__malloc(outline->word_count * sizeof *structure->words);
    structure->work = weir__calloc(outline->work_count, sizeof *structure->work);
    structure->temp_bytes = weir__calloc(outline->temp_count, sizeof *structure->temp_bytes);
    if (!structure->words || !structure->work || !structure->temp_bytes) {
        weir__structure_free(structure);
        return NULL;
    }
    const weir__binary *kernels = weir__graph_kernels(context, NULL);
    structure->dag = (weir__dag){.plan = &structure->plan, .context = context, .kernels = kernels};
    structure->context = context;
    structure->copy = weir__binary_find(kernels, "copy", NULL);
    structure->copy_rows = weir__binary_find(kernels, "copy_rows", NULL);
    structure->idle = weir__binary_find(kernels, "idle", NULL);
    memcpy(structure->words, outline->words, outline->word_count * sizeof *structure->words);
    structure->word_count = outline->word_count;
    structure->step_count = outline->step_count;
    structure->work_count = outline->work_count;
    structure->temp_count = outline->temp_count;
    for (uint32_t i = 0; i < outline->temp_count; i++) structure->temp_bytes[i] = outline->temps[i]->bytes;
    list_work(structure, first);
    return structure;
}

/* Each has a byte at least, so that two of them get the same offset only if they share. */
static weir__resource *make_temps(weir__structure *structure) {
    weir__resource *temps = WEIR__TAKE(&structure->plan.arena, weir__resource, structure->temp_count);
    for (uint32_t i = 0; temps && i < structure->temp_count; i++)
        temps[i] =
            (weir__resource){.kind = WEIR__TEMP, .index = i, .bytes = WEIR__MAX(structure->temp_bytes[i], 1)};
    structure->plan.resource_count = structure->temp_count;
    return temps;
}

/* Makes the stand-in for the step that has these words. `steps` has those before it. */
static weir__step *make_step(weir__plan *plan, const uint64_t *words, size_t count, weir__resource *temps,
                             weir__step *const *steps) {
    size_t temp_count = 0;
    for (size_t i = 0; i < count; i++) temp_count += weir__type_of_word(words[i]) == WEIR__WORD_TEMP;
    weir__step *step = weir__step_new(plan, &weir__empty_step, temp_count);
    for (size_t i = 0; step && i < count; i++) {
        weir__word_type type = weir__type_of_word(words[i]);
        if (type == WEIR__WORD_TEMP)
            weir__step_add_accesses(step, &(weir__access){.resource = &temps[weir__temp_of_word(words[i])]},
                                    1);
        if (type == WEIR__WORD_EDGE && !weir__add_edge(steps[weir__value_of_word(words[i])], step, 0))
            return NULL;
    }
    return step;
}

/* The stand-in for a step that does work has that work as its state. */
static bool add_node(weir__structure *structure, weir__step *step) {
    const weir__structure_step *work = step->state;
    weir__node node = {.step = step, .does_nothing = !work};
    if (work) {
        node.function = work->launch.function ? work->launch.function : structure->copy;
        node.cooperative = work->launch.shape.flags & WEIR_LAUNCH_COOPERATIVE;
    }
    step->node = structure->dag.count;
    return weir__dag_add_step_node(&structure->dag, node) != NULL;
}

static bool add_nodes(weir__structure *structure) {
    weir__resource *temps = make_temps(structure);
    weir__step **steps = WEIR__TAKE(&structure->plan.arena, weir__step *, structure->step_count);
    if (!temps || !steps) return false;
    weir__structure_step *work = structure->work;
    const uint64_t *words = structure->words, *end = words + structure->word_count;
    for (uint32_t i = 0; i < structure->step_count; i++) {
        size_t count = 1;
        while (words + count < end && !weir__begins_step(words[count])) count++;
        steps[i] = make_step(&structure->plan, words, count, temps, steps);
        if (!steps[i]) return false;
        if (weir__type_of_word(*words) != WEIR__WORD_NO_WORK) steps[i]->state = work++;
        if (!add_node(structure, steps[i])) return false;
        words += count;
    }
    return true;
}

static bool run_passes(weir__dag *dag) {
    if (!weir__pass_prune_edges(dag) || !weir__pass_limit_width(dag) || !weir__pass_prune_edges(dag) ||
        !weir__pass_signal_in_graph(dag))
        return false;
    weir__pass_programmatic(dag);
    return weir__pass_lay_out_temps(dag, true);
}

static bool find_cells(weir__structure *structure) {
    weir__arena *arena = &structure->plan.arena;
    structure->cells = WEIR__TAKE(arena, uint32_t, structure->temp_count);
    if (!structure->cells) return false;
    weir__table by_offset = {0};
    for (uint32_t i = 0; i < structure->temp_count; i++) {
        weir__key key = {structure, structure->dag.arena_offsets[i]};
        const uint32_t *cell = weir__table_get(&by_offset, key);
        structure->cells[i] = cell ? *cell : structure->cell_count++;
        if (!cell && !weir__table_put(&by_offset, arena, key, &structure->cells[i])) return false;
    }
    return true;
}

static void forget_compilation(weir__structure *structure) {
    weir__dag *dag = &structure->dag;
    weir__dag_free(dag);
    *dag = (weir__dag){.plan = dag->plan, .context = dag->context, .kernels = dag->kernels};
    weir__arena_free(&structure->plan.arena);
    structure->cell_count = 0;
}

bool weir__structure_compile(weir__structure *structure) {
    weir__dag *dag = &structure->dag;
    if (!add_nodes(structure) || !run_passes(dag) || !find_cells(structure)) {
        forget_compilation(structure);
        return false;
    }
    for (uint32_t i = 0; i < dag->count; i++) {
        weir__structure_step *work = dag->nodes[i].step ? dag->nodes[i].step->state : NULL;
        if (work) work->node = i;
    }
    structure->is_compiled = true;
    return true;
}

bool weir__structure_has_outline(const weir__structure *structure, const weir__outline *outline) {
    return structure->word_count == outline->word_count &&
           memcmp(structure->words, outline->words, outline->word_count * sizeof *outline->words) == 0;
}

void weir__structure_ref_modules(const weir__structure *structure) {
    for (uint32_t i = 0; i < structure->work_count; i++) weir_ref(structure->work[i].launch.module);
}

void weir__structure_unref_modules(const weir__structure *structure) {
    for (uint32_t i = 0; i < structure->work_count; i++) weir_unref(structure->work[i].launch.module);
}

void weir__structure_free(weir__structure *structure) {
    if (!structure) return;
    forget_compilation(structure);
    free(structure->words);
    free(structure->work);
    free(structure->temp_bytes);
    free(structure);
}
