#include "tree.h"

#include "support.h"

const char *tree_text(const json_t *node, const char *key) {
    const char *value = json_string_value(json_object_get(node, key));
    return value ? value : "";
}

bool tree_is(const json_t *node, const char *kind) {
    return equal(tree_text(node, "kind"), kind);
}

size_t tree_child_count(const json_t *node) {
    return json_array_size(json_object_get(node, "inner"));
}

json_t *tree_child(const json_t *node, size_t index) {
    return json_array_get(json_object_get(node, "inner"), index);
}

json_t *tree_find(const json_t *node, const char *kind) {
    if (tree_is(node, kind)) return (json_t *)node;
    for (size_t i = 0; i < tree_child_count(node); i++) {
        json_t *found = tree_find(tree_child(node, i), kind);
        if (found) return found;
    }
    return NULL;
}

const char *tree_type(const json_t *node) {
    return tree_text(json_object_get(node, "type"), "qualType");
}

bool tree_is_annotation(const json_t *node, const char *mark) {
    if (!tree_is(node, "AnnotateAttr")) return false;
    json_t *first_argument = tree_find(tree_child(node, 0), "DeclRefExpr");
    return equal(tree_text(json_object_get(first_argument, "referencedDecl"), "name"), mark);
}

json_t *tree_annotation(const json_t *declaration, const char *mark) {
    for (size_t i = 0; i < tree_child_count(declaration); i++)
        if (tree_is_annotation(tree_child(declaration, i), mark)) return tree_child(declaration, i);
    return NULL;
}

static void carry_over(json_t *location, const char *key, json_t **last) {
    json_t *own = json_object_get(location, key);
    if (own)
        *last = own;
    else
        json_object_set(location, key, *last);
}

/* jansson keeps members in the order in which clang printed them. */
static void complete_locations(json_t *node, json_t **file, json_t **line) {
    if (json_object_get(node, "tokLen")) {
        carry_over(node, "file", file);
        carry_over(node, "line", line);
        return;
    }
    for (void *member = json_object_iter(node); member; member = json_object_iter_next(node, member))
        complete_locations(json_object_iter_value(member), file, line);
    for (size_t i = 0; i < json_array_size(node); i++)
        complete_locations(json_array_get(node, i), file, line);
}

void tree_complete_locations(json_t *root) {
    json_t *file = json_null(), *line = json_null();
    complete_locations(root, &file, &line);
}

const char *tree_location(const json_t *declaration) {
    json_t *location = json_object_get(declaration, "loc");
    json_t *expansion = json_object_get(location, "expansionLoc");
    if (expansion) location = expansion;
    return format("%s:%.0f", tree_text(location, "file"),
                  json_number_value(json_object_get(location, "line")));
}
