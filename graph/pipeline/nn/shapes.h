/* What the `nn` kernels and the code that launches them must agree on. */
#pragma once

enum {
    NN_THREADS = 256,
    /* All that sm_75 has. It holds a tile's stages, and then 64 partial sums from each thread. */
    NN_TILE_SHARED_BYTES = 64 * 1024,
    /* A row of up to this many elements is not worth sharing among threads. */
    NN_SHORT_ROW = 32,
};
