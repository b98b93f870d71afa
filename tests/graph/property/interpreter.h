/* Runs ops one at a time, in program order and each to its end. That defines what weir must give. */
#pragma once

#include "program.h"

typedef uint64_t cell_set;
_Static_assert(CELLS < 64, "a place's cells must fit in a cell_set");

typedef struct {
    uint32_t values[PLACES][CELLS];
    /* An unsuccessful run was to write these. Each has its value, or else weir must refuse to read it. */
    cell_set doubtful[PLACES];
    /* These may hold anything: such a run's host memory, and whatever was computed from that. */
    cell_set unknown[PLACES];
} model;

/* What became clear about one run. */
typedef struct {
    bool illegal;                     /* a copy overlaps itself */
    bool aliased;                     /* a replay's bindings overlap, so it may be refused */
    bool reads_doubt;                 /* it may fail with WEIR_ERR_DEPENDENCY */
    bool host_fails;                  /* it cannot succeed */
    bool host_may_fail;               /* a failing step is in a body that may or may not have run */
    size_t eager_turns, frozen_turns; /* that bodies took */
    cell_set writes[PLACES];
} findings;

findings interpret(model *m, const node *op);

/* Casts doubt on what a run was to write, if it turns out not to have succeeded. */
void note_failure(model *m, const findings *run);

/* Slots that are left open count as separate memory. */
bool is_legal(const node *op);
