#include "async/trace/nvtx.h"

#ifdef WEIR_HAVE_NVTX
#include <nvtx3/nvToolsExt.h>

#include <stdio.h>

void weir__nvtx_push(const weir__span *span) {
    char title[sizeof span->label + sizeof span->name + 2];
    snprintf(title, sizeof title, "%s%s%s", span->label, *span->label ? ": " : "", span->name);
    nvtxRangePushA(title);
}

void weir__nvtx_pop(void) {
    nvtxRangePop();
}
#else
void weir__nvtx_push(const weir__span *span) {
    (void)span;
}

void weir__nvtx_pop(void) {}
#endif
