#include "staged_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

struct staged_file {
    staged_file *next;
    const char *destination;
    char target[PATH_MAX];    /* the destination, past any links */
    char path[PATH_MAX + 48]; /* temporary */
    struct stat folder;
    enum { WAITING, SWAPPED, CREATED, REPLACED } state;
};

static weir_status refuse(const staged_file *self, const char *why, weir_error *error) {
    return weir_fail(error, WEIR_ERR_INVALID, "cannot write '%s': %s", self->destination, why);
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* realpath() will not do, since the file need not exist yet. Returns 0 or an errno value. */
static int find_target(staged_file *self) {
    enum { MAX_LINKS = 40 };
    if (snprintf(self->target, PATH_MAX, "%s", self->destination) >= PATH_MAX) return ENAMETOOLONG;
    for (int i = 0; i < MAX_LINKS; i++) {
        char link[PATH_MAX] = "";
        if (readlink(self->target, link, sizeof link - 1) < 0)
            return errno == EINVAL || errno == ENOENT ? 0 : errno;
        int kept = *link == '/' ? 0 : (int)(base_name(self->target) - self->target);
        if (snprintf(self->target + kept, (size_t)(PATH_MAX - kept), "%s", link) >= PATH_MAX - kept)
            return ENAMETOOLONG;
    }
    return ELOOP;
}

static bool same_target(const staged_file *a, const staged_file *b) {
    return a->folder.st_dev == b->folder.st_dev && a->folder.st_ino == b->folder.st_ino &&
           strcmp(base_name(a->target), base_name(b->target)) == 0;
}

static weir_status create(staged_file *self, weir_error *error) {
    struct stat old;
    bool exists = !stat(self->destination, &old);
    if (exists && !S_ISREG(old.st_mode)) return refuse(self, "it is not a regular file", error);
    if (exists && access(self->destination, W_OK) != 0) return refuse(self, strerror(errno), error);
    int cause = find_target(self);
    if (cause) return refuse(self, strerror(cause), error);

    int length = sprintf(self->path, "%.*s.", (int)(base_name(self->target) - self->target), self->target);
    if (stat(self->path, &self->folder)) return refuse(self, strerror(errno), error);
    for (const staged_file *other = self->next; other; other = other->next)
        if (same_target(self, other)) return refuse(self, "it is named for two results", error);

    sprintf(self->path + length, "weir-%d-%" PRIx64, (int)getpid(), uv_hrtime());
    int file = open(self->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (file < 0) return refuse(self, strerror(errno), error);
    if (exists) fchmod(file, old.st_mode & ACCESSPERMS);
    close(file);
    return WEIR_OK;
}

const char *staged_files_add(staged_file **list, const char *destination, weir_error *error) {
    staged_file *self = calloc(1, sizeof *self);
    if (!self) {
        weir_fail(error, WEIR_ERR_NO_MEMORY, "out of host memory");
        return NULL;
    }
    self->next = *list;
    self->destination = destination;
    if (create(self, error)) {
        free(self);
        return NULL;
    }
    *list = self;
    return self->path;
}

static int swap(const staged_file *self) {
    return renameat2(AT_FDCWD, self->path, AT_FDCWD, self->target, RENAME_EXCHANGE);
}

/* A swap can be undone if a later file fails. Some file systems have only the plain rename. */
static void publish(staged_file *self, weir_error *error) {
    struct stat old;
    bool exists = !lstat(self->target, &old);
    if (exists && !S_ISREG(old.st_mode))
        refuse(self, "it is not a regular file", error);
    else if (exists && !swap(self))
        self->state = SWAPPED;
    else if (!rename(self->path, self->target))
        self->state = exists ? REPLACED : CREATED;
    else
        refuse(self, strerror(errno), error);
}

static void name_destination(const staged_file *self, weir_error *error) {
    weir_error old = *error;
    const char *found = strstr(old.message, self->path);
    if (!found) return;
    *error = (weir_error){0};
    weir_fail(error, old.status, "%.*s%s%s", (int)(found - old.message), old.message, self->destination,
              found + strlen(self->path));
}

/* Removes whatever is at the temporary path, after undoing the rename if the run has failed. */
static void clean_up(const staged_file *self, bool failed) {
    if (failed && self->state == CREATED) unlink(self->target);
    if (failed && self->state == SWAPPED) {
        bool restored = swap(self) == 0;
        if (!restored) return; /* the temporary path has the only copy of the old file */
    }
    unlink(self->path);
}

void staged_files_finish(staged_file *list, weir_error *error) {
    for (staged_file *each = list; each && !error->status; each = each->next) publish(each, error);
    while (list) {
        staged_file *next = list->next;
        clean_up(list, error->status != WEIR_OK);
        name_destination(list, error);
        free(list);
        list = next;
    }
}
