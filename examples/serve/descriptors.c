#include "descriptors.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

static bool is_open(int descriptor) {
    return fcntl(descriptor, F_GETFD) >= 0;
}

bool descriptors_open_stdio(void) {
    for (int each = STDIN_FILENO; each <= STDERR_FILENO; each++)
        if (!is_open(each) && open("/dev/null", O_RDWR) != each) return false;
    return true;
}

void descriptors_raise_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

void descriptors_reserve(size_t count) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return;
    if (count > limit.rlim_cur) count = limit.rlim_cur;
    int last = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, (int)count - 1);
    if (last >= 0) close(last);
}

size_t descriptors_available(size_t wanted) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit)) return wanted;
    size_t found = 0;
    for (int each = 0; (rlim_t)each < limit.rlim_cur && found < wanted; each++) found += !is_open(each);
    return found;
}
