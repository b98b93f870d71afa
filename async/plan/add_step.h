/* Appending steps. weir__add_step() is declared with the other calls for leaves. */
#pragma once

#include "async/plan/leaf.h"

/* Replaces the tails above `base` by one step that follows all of them, and returns it; or NULL. */
weir__step *weir__join_tails(weir__lowering *lowering, const weir__step *base);
