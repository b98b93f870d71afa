#include "graph/template/match.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SET_BITS = 64 };

/* A launch's blocks, or the bytes of a copy or a fill. */
static uint64_t work_size(const weir__step *step) {
    if (step->kind->work == WEIR__LAUNCHES) return weir__volume(step->kind->launch(step)->shape.grid);
    weir__region rows =
        step->kind->host_rows ? step->kind->host_rows(step) : weir__access_region(step->accesses);
    return rows.width * rows.rows;
}

static weir__work_limit limit_of(const weir__step *step) {
    bool is_staged = step->kind->host_rows != NULL;
    return (weir__work_limit){work_size(step), is_staged && !step->writes_host_late, step->writes_host_late};
}

/* A set of the template's nodes has this many words. */
static size_t set_words(const weir_template *through) {
    return through->structure->dag.count / SET_BITS + 1;
}

static uint64_t *ancestors_of(const weir_template *through, uint32_t node) {
    return &through->ancestors[node * set_words(through)];
}

static void add_node(uint64_t *set, uint32_t node) {
    set[node / SET_BITS] |= UINT64_C(1) << node % SET_BITS;
}

static bool has_node(const uint64_t *set, uint32_t node) {
    return set[node / SET_BITS] >> node % SET_BITS & 1;
}

static void add_set(uint64_t *set, const uint64_t *more, size_t words) {
    for (size_t i = 0; i < words; i++) set[i] |= more[i];
}

static bool is_subset(const uint64_t *part, const uint64_t *set, size_t words) {
    for (size_t i = 0; i < words; i++)
        if (part[i] & ~set[i]) return false;
    return true;
}

bool weir__find_limits(weir_template *made, const weir__step *first) {
    const weir__dag *dag = &made->structure->dag;
    made->limits = weir__calloc(made->structure->work_count, sizeof *made->limits);
    made->ancestors = weir__calloc(dag->count * set_words(made), sizeof *made->ancestors);
    if (!made->limits || !made->ancestors) return false;
    weir__work_limit *limit = made->limits;
    for (const weir__step *step = first; step; step = step->next)
        if (weir__is_work(step)) *limit++ = limit_of(step);
    for (uint32_t node = 0; node < dag->count; node++) {
        for (uint32_t p = 0; p < dag->nodes[node].predecessor_count; p++) {
            uint32_t from = dag->nodes[node].predecessors[p];
            add_node(ancestors_of(made, node), from);
            add_set(ancestors_of(made, node), ancestors_of(made, from), set_words(made));
        }
    }
    return true;
}

static const char *name_of(const weir__step *step) {
    return step->kind->work == WEIR__COPIES ? "copy" : weir__step_name(step);
}

weir_status weir__refuse_outline(const weir__outline *outline, weir_status status, weir_error *error) {
    const weir__step *step = outline->obstacle;
    if (!step) return weir__no_memory(error);
    return WEIR__FAIL(error, status, "%s%s%s %s, so no template can run it", step->label ? step->label : "",
                      step->label ? ": " : "", name_of(step), outline->reason);
}

typedef struct {
    const weir_template *through;
    const weir__step *lead;
    weir__match *match;
    weir_error *error;
    const weir__step *step; /* that is being compared */
    uint32_t work;          /* which of the template's it stands for */
} matching;

