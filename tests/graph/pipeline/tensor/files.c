#include "files.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

weir_tensor_file *file;
static char folder[4096];
static int home;

static void enter_folder(void) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/weir-tensors-XXXXXX", parent ? parent : "/tmp");
    home = open(".", O_PATH);
    ck_assert(home >= 0 && mkdtemp(folder) && !chdir(folder));
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *where) {
    (void)info, (void)kind, (void)where;
    return remove(path);
}

static void leave_folder(void) {
    weir_tensor_file_close(file);
    file = NULL;
    ck_assert(!fchdir(home) && !close(home) && !nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
}

TCase *add_file_case(Suite *suite, const char *name) {
    TCase *tests = add_case(suite, name);
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    return tests;
}

static void put(const char *mode, const void *bytes, size_t size) {
    FILE *out = fopen(PATH, mode);
    if (!out) ck_abort_msg("cannot write a file in %s", folder);
    bool written = !size || fwrite(bytes, size, 1, out) == 1;
    ck_assert(!fclose(out) && written);
}

void save_bytes(const void *bytes, size_t size) {
    put("wb", bytes, size);
}

void save_npy(int version, const char *header, const void *data, size_t bytes) {
    uint32_t length = (uint32_t)strlen(header);
    save_bytes((uint8_t[]){0x93, 'N', 'U', 'M', 'P', 'Y', (uint8_t)version, 0}, 8);
    put("ab", &length, version == 1 ? 2 : 4);
    put("ab", header, length);
    put("ab", data, bytes);
}

void save_safetensors(const char *header, const void *data, size_t bytes) {
    uint64_t length = strlen(header);
    char *json = strdup(header);
    for (char *at = json; (at = strchr(at, '\''));) *at = '"';
    save_bytes(&length, sizeof length);
    put("ab", json, length);
    put("ab", data, bytes);
    free(json);
}

const weir_tensor *open_tensor(const char *name) {
    weir_tensor_file_close(file);
    file = weir_tensor_file_open(PATH, &err);
    const weir_tensor *tensor = weir_tensor_file_find(file, name, &err);
    ck_assert_msg(tensor, "%s", err.message);
    return tensor;
}

const weir_tensor *open_array(const char *descr, bool fortran, const char *shape, const void *data,
                              size_t bytes) {
    char header[256];
    snprintf(header, sizeof header, "{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }  \n", descr,
             fortran ? "True" : "False", shape);
    save_npy(1, header, data, bytes);
    return open_tensor(NULL);
}

size_t files_in_folder(void) {
    DIR *entries = opendir(".");
    if (!entries) return SIZE_MAX;
    size_t count = 0;
    while (readdir(entries)) count++;
    closedir(entries);
    return count - 2;
}
