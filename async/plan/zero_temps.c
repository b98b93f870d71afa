#include "async/plan/zero_temps.h"

enum { MAX_INPUTS_FOLLOWED = 8 };

static void make_command(const weir__step *step, const weir__values *values, weir__command *command) {
    size_t bytes = weir__access_bytes(step->accesses);
    weir_arg zero = bytes % sizeof(uint32_t) ? weir_arg_u8(0) : weir_arg_u32(0);
    weir__command_fill(command, weir__address(step->accesses, values), bytes, zero);
}

static const weir__step_kind zero_step = {
    .name = "fill with zeros", .freezable = true, .command = make_command};

/* A fill that followed nothing would make its temp live from the start, and share memory with no other. So it
 * follows what `user` does, as far as the op's own order and the temps that it reads show that. */
static bool follow_predecessors(weir__step *fill, const weir__step *user) {
    for (uint32_t i = 0; i < WEIR__MIN(user->access_count, MAX_INPUTS_FOLLOWED); i++) {
        weir__access input = user->accesses[i];
        const weir__resource *temp = input.resource;
        if (temp->kind != WEIR__TEMP || temp->first_step == user || temp->needs_zeros) continue;
        input.mode = WEIR__READ | WEIR__SCRATCH;
        weir__step_add_accesses(fill, &input, 1);
    }
    for (const weir__edge *edge = user->in; edge; edge = edge->next_in)
        if (!weir__add_edge(edge->from, fill, 0)) return false;
    return true;
}

static weir__step *new_fill(const weir__step *user, weir__resource *temp) {
    weir__step *fill = weir__step_new(user->plan, &zero_step, 1 + MAX_INPUTS_FOLLOWED);
    if (!fill) return NULL;
    fill->label = user->label;
    const weir__access whole = {.resource = temp, .range = {0, temp->bytes}, .mode = WEIR__WRITE};
    weir__step_add_accesses(fill, &whole, 1);
    return follow_predecessors(fill, user) ? fill : NULL;
}

/* It recurses as control flow nests, at most 16 deep. */
static bool insert_fills(weir__step_list *steps, size_t body_depth) {
    for (weir__step *previous = NULL, *step = steps->first; step; previous = step, step = step->next) {
        for (uint32_t i = 0; i < step->access_count; i++) {
            weir__resource *temp = step->accesses[i].resource;
            if (!temp->needs_zeros || temp->body_depth != body_depth) continue;
            weir__step *fill = new_fill(step, temp);
            if (!fill) return false;
            temp->needs_zeros = false;
            weir__step_list_insert(steps, previous, fill);
            previous = fill;
        }
        weir__control *control = weir__step_control(step);
        if (control && !insert_fills(&control->body, body_depth + 1)) return false;
    }
    return true;
}

weir_status weir__zero_temps(weir__lowering *lowering) {
    return insert_fills(&lowering->plan->steps, 0) ? WEIR_OK : weir__no_memory(&lowering->error);
}
