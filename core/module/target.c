#include "core/module/target.h"

#include "core/base/util.h"

#include <stdio.h>

enum { ALL_LATER, EXACT, FAMILY }; /* weir_ptx_image.exact */
enum { MIN_EXACT_CAPABILITY = 90, MIN_FAMILY_CAPABILITY = 100 };

/* The first capability of its family. 10.1, which CUDA 13 calls 11.0, is not of 10.0's. */
static uint32_t family_of(uint32_t capability) {
    return capability == 101 ? capability : capability - capability % 10;
}

static bool runs_on(const weir_ptx_image *ptx, uint32_t capability) {
    if (ptx->compute_capability > capability) return false;
    if (ptx->exact == FAMILY) return family_of(ptx->compute_capability) == family_of(capability);
    return ptx->exact == ALL_LATER || ptx->compute_capability == capability;
}

static bool is_more_specific(const weir_ptx_image *ptx, const weir_ptx_image *other) {
    if (ptx->compute_capability != other->compute_capability)
        return ptx->compute_capability > other->compute_capability;
    return ptx->exact == EXACT || (ptx->exact == FAMILY && other->exact == ALL_LATER);
}

const weir_ptx_image *weir__best_ptx(const weir_module_image *image, uint32_t compute_capability) {
    const weir_ptx_image *best = NULL;
    for (size_t i = 0; i < image->ptx_count; i++) {
        const weir_ptx_image *ptx = &image->ptx[i];
        if (runs_on(ptx, compute_capability) && (!best || is_more_specific(ptx, best))) best = ptx;
    }
    return best;
}

static void name_target(weir__link_target *target, uint32_t capability, const char *suffix) {
    snprintf(target->name, sizeof target->name, "sm_%u%s", capability, suffix);
    target->architecture = (weir__architecture){capability, *suffix == 'a'};
}

/* The exact target takes every input that the plain one does, and those with its own instructions too. But a
 * cubin for the first GPU of the family may link only for that GPU's target. */
size_t weir__link_targets(uint32_t compute_capability, weir__link_target *targets) {
    size_t count = 0;
    if (compute_capability >= MIN_EXACT_CAPABILITY) name_target(&targets[count++], compute_capability, "a");
    name_target(&targets[count++], compute_capability, "");
    uint32_t family = family_of(compute_capability);
    if (family != compute_capability)
        name_target(&targets[count++], family, family >= MIN_FAMILY_CAPABILITY ? "f" : "");
    return count;
}

/* nvJitLink takes fewer than the GPU could run: 8.9 takes no 8.7, and 10.3 no 10.0. */
bool weir__target_takes_cubin(const weir__link_target *target, weir__architecture cubin) {
    static const struct {
        uint32_t target, cubin;
    } takes_earlier[] = {{86, 80}, {89, 80}, {89, 86}, {121, 120}};
    uint32_t own = target->architecture.compute_capability;
    if (cubin.is_exact) return cubin.compute_capability == own && target->architecture.is_exact;
    for (size_t i = 0; i < WEIR__LENGTH(takes_earlier); i++)
        if (takes_earlier[i].target == own && takes_earlier[i].cubin == cubin.compute_capability) return true;
    return cubin.compute_capability == own;
}
