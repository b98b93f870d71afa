#include "graph/pipeline/onnx/file.h"

#include "core/base/error.h"
#include "core/base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static weir_status cannot_read(weir_error *error) {
    char text[128];
    return WEIR__INVALID(error, "cannot read it: %s", strerror_r(errno, text, sizeof text));
}

static weir_status check_file(weir__onnx_file *file, weir_error *error) {
    static const char pointer[] = "version https://git-lfs";
    struct stat status;
    if (fstat(file->descriptor, &status)) return cannot_read(error);
    if (!S_ISREG(status.st_mode)) return WEIR__INVALID(error, "it is not a regular file");
    file->bytes = (uint64_t)status.st_size;
    const uint64_t facts[] = {status.st_ino, file->bytes, (uint64_t)status.st_mtim.tv_sec,
                              (uint64_t)status.st_mtim.tv_nsec};
    for (size_t i = 0; i < WEIR__LENGTH(facts); i++)
        file->stamp = file->stamp * 0x9e3779b97f4a7c15U + facts[i];

    char start[sizeof pointer] = "";
    if (pread(file->descriptor, start, sizeof start - 1, 0) < 0) return cannot_read(error);
    if (strcmp(start, pointer) == 0)
        return WEIR__INVALID(error, "it is a Git LFS pointer, and not the file itself; run `git lfs pull`");
    return WEIR_OK;
}

weir_status weir__onnx_open(const char *path, weir__onnx_file *file, weir_error *error) {
    *file = (weir__onnx_file){.descriptor =
                                  open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)}; /* a pipe would block */
    if (file->descriptor < 0) return cannot_read(error);
    weir_status status = check_file(file, error);
    if (status) close(file->descriptor);
    return status;
}

void *weir__onnx_read_part(const weir__onnx_file *file, uint64_t offset, size_t bytes, weir_error *error) {
    char *data = weir__malloc(bytes);
    if (!data) {
        weir__no_memory(error);
        return NULL;
    }
    for (size_t done = 0; done < bytes;) {
        ssize_t count = pread(file->descriptor, data + done, bytes - done, (off_t)(offset + done));
        if (count > 0) done += (size_t)count;
        if (count > 0 || (count < 0 && errno == EINTR)) continue;
        if (count < 0) cannot_read(error);
        weir_fail(error, WEIR_ERR_INVALID, "it became shorter while it was read");
        free(data);
        return NULL;
    }
    return data;
}

/* Two bytes of a file can ask for a message of a hundred. */
typedef struct {
    size_t bytes_left;
    weir_status failure;
} budget;

static void *allocate(void *data, size_t bytes) {
    budget *own = data;
    void *memory = bytes <= own->bytes_left ? weir__malloc(bytes) : NULL;
    if (memory)
        own->bytes_left -= bytes;
    else
        own->failure = bytes <= own->bytes_left ? WEIR_ERR_NO_MEMORY : WEIR_ERR_LIMIT;
    return memory;
}

static void release(void *data, void *memory) {
    (void)data;
    free(memory);
}

WeirOnnx__Model *weir__onnx_unpack(const void *bytes, size_t count, weir_error *error) {
    enum { MAX_GROWTH = 8, SPARE_BYTES = 512 << 20 }; /* a byte can be an integer of 64 bits */
    budget own = {.bytes_left = MAX_GROWTH * count + SPARE_BYTES};
    WeirOnnx__Model *model =
        weir_onnx__model__unpack(&(ProtobufCAllocator){allocate, release, &own}, count, bytes);
    if (model && model->graph && !own.failure) return model;
    weir__onnx_free(model);
    if (own.failure == WEIR_ERR_NO_MEMORY)
        weir__no_memory(error);
    else if (own.failure)
        weir_fail(error, WEIR_ERR_LIMIT, "it unpacks to more than %d times its size", MAX_GROWTH);
    else
        weir_fail(error, WEIR_ERR_INVALID,
                  count ? "it is damaged, cut short or not an ONNX file" : "it is empty");
    return NULL;
}

void weir__onnx_free(WeirOnnx__Model *model) {
    if (model) weir_onnx__model__free_unpacked(model, &(ProtobufCAllocator){allocate, release, NULL});
}
