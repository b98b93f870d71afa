/* What a kernel says about itself and its parameters. */
#pragma once

/* WEIR_KERNEL void scale(uint32_t n, const float *x WEIR_COUNT(n), float *y WEIR_COUNT(n) WEIR_OUT) {...}
 *
 * WEIR_COUNT says how many elements a pointer needs, in terms of earlier integer parameters.
 * WEIR_OUT says that the kernel only writes through it, as `const` says that it only reads.
 * WEIR_OPTIONAL says that the pointer may be NULL.
 *
 * These go between WEIR_KERNEL and `void`:
 * WEIR_BLOCK(x, y, z) is the only block size that it may be launched with. y and z may be left out.
 * WEIR_LAUNCH_BOUNDS(max_threads, min_blocks) limits a block's threads, and has the compiler use few
 * enough registers for that many blocks to share a multiprocessor. min_blocks may be left out.
 * WEIR_MANUAL_WAIT lets it run while its predecessors in a graph still do. On every path it must call
 * weir_wait_for_predecessors(), and before that write no buffer, and rely on none that is not sealed. */
#ifdef WEIR__SCANNING
/* clang's syntax tree drops an annotation's string and keeps its arguments. The strings differ because a
 * definition inherits from its prototype only the ones that it lacks. */
enum {
    weir__mark_kernel,
    weir__mark_count,
    weir__mark_out,
    weir__mark_optional,
    weir__mark_block,
    weir__mark_bounds,
    weir__mark_manual_wait
};
#define WEIR_KERNEL __attribute__((annotate("kernel", weir__mark_kernel))) static inline
#define WEIR_COUNT(elements) __attribute__((annotate("count", weir__mark_count, sizeof(elements))))
#define WEIR_OUT __attribute__((annotate("out", weir__mark_out)))
#define WEIR_OPTIONAL __attribute__((annotate("optional", weir__mark_optional)))
#define WEIR_BLOCK(...) __attribute__((annotate("block", weir__mark_block, __VA_ARGS__)))
#define WEIR_LAUNCH_BOUNDS(...) __attribute__((annotate("bounds", weir__mark_bounds, __VA_ARGS__)))
#define WEIR_MANUAL_WAIT __attribute__((annotate("manual_wait", weir__mark_manual_wait)))
#else
#define WEIR_KERNEL WEIR__KERNEL_ATTRIBUTES static inline
#define WEIR_COUNT(elements)
#define WEIR_OUT
#define WEIR_OPTIONAL
#define WEIR_BLOCK(...)
#define WEIR_LAUNCH_BOUNDS(...)
#define WEIR_MANUAL_WAIT
#endif