__attribute__((format(printf, 2, 3))) static weir_status differ(const matching *at, const char *format, ...) {
    char difference[sizeof at->error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(difference, sizeof difference, format, arguments);
    va_end(arguments);
    const char *label = at->step->label;
    return WEIR__INVALID(at->error, "template: step %u (%s%s%s) %s", at->work + 1, label ? label : "",
                         label ? ": " : "", name_of(at->step), difference);
}

static const char *expected_name(const weir__structure_step *expected) {
    if (expected->work == WEIR__LAUNCHES) return expected->launch.function->name;
    if (expected->work == WEIR__CHECKS) return "fail_if";
    return expected->work == WEIR__COPIES ? "copy" : "fill";
}

static weir_status match_kind(const matching *at) {
    const weir__structure *structure = at->through->structure;
    if (at->work == structure->work_count) return differ(at, "is past the template's last step");
    const weir__structure_step *expected = &structure->work[at->work];
    const weir__launch *launch = at->step->kind->launch ? at->step->kind->launch(at->step) : NULL;
    if (at->step->kind->work != expected->work || (launch && launch->function != expected->launch.function)) {
        bool has_same_name = strcmp(name_of(at->step), expected_name(expected)) == 0;
        return differ(at, "is where the template has %s%s", expected_name(expected),
                      has_same_name ? " of another module" : "");
    }
    if (launch && weir__attributes_of(&launch->shape) != weir__attributes_of(&expected->launch.shape))
        return differ(at, "has other launch flags or another cluster than in the template");
    return WEIR_OK;
}

static weir_status match_size(const matching *at) {
    weir__work_limit own = limit_of(at->step), limit = at->through->limits[at->work];
    /* A slot may take any value that the buffers allow, and a node any grid. */
    if (own.size > limit.size && !weir__grid_follows_slots(at->step))
        return differ(at, "has %" PRIu64 " %s, more than the template's %" PRIu64, own.size,
                      at->step->kind->work == WEIR__LAUNCHES ? "blocks" : "bytes", limit.size);
    if ((own.uploads && !limit.uploads) || (own.downloads && !limit.downloads))
        return differ(at, "%s plain host memory, which it does not in the template",
                      own.uploads ? "reads" : "writes");
    return WEIR_OK;
}

static weir_status differ_in_temp(const matching *at, const weir__resource *temp, const char *difference) {
    const char *param = weir__step_param(at->step, temp);
    return differ(at, "has a temp%s%s%s %s", param ? " for '" : "", param ? param : "", param ? "'" : "",
                  difference);
}

/* Moves `*word` on through the template's words for this step, to that for an access. Returns the number of
 * its temp, or UINT32_MAX if it has none. */
static uint32_t expected_temp(const weir__structure *structure, size_t *word, uint32_t access) {
    for (; *word < structure->word_count && !weir__begins_step(structure->words[*word]); ++*word) {
        uint64_t found = structure->words[*word];
        if (weir__type_of_word(found) != WEIR__WORD_TEMP || weir__access_of_word(found) < access) continue;
        return weir__access_of_word(found) == access ? weir__temp_of_word(found) : UINT32_MAX;
    }
    return UINT32_MAX;
}

/* `is_placed` says, by the group's own numbers, which temps stand for one of the template's already. */
static weir_status match_temps(const matching *at, bool *is_placed) {
    const weir__structure *structure = at->through->structure;
    size_t word = structure->work[at->work].first_word + 1;
    for (uint32_t i = 0; i < at->step->access_count; i++) {
        weir__resource *temp = at->step->accesses[i].resource;
        uint32_t own = at->through->outline.temp_numbers[temp->index];
        if (!own) continue;
        uint32_t number = expected_temp(structure, &word, i);
        if (number == UINT32_MAX) return differ_in_temp(at, temp, "where the template has none");
        if (at->match->temps[number] == temp) continue;
        if (at->match->temps[number] || is_placed[own - 1])
            return differ_in_temp(at, temp, "that is shared with other steps than in the template");
        if (temp->bytes > structure->temp_bytes[number]) {
            char sizes[96];
            snprintf(sizes, sizeof sizes, "of %zu bytes, more than the template's %zu", temp->bytes,
                     structure->temp_bytes[number]);
            return differ_in_temp(at, temp, sizes);
        }
        at->match->temps[number] = temp;
        is_placed[own - 1] = true;
    }
    return WEIR_OK;
}

static void *take_zeros(const matching *at, size_t bytes) {
    void *memory = weir__arena_take(&at->lead->plan->arena, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

static weir_status match_work(matching *at) {
    const weir__structure *structure = at->through->structure;
    uint32_t temp_count = at->through->outline.temp_count;
    bool *is_placed = take_zeros(at, temp_count * sizeof *is_placed);
    at->match->temps = (weir__resource **)take_zeros(at, structure->temp_count * sizeof(weir__resource *));
    if (!is_placed || !at->match->temps) return weir__no_memory(at->error);
    const weir__step *end = weir__group_end(at->lead);
    for (at->step = at->lead->next; at->step != end; at->step = at->step->next) {
        if (!weir__is_work(at->step)) continue;
        weir_status status = match_kind(at);
        if (!status) status = match_size(at);
        if (!status && temp_count) status = match_temps(at, is_placed);
        if (status) return status;
        at->work++;
    }
    if (at->work == structure->work_count) return WEIR_OK;
    return WEIR__INVALID(at->error, "template: the op ends before step %u (%s) of the template's %u",
                         at->work + 1, expected_name(&structure->work[at->work]), structure->work_count);
}

/* What following a member means: to follow its node; or, if it has none, the nodes that it follows. */
typedef struct {
    uint32_t work;
    uint64_t *nodes; /* NULL if it is work */
    bool is_coarse;  /* the tracker has joined some of them */
} requirement;

static weir_status pass_on(const matching *at, const requirement *members, requirement *own) {
    const weir_template *through = at->through;
    own->nodes = take_zeros(at, set_words(through) * sizeof *own->nodes);
    if (!own->nodes) return weir__no_memory(at->error);
    own->is_coarse = at->step->kind == &weir__join_step;
    for (const weir__edge *edge = at->step->in; edge; edge = edge->next_in) {
        if (!weir__is_within_group(edge, through->outline.base)) continue;
        const requirement *from = &members[edge->from->node - through->outline.base - 1];
        own->is_coarse |= from->is_coarse;
        if (from->nodes)
            add_set(own->nodes, from->nodes, set_words(through));
        else
            add_node(own->nodes, through->structure->work[from->work].node);
    }
    return WEIR_OK;
}

static weir_status match_edges_of_work(const matching *at, const requirement *members) {
    const weir_template *through = at->through;
    const weir__structure_step *work = through->structure->work;
    const uint64_t *ancestors = ancestors_of(through, work[at->work].node);
    for (const weir__edge *edge = at->step->in; edge; edge = edge->next_in) {
        if (!weir__is_within_group(edge, through->outline.base)) continue;
        const requirement *from = &members[edge->from->node - through->outline.base - 1];
        if (!from->nodes && from->work != at->work && !has_node(ancestors, work[from->work].node))
            return differ(at, "must follow step %u (%s), which it does not in the template", from->work + 1,
                          expected_name(&work[from->work]));
        if (!from->nodes || is_subset(from->nodes, ancestors, set_words(through))) continue;
        if (!from->is_coarse) return differ(at, "must follow steps that it does not follow in the template");
        at->match->must_run_eagerly = true;
    }
    return WEIR_OK;
}

static weir_status match_edges(matching *at) {
    requirement *members = take_zeros(at, at->through->outline.step_count * sizeof *members), *own = members;
    if (!members) return weir__no_memory(at->error);
    const weir__step *end = weir__group_end(at->lead);
    uint32_t next_work = 0;
    weir_status status = WEIR_OK;
    for (at->step = at->lead->next; !status && at->step != end; at->step = at->step->next, own++) {
        if (at->step->kind->work == WEIR__NO_WORK) {
            status = pass_on(at, members, own);
            continue;
        }
        if (weir__is_work(at->step)) at->work = next_work++; /* a later chunk stays with its copy */
        own->work = at->work;
        status = match_edges_of_work(at, members);
    }
    return status;
}

weir_status weir__match_template(const weir_template *through, const weir__step *lead, weir__match *match,
                                 weir_error *error) {
    matching at = {.through = through, .lead = lead, .match = match, .error = error};
    *match = (weir__match){.must_run_eagerly = through->outline.joins_host_writes};
    weir_status status = match_work(&at);
    if (status || weir__structure_has_outline(through->structure, &through->outline)) return status;
    return match_edges(&at);
}
