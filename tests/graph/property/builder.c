#include "builder.h"

#include "arithmetic.h"
#include "model_kernels.h"

typedef struct {
    const world *world;
    weir_device_op *built[MAX_NODES]; /* a node that appears twice is one op */
} builder;

static weir_device_op *build(builder *b, const node *n);

static weir_buffer *new_view(const world *w, view v) {
    weir_buffer *root = w->places[v.place];
    return v.count == place_cells(v.place) ? weir_ref(root) : weir_buffer_view(root, v.first, v.count, NULL);
}

static bool can_go_far(const node *n) {
    int to = n->operands[TARGET].view.place, from = n->operands[SOURCE].view.place;
    return n->kind == NODE_DERIVE && !n->no_blocks && to != from && HAS(BUFFERS, to) && HAS(BUFFERS, from);
}

static weir_device_op *launch(const world *w, const node *n, weir_buffer *y, weir_buffer *x);

/* The same result, by way of temps on the other context. */
static weir_device_op *launch_far(const world *w, const node *n, weir_buffer *y, weir_buffer *x) {
    WEIR_AUTO weir_buffer *far_x = weir_temp(WEIR_U32, n->operands[SOURCE].view.count);
    WEIR_AUTO weir_buffer *far_y = weir_temp(WEIR_U32, n->operands[TARGET].view.count);
    return WEIR_ALL(weir_op_copy(far_x, x), launch(&(world){.module = w->far_module}, n, far_y, far_x),
                    weir_op_copy(y, far_y));
}

static weir_device_op *launch(const world *w, const node *n, weir_buffer *y, weir_buffer *x) {
    if (w->far_module && can_go_far(n)) return launch_far(w, n, y, x);
    weir_launch shape = {.grid = {!n->no_blocks}, .block = {1}};
    uint32_t nx = n->operands[SOURCE].view.count, ny = n->operands[TARGET].view.count;
    weir_device_op *op;
    if (n->kind == NODE_DERIVE)
        op = model_kernels_derive(w->module, shape, n->delay_ns, n->salt, nx, x, ny, y);
    else if (n->kind == NODE_DERIVE_SOME)
        op = model_kernels_derive_some(w->module, shape, n->delay_ns, n->salt, nx, x, y);
    else if (n->kind == NODE_DECIDE)
        op = model_kernels_decide(w->module, shape, n->delay_ns, n->salt, nx, x, y);
    else if (n->kind == NODE_STIR)
        op = model_kernels_stir(w->module, shape, n->delay_ns, n->salt, nx, x, ny, y);
    else
        op = model_kernels_stir_at(w->module, shape, n->delay_ns, n->salt, nx, x, ny,
                                   (uintptr_t)weir_buffer_data(y));
    if (n->salt_slot) op = weir_op_scalar_slot(op, "salt", place_name(n->salt_slot));
    return n->kind == NODE_STIR_AT ? weir_op_uses(op, WEIR_USES(weir_updates(y))) : op;
}

static weir_status stir_on_host(void *data, void *const *memory, weir_error *error) {
    const node *n = data;
    if (n->fails) return weir_fail(error, WEIR_ERR_USER, "node %d fails, as planned", n->id);
    stir_values(n->salt, n->operands[SOURCE].view.count, memory[SOURCE], n->operands[TARGET].view.count,
                memory[TARGET]);
    return WEIR_OK;
}

static weir_device_op *host_step(const node *n, weir_buffer *y, weir_buffer *x) {
    const weir_function_options *options =
        WEIR_FUNCTION_OPTIONS(.data = (void *)n, .uses = WEIR_USES(weir_updates(y), weir_reads(x)));
    return n->on_pool ? weir_op_host_on_pool(stir_on_host, options) : weir_op_host(stir_on_host, options);
}

static void list_uses(const node *n, weir_buffer *const *buffers, weir_use *uses) {
    static weir_use (*const in_mode[])(weir_buffer *) = {
        [USE_READ] = weir_reads, [USE_UPDATE] = weir_updates, [USE_SCRATCH] = weir_scratch};
    for (int i = 0; i < n->operand_count; i++) uses[i] = in_mode[n->operands[i].mode](buffers[i]);
    uses[n->operand_count] = weir_uses_end();
}

