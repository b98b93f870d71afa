/* What the buffers and scalar slots of an op stand for in one plan. */
#include "async/plan/assign_context.h"
#include "async/plan/leaf.h"
#include "core/base/text.h"
#include "core/stream/event.h"

#include <stdio.h>

/* Temps and open slots have no address yet, so the tracker sees them above any real one. */
#define VIRTUAL_BASE ((uint64_t)1 << 63)
#define MAX_VIRTUAL_BYTES ((uint64_t)1 << 62)

#define REFUSE(...) WEIR__INVALID(&lowering->error, __VA_ARGS__)

static weir__resource *new_resource(weir__lowering *lowering, weir__key key, weir__buffer_kind kind,
                                    size_t bytes) {
    weir__plan *plan = lowering->plan;
    weir__resource *resource = weir__lower_alloc(lowering, sizeof *resource);
    if (!resource) return NULL;
    *resource = (weir__resource){
        .kind = kind, .index = plan->resource_count++, .bytes = bytes, .next = plan->resources};
    plan->resources = resource;
    if (kind == WEIR__TEMP || kind == WEIR__SLOT) {
        resource->tracker_base = VIRTUAL_BASE + plan->virtual_bytes;
        plan->virtual_bytes += bytes;
        if (plan->virtual_bytes > MAX_VIRTUAL_BYTES)
            weir_fail(&lowering->error, WEIR_ERR_LIMIT,
                      "the op's temps and slots are past the limit of 2^62 bytes");
    }
    if (key.id && !weir__table_put(&plan->lookup, &plan->arena, key, resource))
        weir__no_memory(&lowering->error);
    return lowering->error.status ? NULL : resource;
}

static weir__resource *host_resource(weir__lowering *lowering, unsigned mode, const char *role) {
    weir__plan *plan = lowering->plan;
    if (weir__is_freezing(plan) && mode & WEIR__ALLOW_HOST)
        weir_fail(
            &lowering->error, WEIR_ERR_UNSUPPORTED,
            "'%s' is host memory, which enters a graph only through a slot that is bound at each replay",
            role);
    else if (!(mode & WEIR__ALLOW_HOST))
        weir_fail(&lowering->error, WEIR_ERR_INVALID, "'%s' is host memory, which only copies can reach",
                  role);
    else if (!plan->host)
        plan->host = new_resource(lowering, (weir__key){0}, WEIR__HOST, SIZE_MAX);
    return lowering->error.status ? NULL : plan->host;
}

static weir__resource *memory_resource(weir__lowering *lowering, weir_buffer *root, const char *role) {
    weir__key key = {root, 0};
    weir__resource *resource = lowering->plan->resources; /* the newest is the likeliest */
    if (resource && resource->buffer != root) resource = weir__table_get(&lowering->plan->lookup, key);
    if (resource) return resource;
    const weir__plan *plan = lowering->plan;
    int context_index = root->context == plan->context ? 0 : weir__plan_context_index(plan, root->context);
    if (context_index < 0) {
        weir_fail(&lowering->error, WEIR_ERR_INVALID, "'%s' belongs to another context", role);
        return NULL;
    }
    resource = new_resource(lowering, key, root->kind, root->bytes);
    if (!resource) return NULL;
    resource->next_buffer = lowering->plan->buffers;
    lowering->plan->buffers = resource;
    resource->buffer = root;
    resource->address = root->address;
    resource->tracker_base = root->address;
    resource->sealed = weir__is_sealed(root);
    resource->has_context = root->kind != WEIR__PINNED;
    resource->context_index = (uint8_t)context_index;
    return resource;
}

static const weir__resource *find_in_parents(const weir__plan *plan, weir__key key) {
    for (const weir__plan *parent = plan->parent; parent; parent = parent->parent) {
        const weir__resource *found = weir__table_get(&parent->lookup, key);
        if (found) return found;
    }
    return NULL;
}

