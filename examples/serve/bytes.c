#include "bytes.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIN_GUARANTEED_BYTES = 8 << 10 };

static size_t max_total_bytes;
static atomic_size_t total_bytes;

void bytes_set_budget(size_t budget) {
    max_total_bytes = budget;
}

size_t bytes_total(void) {
    return atomic_load_explicit(&total_bytes, memory_order_relaxed);
}

bool bytes_are_scarce(void) {
    return bytes_total() > max_total_bytes / 2;
}

static bool grow(bytes *self, size_t more) {
    if (more > SIZE_MAX / 4) return false;
    size_t needed = self->length + more, capacity = self->capacity + self->capacity / 2 + 256;
    size_t guaranteed = self->guaranteed > MIN_GUARANTEED_BYTES ? self->guaranteed : MIN_GUARANTEED_BYTES;
    if (needed <= guaranteed && capacity > guaranteed) capacity = guaranteed;
    if (needed <= self->expected && capacity > self->expected) capacity = self->expected;
    if (capacity < needed) capacity = needed;
    size_t added = capacity - self->capacity;
    bool allowed = atomic_fetch_add(&total_bytes, added) + added <= max_total_bytes || capacity <= guaranteed;
    char *data = allowed ? realloc(self->data, capacity) : NULL;
    if (!data) {
        total_bytes -= added;
        return false;
    }
    self->data = data;
    self->capacity = capacity;
    return true;
}

bool bytes_reserve(bytes *self, size_t more) {
    if (!self->failed && (!self->data || more > self->capacity - self->length))
        self->failed = !grow(self, more);
    return !self->failed;
}

void bytes_append(bytes *self, const void *data, size_t length) {
    if (!length || !bytes_reserve(self, length)) return;
    memcpy(self->data + self->length, data, length);
    self->length += length;
}

void bytes_text(bytes *self, const char *text) {
    bytes_append(self, text, strlen(text));
}

void bytes_printf(bytes *self, const char *format, ...) {
    size_t needed = 64; /* a guess, until the first try has measured the text */
    while (bytes_reserve(self, needed + 1)) {
        size_t room = self->capacity - self->length;
        va_list arguments;
        va_start(arguments, format);
        needed = (size_t)vsnprintf(self->data + self->length, room, format, arguments);
        va_end(arguments);
        if (needed >= room) continue;
        self->length += needed;
        return;
    }
}

void bytes_clear(bytes *self) {
    self->length = 0;
    self->failed = false;
}

void bytes_consume(bytes *self, size_t count, size_t keep) {
    self->length -= count;
    if (count) memmove(self->data, self->data + count, self->length);
    if (self->capacity <= keep || self->length > self->capacity / 4) return;
    if (!self->length) {
        bytes_trim(self, 0);
        return;
    }
    char *data = realloc(self->data, self->length);
    if (!data) return;
    total_bytes -= self->capacity - self->length;
    self->data = data;
    self->capacity = self->length;
}

void bytes_trim(bytes *self, size_t keep) {
    bytes_clear(self);
    if (self->capacity <= keep) return;
    total_bytes -= self->capacity;
    free(self->data);
    *self = (bytes){.guaranteed = self->guaranteed};
}
