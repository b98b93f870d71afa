/* Makes random ops. */
#pragma once

#include "program.h"
#include "random.h"

typedef struct {
    dice dice;
    program *program;
    bool failures; /* whether host steps may fail */
    bool repeatable;
} generator;

/* What an op may use where it stands. It must include a whole device buffer that can be written. */
typedef struct {
    place_set usable, read_only;
    int temps;       /* the first of the group that it may start to use */
    unsigned graphs; /* a bit for each that it may replay */
    bool frozen, in_continuation;
    bool straight;       /* it has no control flow */
    const node *earlier; /* an op that may appear again */
} scope;

/* An op that the interpreter finds legal. */
const node *generate_op(generator *g, scope s);
