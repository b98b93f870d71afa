/* Compiles the module to PTX, and reads there what each kernel does along with everything that it calls. */
#include "ptx.h"

#include "clang.h"
#include "emit.h"
#include "marks.h"
#include "ptx_text.h"
#include "tool.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { PROGRAMMATIC_CAPABILITY = 90, MAX_STATIC_SHARED_BYTES = 48 << 10 };

/* A function or a variable at the top level of the PTX. */
typedef struct {
    const char *name, *text;
    const kernel *visited_by;
} symbol;

typedef struct {
    symbol *symbols;
    size_t count;
} symbol_table;

typedef struct {
    uint64_t shared_bytes;
    bool waits, has_noncoherent_load;
    const char *undefined;
} usage;

/* Turns clang's comments around inline assembly into the words .begin and .end, which survive ptx_code(). */
static const char *with_assembly_marked(const char *ptx) {
    char *copy = format("%s", ptx);
    for (char *at = strstr(copy, "// "); at; at = strstr(at + 1, "// ")) {
        if (!starts_with(at, "// begin inline asm") && !starts_with(at, "// end inline asm")) continue;
        at[0] = ' ';
        at[1] = ' ';
        at[2] = '.';
        memset(at + strcspn(at, "\n") - strlen(" inline asm"), ' ', strlen(" inline asm"));
    }
    return copy;
}

/* The first word outside parentheses that is neither a directive nor a number. */
static const char *declared_name(const char *at) {
    for (; *at; at++) {
        if (*at == '(') at += strcspn(at, ")") - 1;
        size_t length = word_length(at);
        if (length && *at != '.' && !isdigit((unsigned char)*at)) return format("%.*s", (int)length, at);
        if (length) at += length - 1;
    }
    return "";
}

/* A declaration ends at a semicolon, or at the brace that closes its body. */
static symbol_table split_symbols(const char *ptx) {
    symbol_table table = {0};
    const char *start = strstr(ptx_code(with_assembly_marked(ptx)), ".address_size");
    int depth = 0;
    for (const char *at = start; at && *at; at++) {
        if (*at == '{') depth++;
        if (*at == '}') depth--;
        if (depth != 0 || (*at != ';' && *at != '}')) continue;
        const char *declaration = format("%.*s", (int)(at + 1 - start), start);
        *APPEND(table.symbols, table.count) =
            (symbol){.name = declared_name(declaration), .text = declaration};
        start = at + 1;
    }
    return table;
}

/* Reads the rest of ".shared .align 16 .b8 tile[1024];". */
static void add_shared(usage *total, const char *at) {
    const char *rest = format("%.*s", (int)strcspn(at, ";"), at);
    const char *align = strstr(rest, ".align"), *type = strrchr(rest, '.'), *bracket = strchr(rest, '[');
    if (!type) return;
    uint64_t element = strtoull(type + strcspn(type, "0123456789"), NULL, 10) / 8;
    uint64_t alignment = align ? strtoull(align + strlen(".align"), NULL, 10) : element;
    uint64_t bytes = element * (bracket ? strtoull(bracket + 1, NULL, 10) : 1);
    if (bytes && alignment) total->shared_bytes = weir__round_up(total->shared_bytes, alignment) + bytes;
}

static bool driver_supplies(const char *name) {
    static const char *const names[] = {
        "weir__dynamic_shared", "cudaGraphSetConditional", "vprintf", "malloc", "free", "__assertfail"};
    for (size_t i = 0; i < WEIR__LENGTH(names); i++)
        if (equal(name, names[i])) return true;
    return false;
}

