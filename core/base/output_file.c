#include "core/base/output_file.h"

#include "core/base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* Moves to the folder and the name that `path` leads to from the present folder. It cuts `path`. */
static bool move_to(weir__output_file *file, char *path) {
    char *slash = strrchr(path, '/');
    free(file->name);
    file->name = strdup(slash ? slash + 1 : path);
    if (!file->name) return false;
    if (slash) slash[1] = '\0';
    int folder = openat(file->folder, slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return false;
    if (file->folder >= 0) close(file->folder);
    file->folder = folder;
    return true;
}

/* Unlike realpath(), this follows a link to a file that does not exist yet. */
static bool follow_links(weir__output_file *file) {
    char path[PATH_MAX + 1];
    snprintf(path, sizeof path, "%s", file->path);
    for (int links = 0; links <= MAX_LINKS; links++) {
        if (!move_to(file, path)) return false;
        ssize_t length = readlinkat(file->folder, file->name, path, sizeof path - 1);
        if (length < 0) return errno == EINVAL || errno == ENOENT;
        path[length] = '\0';
    }
    errno = ELOOP;
    return false;
}

typedef struct {
    char text[40];
} short_path;

static short_path path_of_descriptor(int descriptor) {
    short_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", descriptor);
    return path;
}

/* Links the open file under a temporary name, or if none is open creates one there with `mode`. */
static bool take_temporary_name(weir__output_file *file, mode_t mode) {
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) < 0) return false;
    snprintf(file->temporary, sizeof file->temporary, ".weir-%016" PRIx64, random);
    bool named;
    if (file->descriptor >= 0) {
        named = linkat(AT_FDCWD, path_of_descriptor(file->descriptor).text, file->folder, file->temporary,
                       AT_SYMLINK_FOLLOW) == 0;
    } else {
        file->descriptor =
            openat(file->folder, file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        named = file->descriptor >= 0;
    }
    if (!named) *file->temporary = '\0';
    return named;
}

/* Where it can, the file starts with no name, so that even a killed process leaves nothing. */
static bool create(weir__output_file *file, mode_t mode) {
    file->descriptor = openat(file->folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
    if (file->descriptor >= 0) {
        if (!access(path_of_descriptor(file->descriptor).text, F_OK)) return true;
        close(file->descriptor);
        file->descriptor = -1;
    }
    return take_temporary_name(file, mode);
}

/* Only root can give a file away, but a member of its group can keep that. Returns whether either worked. */
static bool copy_owner(int descriptor, const struct stat *old) {
    return fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
           fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
}

static bool copy_permissions(int descriptor, const struct stat *old) {
    copy_owner(descriptor, old); /* failing that, the file is this process's */
    struct stat now;
    if (fstat(descriptor, &now) == 0 && now.st_mode == old->st_mode) return true;
    return fchmod(descriptor, old->st_mode & ALLPERMS) == 0;
}

static bool open_output(weir__output_file *file) {
    struct stat old;
    if (stat(file->path, &old)) return errno == ENOENT && follow_links(file) && create(file, DEFFILEMODE);
    if (!S_ISREG(old.st_mode) || !old.st_nlink) {
        file->descriptor = open(file->path, O_WRONLY | O_TRUNC | O_CLOEXEC | O_NOCTTY);
        return file->descriptor >= 0;
    }
    if (faccessat(AT_FDCWD, file->path, W_OK, AT_EACCESS)) return false;
    return follow_links(file) && create(file, S_IRUSR | S_IWUSR) && copy_permissions(file->descriptor, &old);
}

bool weir__output_open(weir__output_file *file, const char *path) {
    *file = (weir__output_file){.path = strdup(path), .folder = AT_FDCWD, .descriptor = -1};
    return file->path && open_output(file);
}

bool weir__output_write(weir__output_file *file, const void *from, size_t bytes) {
    /* A closed pipe and the limit on file size each raise a signal, which by default ends the process. */
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGPIPE);
    sigaddset(&held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    bool written = weir__write_all(file->descriptor, from, bytes);
    int cause = errno;
    if (!written) sigtimedwait(&held, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return written;
}

bool weir__output_commit(weir__output_file *file) {
    if (!file->name) return true;
    if (fsync(file->descriptor)) return false;
    if (!*file->temporary && !take_temporary_name(file, 0)) return false;
    if (renameat(file->folder, file->temporary, file->folder, file->name)) return false;
    *file->temporary = '\0';
    return true;
}

void weir__output_close(weir__output_file *file) {
    if (file->descriptor >= 0) close(file->descriptor);
    if (*file->temporary) unlinkat(file->folder, file->temporary, 0);
    if (file->folder >= 0) close(file->folder);
    free(file->name);
    free(file->path);
}
