/* An edge, and the reason for it. A plan keeps no reasons, so they are worked out from the accesses. */
#include "graph/dot/drawing.h"

/* Two accesses may conflict in several ways, and the first of these is reason enough. */
enum { READ_AFTER_WRITE, WRITE_AFTER_WRITE, WRITE_AFTER_READ, KINDS };
enum { MAX_BEHIND_A_JUNCTION = 64 };

static const struct {
    unsigned earlier, later;
    const char *name, *colour;
} kinds[KINDS] = {{WEIR__WRITE, WEIR__READ, "read after write", "#0969da"},
                  {WEIR__WRITE, WEIR__WRITE, "write after write", "#cf222e"},
                  {WEIR__READ, WEIR__WRITE, "write after read", "#bc4c00"}};

typedef struct {
    const weir__resource *resource[KINDS]; /* the first for each kind, or NULL */
    bool has_more[KINDS];
    unsigned nodes_seen;
} conflicts;

static void compare(const weir__access *earlier, const weir__access *later, conflicts *found) {
    if (!weir__ranges_overlap(weir__tracked_range(earlier), weir__tracked_range(later))) return;
    for (int kind = 0; kind < KINDS; kind++) {
        if (!(earlier->mode & kinds[kind].earlier) || !(later->mode & kinds[kind].later)) continue;
        if (!found->resource[kind]) found->resource[kind] = later->resource;
        if (found->resource[kind]->tracker_base != later->resource->tracker_base)
            found->has_more[kind] = true;
        return;
    }
}

/* A junction stands for what comes before it. This recurses at most MAX_BEHIND_A_JUNCTION deep. */
static void find_conflicts(const weir__dag *dag, const weir__node *from, const weir__node *to,
                           conflicts *found) {
    found->nodes_seen++;
    for (uint32_t p = 0;
         weir__is_junction(from) && p < from->predecessor_count && found->nodes_seen < MAX_BEHIND_A_JUNCTION;
         p++)
        find_conflicts(dag, &dag->nodes[from->predecessors[p]], to, found);
    uint32_t count;
    const weir__access *later = weir__node_accesses(to, &count);
    for (uint32_t i = 0; i < from->step->access_count; i++)
        for (uint32_t j = 0; j < count; j++) compare(&from->step->accesses[i], &later[j], found);
}

/* An edge into a junction is there for the first node after it. */
static const weir__node *past_junctions(const weir__drawing *drawing, uint32_t index) {
    const weir__node *nodes = drawing->dag->nodes;
    for (int passed = 0; passed < MAX_BEHIND_A_JUNCTION; passed++)
        if (weir__is_junction(&nodes[index]) && drawing->nodes[index].first_successor)
            index = drawing->nodes[index].first_successor;
    return &nodes[index];
}

static bool is_listed_already(const conflicts *found, int kind) {
    for (int before = 0; before < kind; before++)
        if (found->resource[before] == found->resource[kind] && !found->has_more[kind]) return true;
    return false;
}

/* Writes the lines of the label, and returns the colour of the first; or NULL if there are none. */
static const char *draw_conflicts(weir__drawing *drawing, const conflicts *found) {
    const char *colour = NULL;
    for (int kind = 0; kind < KINDS; kind++) {
        if (!found->resource[kind] || is_listed_already(found, kind)) continue;
        if (!colour) colour = kinds[kind].colour;
        weir__dot_print(&drawing->out, "<font color=\"%s\">  %s: ", kinds[kind].colour, kinds[kind].name);
        weir__draw_resource(drawing, found->resource[kind]);
        weir__dot_print(&drawing->out, "%s</font><br align=\"left\"/>",
                        found->has_more[kind] ? " and more" : "");
    }
    return colour;
}

void weir__draw_edge(weir__drawing *drawing, uint32_t from, uint32_t to) {
    weir__dot_text *out = &drawing->out;
    const weir__node *earlier = &drawing->dag->nodes[from], *later = past_junctions(drawing, to);
    bool decides = earlier->role == WEIR__TEST, programmatic = drawing->dag->nodes[to].programmatic;
    conflicts found = {0};
    bool inside_import = earlier->foreign && earlier->step == later->step;
    if (later->step && !decides && !inside_import) find_conflicts(drawing->dag, earlier, later, &found);

    /* What follows a control-flow step follows its whole body, so the edge leaves from the body's frame. */
    bool from_body = earlier->role == WEIR__CONDITIONAL;
    weir__dot_print(out, "  n%u -> n%u [label=<", from_body ? drawing->nodes[from].last_within : from, to);
    const char *colour = draw_conflicts(drawing, &found);
    if (!colour) weir__dot_print(out, "  %s<br align=\"left\"/>", decides ? "decides" : "order");
    if (programmatic) weir__dot_print(out, "<b>  programmatic</b><br align=\"left\"/>");
    weir__dot_print(out, ">");
    if (colour) weir__dot_print(out, ", color=\"%s\"", colour);
    if (!colour && !decides) weir__dot_print(out, ", style=dashed");
    if (programmatic) weir__dot_print(out, ", penwidth=2.5");
    if (from_body) weir__dot_print(out, ", ltail=cluster_%u", from);
    weir__dot_print(out, "];\n");
}