static weir__resource *temp_resource(weir__lowering *lowering, weir_buffer *root,
                                     const weir__temp_scope *scope) {
    weir__key key = {root, (uintptr_t)scope};
    weir__resource *resource = weir__table_get(&lowering->plan->lookup, key);
    if (resource) return resource;
    resource = new_resource(lowering, key, WEIR__TEMP, root->bytes);
    if (!resource) return NULL;
    resource->buffer = root;
    resource->body_depth = scope ? (uint8_t)scope->body_depth : 0;
    const weir__resource *parents = find_in_parents(lowering->plan, key);
    if (parents) {
        resource->inherited = true;
        resource->fully_written = true; /* the parent has checked what this run may read */
        resource->has_context = true;
        resource->context_index = parents->context_index;
        resource->address = parents->address;
        /* Temps of one body may share memory, and must then be ordered by it. */
        if (parents->address) resource->tracker_base = parents->address;
    } else {
        lowering->plan->has_temps = true;
    }
    return resource;
}

static bool is_same_slot(const weir__resource *resource, weir_type type, const weir_buffer *root) {
    if (resource->type != type) return false;
    if (!root || !resource->buffer) return !root && !resource->buffer;
    return resource->bytes == root->bytes && resource->buffer->slot_default == root->slot_default;
}

/* A slot that a drawing shows, or a freeze leaves for each replay to bind. `root` is NULL for a scalar. */
static weir__resource *open_slot(weir__lowering *lowering, const char *name, weir_type type,
                                 weir_buffer *root) {
    weir__key key = {name, WEIR__BY_NAME};
    weir__resource *resource = weir__table_get(&lowering->plan->lookup, key);
    if (!resource) {
        resource = new_resource(lowering, key, WEIR__SLOT, root ? root->bytes : 0);
        if (!resource) return NULL;
        resource->buffer = root;
        resource->name = name;
        resource->type = type;
    }
    if (is_same_slot(resource, type, root)) return resource;
    weir_fail(&lowering->error, WEIR_ERR_INVALID, "two slots named '%s' differ in type, count or default",
              name);
    return NULL;
}

/* The innermost binding of a name. It leaves `*bind` at the bind that has it. */
static const weir_binding *find_binding(const weir__bind_scope **bind, const char *name) {
    for (; *bind; *bind = (*bind)->outer) {
        const weir_binding *found = bsearch(&(weir_binding){.name = name}, (*bind)->bindings, (*bind)->count,
                                            sizeof *found, weir__compare_bindings);
        if (!found) continue;
        (*bind)->used[found - (*bind)->bindings] = true;
        return found;
    }
    return NULL;
}

static weir_status check_binding(weir__lowering *lowering, const weir_buffer *slot,
                                 const weir_binding *binding, unsigned mode) {
    const char *type = weir_type_name(slot->type);
    if (binding->kind != WEIR_BINDS_ARG) {
        if (binding->bytes != slot->bytes)
            return REFUSE("slot '%s' is %s[%zu], which is %zu bytes, but is bound to %zu bytes",
                          slot->slot_name, type, slot->count, slot->bytes, binding->bytes);
        if (binding->kind == WEIR_BINDS_CONST_HOST && mode & WEIR__WRITE)
            return REFUSE("slot '%s' is bound to const memory, but would be written", slot->slot_name);
        return WEIR_OK;
    }
    if (binding->arg.type != WEIR_BUFFER)
        return REFUSE("slot '%s' is %s[%zu], but is bound to a scalar", slot->slot_name, type, slot->count);
    const weir_buffer *value = binding->arg.as.buffer;
    if (value->type == slot->type && value->count == slot->count) return WEIR_OK;
    return REFUSE("slot '%s' is %s[%zu], but is bound to %s[%zu]", slot->slot_name, type, slot->count,
                  weir_type_name(value->type), value->count);
}

