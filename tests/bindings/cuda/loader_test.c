/* Loads whichever libcuda.so.1 comes first on the library path, from several threads at once, and prints
 * what they got. CMakeLists.txt sets the path and says what the line must be. */
#include "bindings/cuda/loader.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 4 };

typedef struct {
    pthread_t thread;
    const weir__driver *driver;
    char why[256];
} attempt;

static void *load(void *data) {
    attempt *mine = data;
    mine->driver = weir__cuda_driver(mine->why, sizeof mine->why);
    return NULL;
}

#define REQUIRE_FUNCTION(name, version, parameters, arguments) \
    if (!driver->name) return "loaded without cu" #name;

static const char *describe(const weir__driver *driver) {
    WEIR__DRIVER_FUNCTIONS(REQUIRE_FUNCTION)
    return driver->is_cpu || driver->set_label ? "the table claims to be the CPU device" : "loaded";
}

int main(void) {
    attempt attempts[THREADS] = {0};
    for (int i = 0; i < THREADS; i++)
        if (pthread_create(&attempts[i].thread, NULL, load, &attempts[i])) return 1;
    for (int i = 0; i < THREADS; i++) pthread_join(attempts[i].thread, NULL);

    for (int i = 1; i < THREADS; i++) {
        if (attempts[i].driver != attempts[0].driver || strcmp(attempts[i].why, attempts[0].why) != 0) {
            puts("the threads disagree");
            return 1;
        }
    }
    puts(attempts[0].driver ? describe(attempts[0].driver) : attempts[0].why);
    return 0;
}