static weir_binding binding_of(const node *n, const operand *o, weir_buffer *value) {
    const char *name = place_name(o->slot);
    if (HAS(SCALAR_SLOTS, o->slot)) return weir_bind_scalar(name, weir_arg_u32(o->scalar));
    /* Host memory can be bound plainly or as a buffer. */
    if (!HAS(HOST_MEMORY, o->view.place) || n->salt % 4 == 0) return weir_bind_buffer(name, value);
    if (HAS(READ_ONLY, o->slot))
        return weir_bind_host_const(name, weir_buffer_data(value), weir_buffer_bytes(value));
    return weir_bind_host(name, weir_buffer_data(value), weir_buffer_bytes(value));
}

static weir_device_op *bind(const node *n, weir_device_op *op, weir_buffer *const *values) {
    weir_binding bindings[MAX_OPERANDS];
    for (int i = 0; i < n->operand_count; i++) bindings[i] = binding_of(n, &n->operands[i], values[i]);
    return weir_op_bind(op, bindings, (size_t)n->operand_count);
}

static weir_device_op *continuation(void *next, void *const *memory) {
    (void)memory;
    return weir_ref((weir_device_op *)next);
}

static weir_device_op *combine(const world *w, const node *n, weir_device_op *const *children,
                               weir_buffer *const *buffers) {
    weir_buffer *to = buffers[TARGET], *from = buffers[SOURCE];
    weir_use uses[MAX_OPERANDS + 1];
    list_uses(n, buffers, uses);
    switch (n->kind) {
    case NODE_DERIVE:
    case NODE_DERIVE_SOME:
    case NODE_STIR:
    case NODE_STIR_AT:
    case NODE_DECIDE: return launch(w, n, to, from);
    case NODE_COUNT_DOWN:
        return model_kernels_count_down(w->module, (weir_launch){.grid = {1}, .block = {1}}, to);
    case NODE_COPY: return weir_op_copy(to, from);
    case NODE_COPY_2D:
        return weir_op_copy_2d(to, n->operands[TARGET].pitch, from, n->operands[SOURCE].pitch, n->width,
                               n->rows);
    case NODE_FILL: return weir_op_fill(to, weir_arg_u32(n->salt));
    case NODE_HOST: return host_step(n, to, from);
    case NODE_REPLAY: return weir_op_replay(w->graphs[n->graph]);
    case NODE_ALL: return weir_op_all(children, (size_t)n->child_count);
    case NODE_THEN: return weir_op_then(children, (size_t)n->child_count);
    case NODE_LABEL: return weir_op_label(children[0], n->label);
    case NODE_SHARED: return weir_op_shared(children[0]);
    case NODE_USES: return weir_op_uses(children[0], uses);
    case NODE_BIND: return bind(n, children[0], buffers);
    case NODE_AND_THEN:
        return weir_op_and_then(
            children[0], continuation,
            WEIR_FUNCTION_OPTIONS(.data = children[1], .destroy_data = weir_handle_unref, .uses = uses));
    case NODE_IF: return weir_op_if(buffers[0], children[0]);
    case NODE_WHILE: return weir_op_while(buffers[0], children[0]);
    case NODE_REPEAT: return weir_op_repeat(buffers[0], children[0]);
    case NODE_EMPTY: break;
    }
    return weir_op_empty();
}

static weir_device_op *build(builder *b, const node *n) {
    if (b->built[n->id]) return weir_ref(b->built[n->id]);
    weir_device_op *children[MAX_CHILDREN] = {0};
    weir_buffer *buffers[MAX_OPERANDS] = {0};
    for (int i = 0; i < n->child_count && n->kind != NODE_REPLAY; i++) children[i] = build(b, n->children[i]);
    for (int i = 0; i < n->operand_count; i++)
        if (!HAS(SCALAR_SLOTS, n->operands[i].slot)) buffers[i] = new_view(b->world, n->operands[i].view);
    b->built[n->id] = combine(b->world, n, children, buffers);
    for (int i = 0; i < n->operand_count; i++) weir_unref(buffers[i]);
    return weir_ref(b->built[n->id]);
}

weir_device_op *build_op(const world *w, const node *root) {
    builder b = {.world = w};
    weir_device_op *op = build(&b, root);
    for (int id = 0; id < MAX_NODES; id++)
        if (b.built[id]) weir_unref(b.built[id]);
    return op;
}
