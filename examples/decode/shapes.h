/* Sizes that the kernels and their launches agree on. They are the best of those measured on an H100 at
 * Qwen3-4B's shape. */
#pragma once

enum { VEC_SIZE = 8 }; /* bf16 numbers in a 16-byte load */

/* A product's block takes ROWS of its matrix, and each thread loads DEPTH vectors of each row at once. */
enum { PROJECT_ROWS = 8, PROJECT_DEPTH = 1 };
enum { MERGE_ROWS = 4, MERGE_DEPTH = 4 };
enum { GATE_ROWS = 4, GATE_DEPTH = 1 };
enum { DOWN_ROWS = 8, DOWN_DEPTH = 1 };
enum { MAX_PRODUCT_THREADS = 320 };

/* Attention splits the context, and gives each split a block of its own. */
enum { ATTENTION_THREADS = 256, ATTENTION_WARPS = 8, KV_SPLITS = 8, MIN_SPLIT_LENGTH = 64 };

enum { SAMPLE_THREADS = 256 };
