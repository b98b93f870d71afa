/* Releases that would take long, or wait for the device or the driver, are finished on a background thread.
 * It is named weir-janitor, runs only while there are any, and stops for good at exit. Any thread. */
#pragma once

#include <stdbool.h>

/* It is a member of the object that it releases. */
typedef struct weir__deferred_release {
    /* Finishes the release and returns true; or returns false to be called again in about a millisecond. */
    bool (*attempt)(struct weir__deferred_release *release);
    struct weir__deferred_release *next;
} weir__deferred_release;

/* Call it once the driver is loaded, so that at exit the thread stops before the driver does. */
void weir__deferred_releases_init(void);

/* It cannot fail. In a forked child it does nothing, since the resources are the parent's. */
void weir__defer_release(weir__deferred_release *release, bool (*attempt)(weir__deferred_release *release));

/* Put them around work of another thread that calls the driver, and that the program does not know of. The
 * exit waits for it, and so does a flush, since a release may have to. Neither waits more than 2 s. */
void weir__begin_background_work(void);
void weir__end_background_work(void);

/* Finishes every release that can be finished now. It blocks. */
void weir__flush_deferred_releases(void);
