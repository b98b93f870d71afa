#include "core/module/code.h"

#include "core/base/error.h"
#include "core/base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_BYTES ((size_t)2 << 30)

static weir_status make_room(weir__code *code, size_t bytes, weir_error *error) {
    if (!bytes) return WEIR__INVALID(error, "it is empty");
    if (bytes > MAX_BYTES)
        return WEIR__FAIL(error, WEIR_ERR_LIMIT, "its %zu bytes are past the limit of 2 GiB", bytes);
    code->data = weir__malloc(bytes + 1);
    if (!code->data) return weir__no_memory(error);
    code->data[bytes] = '\0';
    code->bytes = bytes;
    return WEIR_OK;
}

static weir_status unreadable(weir_error *error) {
    char text[128];
    return WEIR__INVALID(error, "it cannot be read: %s", strerror_r(errno, text, sizeof text));
}

static weir_status read_open_file(weir__code *code, int file, weir_error *error) {
    struct stat about;
    if (fstat(file, &about)) return unreadable(error);
    if (!S_ISREG(about.st_mode)) return WEIR__INVALID(error, "it is not a regular file");
    weir_status status = make_room(code, (size_t)about.st_size, error);
    for (size_t done = 0; !status && done < code->bytes;) {
        ssize_t got = read(file, code->data + done, code->bytes - done);
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            status = WEIR__INVALID(error, "it shrank while it was read");
        else if (errno != EINTR)
            status = unreadable(error);
    }
    return status;
}

static weir_status read_file(weir__code *code, const char *path, weir_error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* opening a FIFO would wait */
    if (file < 0) return unreadable(error);
    weir_status status = read_open_file(code, file, error);
    close(file);
    return status;
}

weir_status weir__code_read(weir__code *code, const weir_link_input *input, weir_error *error) {
    if (!input->data && !input->name) return WEIR__INVALID(error, "it has neither data nor a path");
    code->name = input->name ? input->name : "unnamed";
    weir_status status =
        input->data ? make_room(code, input->bytes, error) : read_file(code, input->name, error);
    if (status) return status;
    if (input->data) memcpy(code->data, input->data, input->bytes);
    return weir__code_identify(code, error);
}
