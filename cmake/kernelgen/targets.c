#include "targets.h"

#include <stdlib.h>
#include <string.h>

enum { MIN_EXACT_CAPABILITY = 90, MIN_FAMILY_CAPABILITY = 100, MIN_FAMILY_PTX_VERSION = 88 };

static bool comes_before(const ptx_build *a, const ptx_build *b) {
    if (a->compute_capability != b->compute_capability) return a->compute_capability < b->compute_capability;
    return a->reach < b->reach;
}

ptx_build *add_target(module *m, const char *name) {
    if (!starts_with(name, "sm_")) return NULL;
    const char *number = name + strlen("sm_");
    size_t digits = strspn(number, "0123456789");
    if (digits < 2 || digits > 3 || *number == '0') return NULL;
    ptx_build added = {.name = name};
    const char *suffix = number + digits;
    if (equal(suffix, "a"))
        added.reach = REACH_EXACT;
    else if (equal(suffix, "f"))
        added.reach = REACH_FAMILY;
    else if (*suffix)
        return NULL;
    added.compute_capability = (unsigned)strtoul(number, NULL, 10);

    for (size_t i = 0; i < m->ptx_count; i++)
        if (equal(m->ptx[i].name, name)) return &m->ptx[i];
    ptx_build *slot = APPEND(m->ptx, m->ptx_count);
    for (; slot > m->ptx && comes_before(&added, slot - 1); slot--) *slot = slot[-1];
    *slot = added;
    return slot;
}

static bool suffix_exists(const ptx_build *target) {
    if (target->reach == REACH_EXACT) return target->compute_capability >= MIN_EXACT_CAPABILITY;
    if (target->reach == REACH_FAMILY) return target->compute_capability >= MIN_FAMILY_CAPABILITY;
    return true;
}

unsigned ptx_version_for(const ptx_build *target) {
    static const struct {
        unsigned compute_capability, version;
    } versions[] = {{75, 80},  {80, 80},  {86, 80},  {87, 80},  {88, 90},  {89, 80}, {90, 80},
                    {100, 86}, {101, 86}, {103, 88}, {110, 90}, {120, 87}, {121, 88}};
    unsigned min_version = target->reach == REACH_FAMILY ? MIN_FAMILY_PTX_VERSION : 0;
    string_buffer known = {0};
    for (size_t i = 0; i < WEIR__LENGTH(versions); i++) {
        unsigned capability = versions[i].compute_capability;
        if (capability == target->compute_capability && suffix_exists(target))
            return WEIR__MAX(versions[i].version, min_version);
        put(&known, "sm_%u, ", capability);
    }
    fail("weir-kernelgen: error: TARGETS: C kernels cannot be built for %s; choose among %sand from sm_90 on "
         "the same with an a, such as sm_90a, and from sm_100 on with an f",
         target->name, string_of(&known));
}
