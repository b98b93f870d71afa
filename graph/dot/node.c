/* A node's box: what it does, its label, and a row for each buffer. */
#include "graph/dot/drawing.h"
#include "graph/import/private_memory.h"

#include <inttypes.h>

enum { MAX_ROWS = 16 };

#define FAINT "<font color=\"#57606a\">"
#define CELL "<td align=\"left\">"

void weir__draw_resource(weir__drawing *drawing, const weir__resource *resource) {
    weir__dot_text *out = &drawing->out;
    if (resource->kind == WEIR__SLOT) {
        weir__dot_print(out, "slot '");
        weir__dot_quote(out, resource->name);
        weir__dot_print(out, "'");
    } else if (weir__is_private_memory(resource->buffer)) {
        weir__dot_print(out, "private memory");
    } else if (resource->buffer) {
        weir__dot_print(out, "%s %u", resource->kind == WEIR__TEMP ? "temp" : "buffer",
                        drawing->numbers[resource->index]);
    } else {
        weir__dot_print(out, "%s", resource->kind == WEIR__HOST ? "host memory" : "an event");
    }
}

static void draw_range(weir__dot_text *out, const weir__access *access) {
    const weir_buffer *buffer = access->resource->buffer;
    weir__range range = access->range;
    if (access->rows) weir__dot_print(out, "%zu rows in ", weir__row_count(access));
    if (access->resource->kind == WEIR__HOST) weir__dot_print(out, "%zu bytes", weir__access_bytes(access));
    if (!buffer || weir__is_private_memory(buffer)) return;
    size_t size = weir_type_size(buffer->type);
    if (range.begin % size || range.end % size)
        weir__dot_print(out, "bytes %" PRIu64 ":%" PRIu64 " of ", range.begin, range.end);
    else if (weir__access_bytes(access) != buffer->bytes)
        weir__dot_print(out, "%" PRIu64 ":%" PRIu64 " of ", range.begin / size, range.end / size);
    weir__dot_print(out, "%s[%zu]", weir_type_name(buffer->type), buffer->count);
}

static void draw_access(weir__drawing *drawing, const weir__access *access) {
    static const char *const verbs[] = {"has", "reads", "writes", "updates"};
    weir__dot_text *out = &drawing->out;
    const weir__resource *resource = access->resource;
    bool scratch = access->mode & WEIR__SCRATCH && resource->kind != WEIR__EVENT;
    weir__dot_print(out, "\n    <tr>" CELL FAINT "%s</font></td>" CELL,
                    scratch ? "scratch" : verbs[access->mode & WEIR__READ_WRITE]);
    weir__draw_resource(drawing, resource);
    weir__dot_print(out, "  </td>" CELL);
    draw_range(out, access);
    weir__dot_print(out, "</td>" CELL);
    if (resource->kind == WEIR__TEMP && drawing->dag->arena_offsets)
        weir__dot_print(out, FAINT "arena +%zu</font>", drawing->dag->arena_offsets[resource->index]);
    else if (resource->sealed || resource->kind == WEIR__PINNED)
        weir__dot_print(out, FAINT "%s</font>", resource->sealed ? "sealed" : "pinned");
    weir__dot_print(out, "</td></tr>");
}

/* Those of a control-flow step's body are drawn there. */
static void draw_accesses(weir__drawing *drawing, const weir__node *node) {
    uint32_t count = 0, all;
    const weir__access *first = weir__node_accesses(node, &all);
    for (const weir__access *access = first; access < first + all; access++)
        if (!(access->mode & WEIR__IN_BODY) && ++count <= MAX_ROWS) draw_access(drawing, access);
    if (count > MAX_ROWS)
        weir__dot_print(&drawing->out, "<tr><td colspan=\"4\">" FAINT "and %u more</font></td></tr>",
                        count - MAX_ROWS);
}

static const char *title_of(const weir__node *node) {
    static const char *const forms[] = {
        [WEIR__IF] = "if", [WEIR__WHILE] = "while", [WEIR__REPEAT] = "repeat"};
    if (node->foreign) return node->foreign->name;
    switch (node->role) {
    case WEIR__SIGNAL: return "signal";
    case WEIR__TEST: return node->within == node->step ? "test again" : "test";
    case WEIR__CONDITIONAL: return forms[weir__step_control(node->step)->form];
    default: return weir__step_name(node->step);
    }
}

static const char *remark_on(const weir__node *node) {
    if (node->role == WEIR__SIGNAL) return "tells the host that the replay has ended";
    if (node->signals) return "by a kernel that also signals the end";
    if (node->role == WEIR__CAPTURE) return "captured";
    bool replaced = node->role == WEIR__WORK && node->function && !weir__step_function(node->step);
    return replaced ? "by kernel" : NULL;
}

/* The first node of an imported graph lists what the whole graph declared. Its other nodes list nothing. */
static bool lists_accesses(const weir__dag *dag, uint32_t index) {
    const weir__node *node = &dag->nodes[index];
    if (node->foreign) return node->foreign == weir__step_import(node->step)->nodes;
    /* A frozen conditional node's value is its test's. */
    return node->role != WEIR__CONDITIONAL || !weir__is_freezing(dag->plan);
}

static void draw_remark(weir__dot_text *out, const char *remark) {
    if (remark) weir__dot_print(out, "<tr><td colspan=\"4\">" FAINT "%s</font></td></tr>", remark);
}

static const char *colour_of(const weir__node *node) {
    if (node->role == WEIR__SIGNAL) return "#f6f8fa";
    if (weir__step_control(node->step)) return "#fff8c5";
    if (node->step->kind->on_host) return "#ffebe9";
    bool is_whole_import = !node->foreign && weir__step_import(node->step);
    if (is_whole_import || weir__is_foreign_kernel(node)) return "#ddf4ff";
    return weir__step_function(node->step) || node->step->kind->enqueue ? "#ddf4ff" : "#dafbe1";
}

void weir__draw_node(weir__drawing *drawing, uint32_t index) {
    weir__dot_text *out = &drawing->out;
    const weir__node *node = &drawing->dag->nodes[index];
    if (weir__is_junction(node)) {
        weir__dot_print(out, "  n%u [shape=point, width=0.1, fillcolor=\"#57606a\"];\n", index);
        return;
    }
    weir__dot_print(out,
                    "  n%u [fillcolor=\"%s\", label=<<table border=\"0\" cellspacing=\"0\" cellpadding=\"3\">"
                    "\n    <tr><td colspan=\"4\"><font point-size=\"13\"><b>",
                    index, colour_of(node));
    weir__dot_quote(out, title_of(node));
    weir__dot_print(out, "</b></font></td></tr>");
    draw_remark(out, remark_on(node));
    bool lists = node->step && lists_accesses(drawing->dag, index);
    if (node->foreign) draw_remark(out, lists ? "starts an imported graph, which as a whole:" : "imported");
    if (node->step && node->step->label && *node->step->label) {
        weir__dot_print(out, "<tr><td colspan=\"4\"><i>");
        weir__dot_quote(out, node->step->label);
        weir__dot_print(out, "</i></td></tr>");
    }
    if (lists) draw_accesses(drawing, node);
    weir__dot_print(out, "</table>>];\n");
}
