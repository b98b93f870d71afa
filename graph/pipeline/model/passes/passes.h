/* The passes, in the order in which they run. Each leaves the program's outputs meaning what they did. */
#pragma once

#include "graph/pipeline/model/program/program.h"

void weir__find_activations(weir__program *program);
void weir__find_norms(weir__program *program);

/* `is_narrowed` says that the layers will compute in 16 bits, whatever their types are now. */
void weir__find_attention(weir__program *program, bool is_narrowed);
void weir__rewrite_stems(weir__program *program, bool is_narrowed);
void weir__fuse_epilogues(weir__program *program, bool is_narrowed);

void weir__merge_projections(weir__program *program);

/* Makes the layers compute in `type`, which is f16 or bf16. An output may then have that type too. */
void weir__lower_precision(weir__program *program, weir_type type);
