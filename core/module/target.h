/* Which code runs on which GPU. A compute capability is such as 90, for 9.0. */
#pragma once

#include <weir/module.h>

/* The image's most specific build that runs on this capability, or NULL. */
const weir_ptx_image *weir__best_ptx(const weir_module_image *image, uint32_t compute_capability);

enum { WEIR__MAX_LINK_TARGETS = 3 };

typedef struct {
    char name[16]; /* such as sm_90a */
    uint32_t compute_capability;
} weir__link_target;

/* The targets for which code could be linked to run on this capability, best first. Returns their number. */
size_t weir__link_targets(uint32_t compute_capability, weir__link_target *targets);

/* Whether nvJitLink takes a cubin of this capability when it links for the target. */
bool weir__target_takes_cubin(const weir__link_target *target, uint32_t cubin_capability);
