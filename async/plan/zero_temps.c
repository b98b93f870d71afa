#include "async/plan/zero_temps.h"

static void make_command(const weir__step *step, const weir__values *values, weir__command *command) {
    size_t bytes = weir__access_bytes(step->accesses);
    weir_arg zero = bytes % sizeof(uint32_t) ? weir_arg_u8(0) : weir_arg_u32(0);
    weir__command_fill(command, weir__address(step->accesses, values), bytes, zero);
}

static const weir__step_kind zero_step = {.name = "fill with zeros",
                                          .work = WEIR__FILLS,
                                          .freezable = true,
                                          .is_preparation = true,
                                          .command = make_command};

/* A fill that followed nothing would make its temp live from the start, and share memory with no other. So
 * the first fill for a step follows all that the step follows, and the others follow that fill. */
static weir__step *new_fill(weir__step *user, weir__resource *temp, weir__step *first_fill) {
    weir__step *fill = weir__step_new(user->plan, &zero_step, 1);
    if (!fill) return NULL;
    fill->label = user->label;
    const weir__access whole = {.resource = temp, .range = {0, temp->bytes}, .mode = WEIR__WRITE};
    weir__step_add_accesses(fill, &whole, 1);
    if (first_fill) return weir__add_edge(first_fill, fill, 0) ? fill : NULL;

    fill->state = user;
    for (const weir__edge *edge = user->in; edge; edge = edge->next_in)
        if (!weir__add_edge(edge->from, fill, 0)) return NULL;
    return fill;
}

/* It recurses as control flow nests, at most 16 deep. */
static bool insert_fills(weir__step_list *steps, size_t body_depth) {
    for (weir__step *previous = NULL, *step = steps->first; step; previous = step, step = step->next) {
        weir__step *first_fill = NULL;
        for (uint32_t i = 0; i < step->access_count; i++) {
            weir__resource *temp = step->accesses[i].resource;
            if (!temp->needs_zeros || temp->body_depth != body_depth) continue;
            weir__step *fill = new_fill(step, temp, first_fill);
            if (!fill) return false;
            if (!first_fill) first_fill = fill;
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
