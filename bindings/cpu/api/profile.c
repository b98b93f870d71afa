#include "bindings/cpu/api/profile.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    unsigned flag;
} known[] = {{"driver-12.4", CPU_PROFILE_DRIVER_12_4},
             {"no-stream-writes", CPU_PROFILE_NO_STREAM_WRITES},
             {"no-concurrent-managed", CPU_PROFILE_NO_CONCURRENT_MANAGED}};

static atomic_uint profile;

static unsigned flag_named(const char *name, size_t length) {
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strlen(known[i].name) == length && strncmp(known[i].name, name, length) == 0)
            return known[i].flag;
    return 0;
}

bool weir__cpu_set_profile(const char *names, char *why, size_t why_size) {
    static const char separators[] = ", \t";
    unsigned flags = 0;
    const char *at = names ? names : "";
    for (at += strspn(at, separators); *at; at += strspn(at, separators)) {
        size_t length = strcspn(at, separators);
        unsigned flag = flag_named(at, length);
        if (!flag) {
            snprintf(why, why_size, "\"%.*s\", expected %s, %s or %s", (int)length, at, known[0].name,
                     known[1].name, known[2].name);
            return false;
        }
        flags |= flag;
        at += length;
    }
    atomic_store(&profile, flags);
    return true;
}

bool weir__cpu_profile_has(unsigned flag) {
    return atomic_load_explicit(&profile, memory_order_relaxed) & flag;
}
