/* Which code runs on which GPU. A compute capability is such as 90, for 9.0. */
#pragma once

#include <weir/module.h>

/* The image's most specific build that runs on this capability, or NULL. */
const weir_ptx_image *weir__best_ptx(const weir_module_image *image, uint32_t compute_capability);

/* What a cubin, or a link, is built for. */
typedef struct {
    uint32_t compute_capability;
    bool is_exact; /* such as sm_120a, which runs on no later GPU */
} weir__architecture;

enum { WEIR__MAX_LINK_TARGETS = 3 };

typedef struct {
    char name[16]; /* such as sm_90a */
    weir__architecture architecture;
} weir__link_target;

/* The targets for which code could be linked to run on this capability, best first. Returns their number. */
size_t weir__link_targets(uint32_t compute_capability, weir__link_target *targets);

/* Whether nvJitLink takes such a cubin for the target, and the cubin runs on the same GPUs. */
bool weir__target_takes_cubin(const weir__link_target *target, weir__architecture cubin);
