#include "bindings/cpu/api/adopt.h"

#include "bindings/cpu/engine/lock.h"

void weir__cpu_adopt(weir__cpu_adoption *range) {
    weir__cpu_lock();
    weir__cpu_adoption_insert(range);
    weir__cpu_unlock();
}

void weir__cpu_disown(weir__cpu_adoption *range) {
    weir__cpu_lock();
    weir__cpu_adoption_remove(range);
    weir__cpu_unlock();
}
