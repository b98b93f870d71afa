/* Copies. One that involves plain host memory becomes a step for each chunk, which goes through staging; the
 * scheduler then overlaps the host's part of one chunk with the device's part of another. */
#include "async/ops/copy.h"

#include "async/sched/staging.h"
#include "core/base/free_list.h"
#include "core/memory/buffer_check.h"

#include <string.h>

enum { TO, FROM };

typedef struct {
    size_t bytes, rows; /* bytes in each row */
    size_t pitch[2];
} geometry;

typedef struct {
    weir_device_op op;
    weir_buffer *buffers[2];
    geometry shape;
} copy_op;

typedef struct {
    weir__staged staged;
    geometry shape;
    geometry whole; /* of the copy, in its first chunk; zeros in the others */
    bool copied;
} host_copy;

static size_t extent(const geometry *shape, int side) {
    return shape->rows ? (shape->rows - 1) * shape->pitch[side] + shape->bytes : 0;
}

static size_t total_bytes(const weir__step *step) {
    const geometry *shape = &((const host_copy *)step->state)->shape;
    return shape->bytes * shape->rows;
}

static bool is_host(const weir__access *access) {
    return access->resource->kind == WEIR__HOST;
}

static void set_command(weir__command *command, const cu_address at[2], const geometry *shape) {
    weir__command_copy(command, at[TO], at[FROM], shape->bytes);
    command->copy.rows = shape->rows;
    command->copy.to_pitch = shape->pitch[TO];
    command->copy.from_pitch = shape->pitch[FROM];
}

static void make_device_command(const weir__step *step, const weir__values *values, weir__command *command) {
    cu_address at[] = {weir__address(&step->accesses[TO], values),
                       weir__address(&step->accesses[FROM], values)};
    set_command(command, at, &((const copy_op *)step->op)->shape);
}

/* A staged copy has a half that the host does and a half that the device does. In each, the staging block
 * takes the place of the side that only the other can reach. This sets the addresses of one half, and returns
 * its shape. */
static geometry describe_half(const weir__step *step, bool by_host, cu_address at[2]) {
    const host_copy *copy = step->state;
    geometry shape = copy->shape;
    for (int side = TO; side <= FROM; side++) {
        if (is_host(&step->accesses[side]) == by_host) {
            at[side] = weir__address(&step->accesses[side], NULL);
        } else {
            at[side] = copy->staged.block;
            shape.pitch[side] = shape.bytes;
        }
    }
    return shape;
}

static int host_side(const weir__step *step) {
    return is_host(&step->accesses[TO]) ? TO : FROM;
}

static weir__region host_rows(const weir__step *step) {
    const geometry *shape = &((const host_copy *)step->state)->whole;
    int side = host_side(step);
    return (weir__region){step->accesses[side].range.begin, shape->bytes, shape->pitch[side], shape->rows};
}

static geometry describe_whole(const weir__step *step, const weir__values *values, cu_address at[2]) {
    geometry shape = ((const host_copy *)step->state)->whole;
    int side = host_side(step), other = side == TO ? FROM : TO;
    at[side] = weir__base_address(step->accesses[side].resource, values);
    at[other] = weir__address(&step->accesses[other], values);
    shape.pitch[side] = shape.bytes;
    return shape;
}

static void make_staged_command(const weir__step *step, const weir__values *values, weir__command *command) {
    cu_address at[2];
    geometry shape = values ? describe_whole(step, values, at) : describe_half(step, false, at);
    set_command(command, at, &shape);
}

static void copy_rows(weir__step *step) {
    cu_address at[2];
    geometry shape = describe_half(step, true, at);
    for (size_t row = 0; row < shape.rows; row++)
        memcpy(weir__pointer(at[TO] + row * shape.pitch[TO]),
               weir__pointer(at[FROM] + row * shape.pitch[FROM]), shape.bytes);
    ((host_copy *)step->state)->copied = true;
}

static bool copy_on_host(weir__step *step) {
    const host_copy *copy = step->state;
    if (copy->copied) return true;
    return weir__step_copy(step, copy_rows, weir__copy_cost(copy->shape.bytes, copy->shape.rows));
}

