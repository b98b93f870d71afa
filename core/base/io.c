#include "core/base/io.h"

#include <errno.h>
#include <unistd.h>

bool weir__write_all(int descriptor, const void *from, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(descriptor, (const char *)from + done, bytes - done);
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}
