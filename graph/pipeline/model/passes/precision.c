/* Moves a program of f32 to 16 bits. The layers and large tables change their type, and so does whatever is
 * stored for a layer. All else stays in f32, and reads 16-bit numbers where it finds them. So sums, masks,
 * positions and small constants keep their range. Types change in place. */
#include "graph/pipeline/model/passes/passes.h"
#include "graph/pipeline/model/program/maps.h"
#include "graph/pipeline/model/program/order.h"

enum { MIN_NARROWED_TABLE = 4096 };

/* How many of its first inputs it only moves, so that it has their type. */
static size_t moved_inputs(const weir__value *value) {
    if (value->primitive == WEIR__CONCAT) return value->input_count;
    return value->primitive == WEIR__VIEW || value->primitive == WEIR__GATHER ||
           value->primitive == WEIR__POOL;
}

static void mark_what_feeds_layers(weir__values live) {
    for (size_t i = live.count; i-- > 0;) {
        const weir__value *value = live.items[i];
        size_t fed = value->feeds_layer && !value->is_constant ? moved_inputs(value) : 0;
        if (weir__is_layer(value)) fed = value->input_count;
        for (size_t j = 0; j < fed; j++)
            if (value->inputs[j]) value->inputs[j]->feeds_layer = true;
    }
}

/* Outputs, comparisons and casts to integers get the whole value, and a layer then reads a copy. */
static void keep_exact_values(const weir__program *program, weir__values live) {
    for (size_t i = 0; i < program->outputs.count; i++)
        weir__source_of(program->outputs.items[i])->feeds_layer = false;
    for (size_t i = 0; i < live.count; i++) {
        const weir__value *value = live.items[i];
        if (value->primitive != WEIR__MAP || weir__is_real(value->type)) continue;
        for (size_t j = 0; j < value->input_count; j++)
            weir__source_of(value->inputs[j])->feeds_layer = false;
    }
}

/* The map becomes the narrowing of what it was, so that all its users read the one stored copy. The two then
 * share a fingerprint. That is safe: the table has been cleared, and other programs look up only constants.
 */
static void narrow_in_place(weir__program *program, weir__value *map, weir_type type) {
    weir__value **wide = weir__program_take(program, 1, sizeof *wide);
    *wide = weir__program_take(program, 1, sizeof **wide);
    **wide = *map;
    map->inputs = wide;
    map->input_count = 1;
    map->as.operation = PLAIN_NARROW;
    map->type = type;
}

static void convert_inputs(weir__program *program, weir__value *value, size_t count, weir_type type) {
    for (size_t i = 0; i < count; i++)
        if (value->inputs[i] && weir__is_real(value->inputs[i]->type))
            value->inputs[i] = weir__narrow(program, value->inputs[i], type);
}

static weir_type type_of_moved(const weir__value *value, weir_type narrow) {
    const weir__value *first = value->inputs[0];
    if (value->primitive == WEIR__GATHER && first->is_constant && first->count >= MIN_NARROWED_TABLE)
        return narrow;
    if (value->primitive != WEIR__CONCAT) return first->type;
    for (size_t i = 0; i < value->input_count; i++)
        if (value->inputs[i]->type == WEIR_F32 && !value->inputs[i]->is_constant && !value->feeds_layer)
            return WEIR_F32;
    return narrow;
}

static void lower(weir__program *program, weir__value *value, weir_type type) {
    if (weir__is_layer(value)) {
        value->type = type;
        convert_inputs(program, value, value->input_count, type);
    } else if (moved_inputs(value)) {
        value->type = type_of_moved(value, type);
        convert_inputs(program, value, moved_inputs(value), value->type);
    } else if (value->primitive == WEIR__SCATTER || value->primitive == WEIR__RUNNING_SUM) {
        convert_inputs(program, value, value->input_count, WEIR_F32);
    } else if (value->primitive == WEIR__BLOCKS) {
        value->type = type;
    } else if (value->primitive == WEIR__MAP && value->feeds_layer) {
        narrow_in_place(program, value, type);
    }
}

void weir__lower_precision(weir__program *program, weir_type type) {
    weir__values live = weir__live_values(program);
    mark_what_feeds_layers(live);
    keep_exact_values(program, live);
    program->by_fingerprint = (weir__table){0}; /* what it holds is about to change */
    for (size_t i = 0; i < live.count; i++) {
        weir__value *value = live.items[i];
        program->origin = value->origin;
        if (value->type == WEIR_F32 && !value->is_constant) lower(program, value, type);
    }
}