/* A misspelt name leaves its slot unbound, so the message lists the names that no slot has taken yet. */
static void refuse_unbound(weir__lowering *lowering, const char *slot, const weir__bind_scope *bind) {
    enum { MAX_LISTED = 4, MAX_NAME = 32 };
    char names[MAX_LISTED * (MAX_NAME + sizeof ", ''") + sizeof ", ..."] = "";
    size_t length = 0, listed = 0;
    for (; bind; bind = bind->outer) {
        for (size_t i = 0; i < bind->count && listed <= MAX_LISTED; i++) {
            if (bind->used[i]) continue;
            char name[MAX_NAME + 1];
            weir__copy_text(name, sizeof name, bind->bindings[i].name);
            if (listed++ == MAX_LISTED)
                snprintf(names + length, sizeof names - length, ", ...");
            else
                length += (size_t)snprintf(names + length, sizeof names - length, "%s'%s'",
                                           length ? ", " : "", name);
        }
    }
    weir_fail(&lowering->error, WEIR_ERR_INVALID, "slot '%s' is not bound%s%s", slot,
              listed ? "; there are bindings for " : "", names);
}

/* Follows slots to their values, adding each one's offset to `*offset`. */
static weir__resource *find_resource(weir__lowering *lowering, weir_buffer *root, unsigned mode,
                                     const char *role, uint64_t *offset) {
    const weir__bind_scope *bind = lowering->at.scope->bind;
    const weir__temp_scope *temp_scope = lowering->at.scope->temp_scope;
    while (root->kind == WEIR__SLOT) {
        role = root->slot_name;
        const weir__bind_scope *innermost = bind;
        const weir_binding *binding = find_binding(&bind, root->slot_name);
        bool stays_open =
            weir__is_freezing(lowering->plan) || (weir__is_dry_run(lowering->plan) && !root->slot_default);
        if (!binding && stays_open) return open_slot(lowering, root->slot_name, root->type, root);
        if (!binding && !root->slot_default) {
            refuse_unbound(lowering, role, innermost);
            return NULL;
        }
        if (binding && check_binding(lowering, root, binding, mode)) return NULL;
        if (binding && binding->kind != WEIR_BINDS_ARG) {
            *offset += (uintptr_t)binding->data;
            return host_resource(lowering, mode, role);
        }
        const weir_buffer *value = binding ? binding->arg.as.buffer : root->slot_default;
        if (binding) {
            temp_scope = bind->temp_scope;
            bind = bind->outer;
        }
        *offset += value->offset;
        root = value->root;
    }
    if (mode & WEIR__WRITE && weir__is_sealed(root)) {
        weir_fail(&lowering->error, WEIR_ERR_INVALID, "'%s' is %s, but would be written", role,
                  root->kind == WEIR__HOST ? "const" : "sealed");
        return NULL;
    }
    if (root->kind == WEIR__TEMP) return temp_resource(lowering, root, temp_scope);
    if (root->kind != WEIR__HOST) return memory_resource(lowering, root, role);
    *offset += root->address;
    return host_resource(lowering, mode, role);
}

static inline void set_access(weir__access *access, weir__resource *resource, weir__range range,
                              unsigned mode) {
    if (mode & WEIR__WRITE) resource->written = true;
    if (!(mode & WEIR__ALLOW_HOST)) resource->device_only = true;
    *access = (weir__access){.resource = resource, .range = range, .mode = mode};
}

/* Out of line, so that the common case below does not pay for its stack frame. */
__attribute__((noinline)) static weir_status resolve_any(weir__lowering *lowering, weir_buffer *buffer,
                                                         unsigned mode, const char *role,
                                                         weir__access *access) {
    uint64_t offset = buffer->offset;
    weir__resource *resource = find_resource(lowering, buffer->root, mode, role, &offset);
    if (!resource) return lowering->error.status ? lowering->error.status : WEIR_ERR_INVALID;
    set_access(access, resource, (weir__range){offset, offset + buffer->bytes}, mode);
    if (!lowering->next_context) return WEIR_OK;
    return weir__assign_operand_context(lowering, resource,
                                        buffer->kind == WEIR__SLOT ? buffer->root->slot_name : role);
}

