#include "graph/pipeline/model/passes/match.h"

#include "graph/pipeline/model/program/fold.h"
#include "graph/pipeline/model/program/order.h"
#include "graph/pipeline/model/program/views.h"

/* No match looks further back, so a pass takes time in proportion to the program. */
enum { MAX_STEPS_BACK = 8 };

bool weir__rewrite(weir__program *program, weir__rule *rule, const void *data) {
    weir__values live = weir__live_values(program);
    bool has_changed = false;
    for (size_t i = 0; i < live.count; i++) {
        weir__value *value = live.items[i];
        if (value->is_constant || value->replacement) continue;
        program->origin = value->origin;
        weir__value *replacement = rule(program, value, data);
        if (!replacement || weir__source_of(replacement) == value) continue;
        value->replacement = replacement;
        has_changed = true;
    }
    return has_changed;
}

bool weir__match(weir__program *program, weir__value *value, plain_operation operation,
                 weir__operands *found) {
    const weir__value *map = weir__source_of(value);
    if (!weir__is_map_of(map, operation)) return false;
    weir__strided layout = weir__layout_of(value);
    *found = (weir__operands){.x = weir__view(program, map->inputs[0], &layout)};
    if (map->input_count > 1) found->y = weir__view(program, map->inputs[1], &layout);
    if (map->input_count > 2) found->z = weir__view(program, map->inputs[2], &layout);
    return true;
}

weir__value *weir__without_scale(weir__program *program, weir__value *value, double *scale) {
    for (int step = 0; step < MAX_STEPS_BACK && weir__is_real(value->type); step++) {
        weir__operands of;
        double number;
        if (weir__match(program, value, PLAIN_MULTIPLY, &of) && weir__is_number(program, of.y, &number))
            *scale *= number;
        else if (weir__match(program, value, PLAIN_DIVIDE, &of) && weir__is_number(program, of.y, &number))
            *scale /= number;
        else
            break;
        value = of.x;
    }
    return value;
}

weir__value *weir__without_casts(weir__program *program, weir__value *value) {
    weir__operands of;
    for (int step = 0; step < MAX_STEPS_BACK && weir__is_real(value->type); step++) {
        if (!weir__match(program, value, PLAIN_CAST, &of) || !weir__is_real(of.x->type)) break;
        value = of.x;
    }
    return value;
}

bool weir__are_same(weir__value *a, weir__value *b) {
    weir__strided left = weir__layout_of(a), right = weir__layout_of(b);
    left = weir__coalesce(&left);
    right = weir__coalesce(&right);
    return weir__source_of(a) == weir__source_of(b) && weir__layouts_equal(&left, &right);
}

static weir__value *repeated_along(weir__program *program, weir__value *value, int64_t columns,
                                   uint32_t axis) {
    if (value->count % columns) return NULL;
    weir__value *matrix = weir__reshape(program, value, WEIR__SHAPE(value->count / columns, columns));
    return weir__layout_of(matrix).strides[axis] == 0 ? weir__pick(program, matrix, axis, 0) : NULL;
}

weir__value *weir__repeated_row(weir__program *program, weir__value *value, int64_t columns) {
    return repeated_along(program, value, columns, 0);
}

weir__value *weir__repeated_column(weir__program *program, weir__value *value, int64_t columns) {
    return repeated_along(program, value, columns, 1);
}

weir__value weir__draft_of(weir__program *program, const weir__value *value) {
    WEIR__VALUE(draft, value->primitive, value->type, value->shape);
    memcpy(&draft.as, &value->as, sizeof draft.as);
    draft.input_count = value->input_count;
    draft.inputs = weir__program_take(program, value->input_count, sizeof *draft.inputs);
    memcpy(draft.inputs, value->inputs, value->input_count * sizeof *draft.inputs);
    return draft;
}