static bool acquire_staging(weir__step *step) {
    return weir__staging_acquire(step, total_bytes(step));
}

static bool copy_into_staging(weir__step *step) {
    return acquire_staging(step) && copy_on_host(step);
}

static void release_staging(weir__step *step) {
    weir__staging_release(step, total_bytes(step));
}

#define STAGED_COPY                                                                               \
    .name = "copy", .work = WEIR__COPIES, .command = make_staged_command, .host_rows = host_rows, \
    .release = release_staging

static const weir__step_kind empty_copy = {.name = "empty", .work = WEIR__COPIES, .freezable = true};
static const weir__step_kind device_copy = {
    .name = "copy", .work = WEIR__COPIES, .freezable = true, .command = make_device_command};
static const weir__step_kind host_to_host = {.name = "copy", .on_host = true, .prepare = copy_on_host};
static const weir__step_kind upload = {STAGED_COPY, .prepare = copy_into_staging};
static const weir__step_kind download = {STAGED_COPY, .writes_host_late = true, .prepare = acquire_staging,
                                         .finish = copy_on_host};

/* Adds a step for the part of the copy that has `shape`, and starts at this row and this byte of it. */
static weir__step *add_part(weir__lowering *lowering, const weir_device_op *op, const weir__step_kind *kind,
                            const weir__access whole[2], geometry shape, size_t row, size_t byte) {
    weir__access accesses[2];
    for (int side = TO; side <= FROM; side++) {
        weir__access *access = &accesses[side];
        *access = whole[side];
        access->range.begin += row * shape.pitch[side] + byte;
        access->range.end = access->range.begin + extent(&shape, side);
        if (shape.rows < 2 || shape.pitch[side] == shape.bytes) continue;
        weir__rows *rows = weir__lower_alloc(lowering, sizeof *rows);
        if (!rows) return NULL;
        *rows = (weir__rows){shape.bytes, shape.pitch[side]};
        access->rows = rows;
    }
    bool staged = kind != &device_copy && kind != &empty_copy;
    weir__step *step = weir__add_step(lowering, kind, op, accesses, 2, staged ? sizeof(host_copy) : 0);
    if (step && staged) ((host_copy *)step->state)->shape = shape;
    return step;
}

static void add_chunks(weir__lowering *lowering, const weir_device_op *op, const weir__access whole[2],
                       geometry all) {
    const weir__step_kind *kind = &upload;
    if (is_host(&whole[TO])) kind = is_host(&whole[FROM]) ? &host_to_host : &download;
    size_t max_bytes = lowering->plan->purpose == WEIR__FOR_TEMPLATE ? SIZE_MAX : WEIR__STAGING_CHUNK;
    geometry part = all;
    for (size_t row = 0; row < all.rows; row += part.rows) {
        part.rows = WEIR__MIN(WEIR__MAX(max_bytes / all.bytes, 1), all.rows - row);
        for (size_t byte = 0; byte < all.bytes; byte += part.bytes) {
            part.bytes = WEIR__MIN(all.bytes - byte, max_bytes);
            const weir__step *step = add_part(lowering, op, kind, whole, part, row, byte);
            if (!step) return;
            if (!row && !byte) ((host_copy *)step->state)->whole = all;
        }
    }
}

weir_status weir__lower_host_copy(weir__lowering *lowering, const weir_device_op *op, const weir__access *to,
                                  const weir__access *from, weir__region region) {
    WEIR__ASSERT((is_host(to) || is_host(from)) && !weir__region_is_empty(region));
    weir__access whole[] = {*to, *from};
    whole[TO].mode = WEIR__WRITE | WEIR__ALLOW_HOST;
    whole[FROM].mode = WEIR__READ | WEIR__ALLOW_HOST;
    for (int side = TO; side <= FROM; side++) whole[side].range.begin += region.begin;
    size_t pitch = region.rows > 1 ? region.pitch : region.width;
    add_chunks(lowering, op, whole, (geometry){region.width, region.rows, {pitch, pitch}});
    return lowering->error.status;
}