weir_status weir__resolve(weir__lowering *lowering, weir_buffer *buffer, unsigned mode, const char *role,
                          weir__access *access) {
    weir__resource *newest = lowering->plan->resources; /* the likeliest, and it needs no search */
    if (!newest || newest->buffer != buffer->root || !weir__has_memory(newest->kind) ||
        lowering->next_context || (mode & WEIR__WRITE && weir__is_sealed(buffer)))
        return resolve_any(lowering, buffer, mode, role, access);
    set_access(access, newest, weir__buffer_range(buffer), mode);
    return WEIR_OK;
}

weir_status weir__resolve_new_temp(weir__lowering *lowering, weir_buffer *like, weir__access *access) {
    weir__temp_scope *scope = weir__lower_alloc(lowering, sizeof *scope);
    if (!scope) return WEIR_ERR_NO_MEMORY;
    scope->body_depth = lowering->at.body_depth;
    weir__resource *temp = temp_resource(lowering, like, scope);
    if (!temp) return lowering->error.status;
    set_access(access, temp, (weir__range){0, temp->bytes}, WEIR__WRITE);
    return lowering->next_context ? weir__assign_operand_context(lowering, temp, "a temp") : WEIR_OK;
}

weir__resource *weir__new_staging_resource(weir__lowering *lowering, size_t bytes) {
    return new_resource(lowering, (weir__key){0}, WEIR__HOST, bytes);
}

weir__access *weir__resolve_uses(weir__lowering *lowering, const weir_use *uses, size_t count,
                                 unsigned extra_mode) {
    weir__access *accesses = weir__lower_alloc(lowering, count * sizeof *accesses);
    for (size_t i = 0; accesses && i < count; i++)
        if (weir__resolve(lowering, uses[i].buffer, weir__use_mode(uses[i]) | extra_mode, "a declared buffer",
                          &accesses[i]))
            return NULL;
    return accesses;
}

weir_status weir__resolve_event(weir__lowering *lowering, const weir_event *event, unsigned mode,
                                weir__access *access) {
    /* A record must run on the event's context. A wait does if it can. */
    const weir__plan *plan = lowering->plan;
    bool is_record = mode & WEIR__WRITE;
    bool can_choose = !plan->single_context && weir__context_index(plan->contexts, event->context) >= 0;
    if ((is_record || can_choose) && weir__set_next_context(lowering, event->context, "record", "event"))
        return lowering->error.status;
    weir__resource *resource = new_resource(lowering, (weir__key){0}, WEIR__EVENT, 1);
    if (resource) resource->tracker_base = (uintptr_t)event;
    *access = (weir__access){.resource = resource, .range = {0, 1}, .mode = mode | WEIR__SCRATCH};
    return lowering->error.status;
}

weir_status weir__resolve_scalar(weir__lowering *lowering, const char *slot, weir_type type, weir_arg *value,
                                 weir__resource **open) {
    const weir__bind_scope *bind = lowering->at.scope->bind;
    const weir_binding *binding = find_binding(&bind, slot);
    *value = binding ? binding->arg : (weir_arg){0};
    bool stays_open = weir__is_freezing(lowering->plan) || weir__is_dry_run(lowering->plan);
    *open = !binding && stays_open ? open_slot(lowering, slot, type, NULL) : NULL;
    if (binding && binding->arg.type != type)
        return REFUSE("slot '%s' is a scalar %s, but is bound to %s", slot, weir_type_name(type),
                      binding->kind == WEIR_BINDS_ARG ? weir_type_name(binding->arg.type) : "host memory");
    return lowering->error.status;
}
