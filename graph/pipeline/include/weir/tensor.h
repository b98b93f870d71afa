/* Tensor files: safetensors and NumPy's .npy. Every call here blocks for the file, and is safe from any
 * thread; several threads may read one file at once. */
#pragma once

#include <weir/error.h>
#include <weir/shape.h>

WEIR_BEGIN_DECLS

/* An open file. It is not a refcounted handle: close it with weir_tensor_file_close(). */
typedef struct weir_tensor_file weir_tensor_file;

/* Reads and checks the header of either kind of file, told apart by content. The caller closes the result,
 * which is NULL on failure. Closing NULL is fine. */
WEIR_API weir_tensor_file *weir_tensor_file_open(const char *path, weir_error *error);
WEIR_API void weir_tensor_file_close(weir_tensor_file *file);

/* These tensors live as long as the file. The first call goes in order of name, and gives NULL past the
 * last. For the second, a NULL name means the file's only tensor, and it fails if there is no such tensor or
 * it cannot be read. */
WEIR_API const weir_tensor *weir_tensor_file_at(const weir_tensor_file *file, size_t index);
WEIR_API const weir_tensor *weir_tensor_file_find(const weir_tensor_file *file, const char *name,
                                                  weir_error *error);

/* Reads `count` elements from element `first` of one of the file's tensors, as `type`. Floating-point types
 * convert to each other, and integers to other integers that hold their values; the rest is refused.
 * It fails if the file has changed since it was opened. A failure may leave `to` partly written. */
WEIR_API weir_status weir_tensor_read(const weir_tensor_file *file, const weir_tensor *tensor, size_t first,
                                      size_t count, weir_type type, void *to, weir_error *error);

/* The same for all of it, into the whole of a device buffer or view that is not in flight. */
WEIR_API weir_status weir_tensor_upload(const weir_tensor_file *file, const weir_tensor *tensor,
                                        weir_buffer *to, weir_error *error);

/* A file that is being written. It is not a refcounted handle: commit it or abandon it. */
typedef struct weir_npy_writer weir_npy_writer;

/* Starts a .npy file of this type and shape, or returns NULL. Whatever is at `path` stays as it is until the
 * commit. End each writer with one of the last two calls, on one thread at a time. The tensor's name and
 * count are not used. */
WEIR_API weir_npy_writer *weir_npy_begin(const char *path, const weir_tensor *tensor, weir_error *error);
WEIR_API weir_status weir_npy_append(weir_npy_writer *writer, const void *elements, size_t count,
                                     weir_error *error);

/* Shortens the first axis to the rows appended so far, for a writer begun with the most that might come. It
 * fails in the middle of a row, and for a pipe that would have to be rewritten; the commit then fails too. */
WEIR_API weir_status weir_npy_trim(weir_npy_writer *writer, weir_error *error);

/* Both free the writer, and NULL is fine for the second. A commit fails unless every element was appended
 * and no append failed. */
WEIR_API weir_status weir_npy_commit(weir_npy_writer *writer, weir_error *error);
WEIR_API void weir_npy_abandon(weir_npy_writer *writer);

WEIR_END_DECLS
