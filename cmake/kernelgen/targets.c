#include "targets.h"

#include <stdlib.h>
#include <string.h>

static bool comes_before(const ptx_build *a, const ptx_build *b) {
    if (a->compute_capability != b->compute_capability) return a->compute_capability < b->compute_capability;
    return !a->exact && b->exact;
}

ptx_build *add_target(module *m, const char *name) {
    if (!starts_with(name, "sm_")) return NULL;
    const char *number = name + strlen("sm_");
    size_t digits = strspn(number, "0123456789");
    ptx_build added = {.name = name, .exact = equal(number + digits, "a")};
    if (digits < 2 || digits > 3 || *number == '0' || (number[digits] && !added.exact)) return NULL;
    added.compute_capability = (unsigned)strtoul(number, NULL, 10);

    for (size_t i = 0; i < m->ptx_count; i++)
        if (equal(m->ptx[i].name, name)) return &m->ptx[i];
    ptx_build *slot = APPEND(m->ptx, m->ptx_count);
    for (; slot > m->ptx && comes_before(&added, slot - 1); slot--) *slot = slot[-1];
    *slot = added;
    return slot;
}

unsigned ptx_version_for(const ptx_build *target) {
    static const struct {
        unsigned compute_capability, version;
    } versions[] = {{75, 80},  {80, 80},  {86, 80},  {87, 80},  {88, 90},  {89, 80}, {90, 80},
                    {100, 86}, {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88}};
    string_buffer known = {0};
    for (size_t i = 0; i < WEIR__LENGTH(versions); i++) {
        unsigned capability = versions[i].compute_capability;
        if (capability == target->compute_capability && (capability >= 90 || !target->exact))
            return versions[i].version;
        put(&known, "sm_%u, ", capability);
    }
    fail("weir-kernelgen: error: TARGETS: C kernels cannot be built for %s; choose among %sand from sm_90 on "
         "the same with an a, such as sm_90a",
         target->name, string_of(&known));
}
