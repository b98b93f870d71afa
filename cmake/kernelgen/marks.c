#include "marks.h"

#include "tree.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 1024, MAX_BLOCK_Z = 64, MAX_RESIDENT_BLOCKS = 32 };

typedef struct {
    const char *name, *macro;
    size_t max_arguments;
    uint32_t limits[3];
} mark;

static const mark block = {"weir__mark_block", "WEIR_BLOCK", 3, {MAX_THREADS, MAX_THREADS, MAX_BLOCK_Z}};
static const mark bounds = {"weir__mark_bounds", "WEIR_LAUNCH_BOUNDS", 2, {MAX_THREADS, MAX_RESIDENT_BLOCKS}};
static const mark manual_wait = {"weir__mark_manual_wait", "WEIR_MANUAL_WAIT", 0, {0}};

/* False if the function lacks the mark. A number left out is 1. A prototype may repeat a mark. */
static bool read_arguments(const json_t *function, const mark *which, const char *error_prefix,
                           uint32_t numbers[3]) {
    bool found = false;
    for (size_t i = 0; i < tree_child_count(function); i++) {
        const json_t *annotation = tree_child(function, i);
        if (!tree_is_annotation(annotation, which->name)) continue;
        size_t count = tree_child_count(annotation) - 1;
        if (count > which->max_arguments)
            fail("%s: %s takes at most %zu numbers", error_prefix, which->macro, which->max_arguments);
        for (size_t n = 0; n < which->max_arguments; n++) {
            const char *digits = n < count ? tree_text(tree_child(annotation, n + 1), "value") : "1";
            char *end;
            long long value = strtoll(digits, &end, 10);
            if (*end || value < 1 || value > which->limits[n])
                fail("%s: argument %zu of %s must be a whole number from 1 to %u", error_prefix, n + 1,
                     which->macro, which->limits[n]);
            if (found && numbers[n] != value)
                fail("%s: it has more than one %s; keep one", error_prefix, which->macro);
            numbers[n] = (uint32_t)value;
        }
        found = true;
    }
    return found;
}

void read_marks(kernel *k, const json_t *function, const char *error_prefix) {
    uint32_t numbers[3] = {0};
    read_arguments(function, &bounds, error_prefix, numbers);
    k->max_threads = numbers[0];
    k->min_blocks = numbers[1];
    k->waits_manually = tree_annotation(function, manual_wait.name);
    if (!read_arguments(function, &block, error_prefix, k->block)) return;

    uint32_t threads = k->block[0] * k->block[1] * k->block[2];
    if (k->max_threads && threads > k->max_threads)
        fail("%s: WEIR_BLOCK has %u threads and WEIR_LAUNCH_BOUNDS allows %u; change one", error_prefix,
             threads, k->max_threads);
    if (threads > MAX_THREADS)
        fail("%s: WEIR_BLOCK has %u threads and the limit is %d", error_prefix, threads, MAX_THREADS);
}

void refuse_stray_marks(const json_t *declaration) {
    const mark *const marks[] = {&block, &bounds, &manual_wait};
    for (size_t i = 0; i < WEIR__LENGTH(marks); i++)
        if (tree_annotation(declaration, marks[i]->name))
            fail("%s: error: '%s' is not a kernel; put WEIR_KERNEL before it, or remove %s",
                 tree_location(declaration), tree_text(declaration, "name"), marks[i]->macro);
}

const char *block_item(const kernel *k) {
    if (k->block[2] > 1) return format("block(%u, %u, %u)", k->block[0], k->block[1], k->block[2]);
    if (k->block[1] > 1) return format("block(%u, %u)", k->block[0], k->block[1]);
    return k->block[0] ? format("block(%u)", k->block[0]) : "";
}

/* PTX forbids having both .reqntid and .maxntid. The first is the stricter. */
static void put_directives(string_buffer *out, const kernel *k) {
    if (k->block[0])
        put(out, "\n.reqntid %u, %u, %u", k->block[0], k->block[1], k->block[2]);
    else if (k->max_threads)
        put(out, "\n.maxntid %u, 1, 1", k->max_threads);
    if (k->min_blocks) put(out, "\n.minnctapersm %u", k->min_blocks);
}

const char *with_directives(const module *m, const char *ptx) {
    string_buffer out = {0};
    for (const char *entry = strstr(ptx, ".entry "); entry; entry = strstr(ptx, ".entry ")) {
        const char *name = entry + strlen(".entry "), *end = name + strcspn(name, ")");
        if (*end == ')') end++;
        put(&out, "%.*s", (int)(end - ptx), ptx);
        for (const kernel *k = m->kernels; k < m->kernels + m->kernel_count; k++)
            if (starts_with(name, k->name) && name[strlen(k->name)] == '(') put_directives(&out, k);
        ptx = end;
    }
    put(&out, "%s", ptx);
    return string_of(&out);
}