/* Any mention counts as a use, which covers calls through a table of functions. */
static void add_usage(symbol_table *table, const kernel *k, const char *name, size_t name_length,
                      usage *total) {
    for (symbol *s = table->symbols; s < table->symbols + table->count; s++) {
        if (s->visited_by == k || !word_is(name, name_length, s->name)) continue;
        s->visited_by = k;
        size_t length;
        bool in_assembly = false;
        const char *at = s->text;
        for (const char *word = next_word(&at, &length); word; word = next_word(&at, &length)) {
            if (word_is(word, length, ".shared")) {
                add_shared(total, at);
            } else if (word_is(word, length, ".extern")) {
                if (!driver_supplies(s->name)) total->undefined = s->name;
            } else if (word_is(word, length, ".begin") || word_is(word, length, ".end")) {
                in_assembly = word_is(word, length, ".begin");
            } else if (word_is(word, length, "griddepcontrol.wait")) {
                total->waits = true;
            } else if (starts_with(word, "ld.global")) {
                /* A manual-wait kernel that asks for such a load promises that the memory is sealed. */
                bool is_intended = in_assembly && k->waits_manually;
                if (!is_intended && memmem(word, length, ".nc", 3)) total->has_noncoherent_load = true;
            } else if (*word != '.' && *word != '%') {
                add_usage(table, k, word, length, total);
            }
        }
    }
}

static void inspect(module *m, const ptx_build *build) {
    symbol_table table = split_symbols(build->text);
    for (kernel *k = m->kernels; k < m->kernels + m->kernel_count; k++) {
        usage total = {0};
        add_usage(&table, k, k->name, strlen(k->name), &total);
        if (total.undefined)
            fail("%s: error: kernel '%s': it uses '%s', which none of the module's sources "
                 "defines; " MATHS_ADVICE,
                 k->location, k->name, total.undefined);
        if (total.shared_bytes > MAX_STATIC_SHARED_BYTES)
            fail("%s: error: kernel '%s': it has %llu bytes of WEIR_SHARED and the limit is %d; use "
                 "weir_dynamic_shared() for more",
                 k->location, k->name, (unsigned long long)total.shared_bytes, MAX_STATIC_SHARED_BYTES);
        if (total.shared_bytes > k->static_shared_bytes)
            k->static_shared_bytes = (uint32_t)total.shared_bytes;

        if (build->compute_capability < PROGRAMMATIC_CAPABILITY) continue;
        if (k->waits_manually && !total.waits)
            fail("%s: error: kernel '%s': it is marked WEIR_MANUAL_WAIT but never waits on %s; call "
                 "weir_wait_for_predecessors(), or remove the mark",
                 k->location, k->name, build->name);
        /* ptxas may move an ld.global.nc above the wait, where it would read too early. */
        if (total.has_noncoherent_load) k->programmatic_from = 0;
    }
}

/* A build for a target before sm_90 cannot wait for its predecessors. This is the compute capability from
 * which a GPU never gets such a build, or 0. */
static unsigned min_programmatic_capability(const module *m) {
    if (m->ptx[0].compute_capability >= PROGRAMMATIC_CAPABILITY) return PROGRAMMATIC_CAPABILITY;
    for (const ptx_build *build = m->ptx; build < m->ptx + m->ptx_count; build++)
        if (build->compute_capability >= PROGRAMMATIC_CAPABILITY && build->reach == REACH_ALL_LATER)
            return build->compute_capability;
    return 0;
}

static const char *advice_on(const char *errors) {
    if (strstr(errors, "unknown target CPU")) return "; this target needs a later clang";
    return strstr(errors, "no libcall available") ? "; " MATHS_ADVICE : "";
}

void build_ptx(module *m) {
    const char **units = allocate(m->source_count * sizeof *units);
    for (size_t i = 0; i < m->source_count; i++) units[i] = emit_gpu_entries(m, i);
    for (size_t i = 0; i < m->kernel_count; i++)
        m->kernels[i].programmatic_from = min_programmatic_capability(m);

    for (ptx_build *build = m->ptx; build < m->ptx + m->ptx_count; build++) {
        const char *compiled = clang_compile(units, m->source_count, build);
        if (!compiled)
            fail(
                "%sweir-kernelgen: error: clang cannot compile the %s kernels for %s; see its errors above%s",
                tool_messages(), m->name, build->name, advice_on(tool_messages()));
        build->text = with_directives(m, compiled);
        inspect(m, build);
    }
}
