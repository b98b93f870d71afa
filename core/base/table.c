#include "core/base/table.h"

#include "core/base/assert.h"
#include "core/base/text.h"

#include <string.h>

static struct weir__table_entry *entry_for(const weir__table *table, weir__key key) {
    bool by_name = key.scope == WEIR__BY_NAME;
    uint64_t hash = by_name ? weir__hash_text(key.id) : (uintptr_t)key.id + key.scope;
    hash = (hash * 0x9e3779b97f4a7c15U) >> 32; /* Fibonacci hashing, since pointers differ in few bits */
    for (;; hash++) {
        struct weir__table_entry *entry = &table->entries[hash & (table->capacity - 1)];
        if (!entry->value) return entry;
        if (entry->key.scope != key.scope) continue;
        if (by_name ? strcmp(entry->key.id, key.id) == 0 : entry->key.id == key.id) return entry;
    }
}

void *weir__table_get(const weir__table *table, weir__key key) {
    return table->count ? entry_for(table, key)->value : NULL;
}

bool weir__table_put(weir__table *table, weir__arena *arena, weir__key key, void *value) {
    WEIR__ASSERT(value && !weir__table_get(table, key));
    if (table->count * 4 >= table->capacity * 3) {
        weir__table larger = {.count = table->count, .capacity = WEIR__MAX(table->capacity * 2, 8)};
        larger.entries = WEIR__TAKE(arena, struct weir__table_entry, larger.capacity);
        if (!larger.entries) return false;
        memset(larger.entries, 0, larger.capacity * sizeof *larger.entries);
        for (size_t i = 0; i < table->capacity; i++)
            if (table->entries[i].value) *entry_for(&larger, table->entries[i].key) = table->entries[i];
        *table = larger;
    }
    *entry_for(table, key) = (struct weir__table_entry){key, value};
    table->count++;
    return true;
}