static weir_status lower(const weir_device_op *op, weir__lowering *lowering) {
    const copy_op *copy = (const copy_op *)op;
    weir__access whole[2];
    if (weir__resolve(lowering, copy->buffers[FROM], WEIR__READ | WEIR__ALLOW_HOST, "from", &whole[FROM]) ||
        weir__resolve(lowering, copy->buffers[TO], WEIR__WRITE | WEIR__ALLOW_HOST, "to", &whole[TO]))
        return weir__lower_fail_in(lowering, "copy");
    for (int side = TO; side <= FROM; side++) {
        whole[side].range.end = whole[side].range.begin + extent(&copy->shape, side);
        int max_pitch = lowering->plan->context->limits.pitch;
        if (copy->shape.rows > 1 && copy->shape.pitch[side] > (size_t)max_pitch)
            return WEIR__FAIL(&lowering->error, WEIR_ERR_LIMIT,
                              "copy: a pitch of %zu bytes is past the device's limit of %d",
                              copy->shape.pitch[side], max_pitch);
    }
    if (weir__ranges_overlap(weir__tracked_range(&whole[TO]), weir__tracked_range(&whole[FROM])))
        return WEIR__INVALID(&lowering->error, "copy: the destination and the source overlap");

    if (!copy->shape.bytes)
        add_part(lowering, op, &empty_copy, whole, copy->shape, 0, 0);
    else if (is_host(&whole[TO]) || is_host(&whole[FROM]))
        add_chunks(lowering, op, whole, copy->shape);
    else
        add_part(lowering, op, &device_copy, whole, copy->shape, 0, 0);
    return lowering->error.status;
}

static void destroy(void *object) {
    copy_op *copy = object;
    weir_unref(copy->buffers[TO]);
    weir_unref(copy->buffers[FROM]);
    weir__small_free(copy, sizeof *copy);
}

static weir_device_op *new_copy(weir_buffer *to, weir_buffer *from, geometry shape) {
    if (shape.rows < 2 || !shape.bytes ||
        (shape.pitch[TO] == shape.bytes && shape.pitch[FROM] == shape.bytes)) {
        size_t bytes = shape.bytes * shape.rows;
        shape = (geometry){bytes, 1, {bytes, bytes}};
    }
    copy_op *copy = weir__op_new(sizeof *copy, WEIR__OP_LEAF, lower, destroy);
    if (!copy) return weir__op_no_memory();
    copy->buffers[TO] = weir_ref(to);
    copy->buffers[FROM] = weir_ref(from);
    copy->shape = shape;
    return &copy->op;
}

weir_device_op *weir_op_copy(weir_buffer *to, weir_buffer *from) {
    WEIR__LOCAL_ERROR(error);
    if (weir__check_copy(to, from, &error)) return weir_op_error(&error);
    return new_copy(to, from, (geometry){.bytes = to->bytes, .rows = 1});
}

static weir_status check_side(const weir_buffer *buffer, unsigned mode, const char *role, size_t pitch,
                              size_t width, size_t rows, weir_error *error) {
    weir_status status = weir__check_buffer(buffer, mode, role, error);
    if (status || !rows || !width) return status;
    if (pitch < width)
        return WEIR__INVALID(error, "%s has a pitch of %zu, below the width of %zu", role, pitch, width);
    if (width <= buffer->count && rows - 1 <= (buffer->count - width) / pitch) return WEIR_OK;
    return WEIR__INVALID(error, "%s has %zu elements, too few for %zu rows of %zu at a pitch of %zu", role,
                         buffer->count, rows, width, pitch);
}

weir_device_op *weir_op_copy_2d(weir_buffer *to, size_t to_pitch, weir_buffer *from, size_t from_pitch,
                                size_t width, size_t rows) {
    WEIR__LOCAL_ERROR(error);
    if (check_side(to, WEIR__WRITE, "copy: the destination", to_pitch, width, rows, &error) ||
        check_side(from, WEIR__READ, "copy: the source", from_pitch, width, rows, &error))
        return weir_op_error(&error);
    if (to->type != from->type)
        return weir__op_fail(WEIR_ERR_INVALID, "copy: the destination is %s, but the source is %s",
                             weir_type_name(to->type), weir_type_name(from->type));
    size_t size = weir_type_size(to->type);
    return new_copy(to, from, (geometry){width * size, rows, {to_pitch * size, from_pitch * size}});
}
