/* weir run: tensor files through a pipeline. It is double-buffered: while the device has one piece, the
 * other's results are written and its next rows read. */
#include "allocate.h"
#include "command.h"
#include "inputs.h"
#include "interrupts.h"
#include "progress.h"
#include "sizes.h"
#include "staged_files.h"

#include <weir/device/half.h>

#include <stdlib.h>
#include <uv.h>

typedef struct {
    size_t first, rows;
    /* The inputs, then the outputs. They are pinned, so the device copies them while the loop is busy. */
    weir_buffer **buffers;
    weir_device_op *op; /* bound to them */
    weir_future *future;
} piece;

typedef struct {
    const weir_pipeline *pipeline;
    weir_runtime *runtime;
    input_set inputs;
    size_t output_count;
    weir_npy_writer **writers; /* NULL for an output that was not asked for */
    staged_file *staged;
    weir_error *error;
} job;

static void begin_outputs(job *self, const named_files *files) {
    for (size_t i = 0; !self->error->status && i < self->output_count; i++) {
        weir_tensor whole;
        if (weir_pipeline_describe_at(self->pipeline, WEIR_OUTPUT, i, self->inputs.sizes, &whole,
                                      self->error))
            return;
        if (weir_pipeline_has_rows(self->pipeline)) {
            whole.shape[0] = self->inputs.rows;
            whole.count *= self->inputs.rows;
        }
        if (whole.type == WEIR_BF16) whole.type = WEIR_F32;
        const char *path = path_for(files, whole.name);
        if (!path) continue;
        const char *temporary = staged_files_add(&self->staged, path, self->error);
        if (temporary) self->writers[i] = weir_npy_begin(temporary, &whole, self->error);
    }
}

static void end_outputs(job *self) {
    for (size_t i = 0; self->writers && i < self->output_count; i++) {
        if (self->error->status)
            weir_npy_abandon(self->writers[i]);
        else if (self->writers[i])
            weir_npy_commit(self->writers[i], self->error);
    }
    free(self->writers);
}

static void release_piece(const job *self, piece *part) {
    for (size_t i = 0; part->buffers && i < self->inputs.count + self->output_count; i++)
        weir_unref(part->buffers[i]);
    free(part->buffers);
    weir_unref(part->op);
    weir_unref(part->future);
    *part = (piece){0};
}

static void allocate_piece(const job *self, piece *part, size_t rows) {
    size_t inputs = self->inputs.count, count = inputs + self->output_count;
    release_piece(self, part);
    part->rows = rows;
    size_t *sizes = copy_sizes(self->pipeline, self->inputs.sizes, self->error);
    if (sizes && weir_pipeline_has_rows(self->pipeline)) sizes[0] = rows;
    part->buffers = allocate(count, sizeof *part->buffers, self->error);
    weir_binding *bindings = allocate(count, sizeof *bindings, self->error);
    for (size_t i = 0; !self->error->status && i < count; i++) {
        weir_side side = i < inputs ? WEIR_INPUT : WEIR_OUTPUT;
        size_t index = i < inputs ? i : i - inputs;
        weir_tensor tensor;
        if (weir_pipeline_describe_at(self->pipeline, side, index, sizes, &tensor, self->error)) break;
        part->buffers[i] = weir_buffer_new_pinned(weir_runtime_context(self->runtime), tensor.type,
                                                  tensor.count, self->error);
        bindings[i] = weir_bind_buffer(tensor.name, part->buffers[i]);
    }
    if (!self->error->status)
        part->op = weir_op_bind(weir_pipeline_op_at(self->pipeline, sizes), bindings, count);
    free(bindings);
    free(sizes);
}

static void start_piece(const job *self, piece *part, size_t first, size_t rows) {
    if (!part->op || part->rows != rows) allocate_piece(self, part, rows);
    part->first = first;
    for (size_t i = 0; !self->error->status && i < self->inputs.count; i++) {
        const input_file *input = &self->inputs.files[i];
        weir_buffer *to = part->buffers[i];
        size_t count = weir_buffer_count(to);
        weir_error why = {0};
        if (weir_tensor_read(input->file, input->tensor, first * (count / rows), count, weir_buffer_type(to),
                             weir_buffer_data(to), &why))
            weir_fail(self->error, why.status, "input '%s': %s", input->name, why.message);
    }
    if (!self->error->status)
        part->future = weir_submit(self->runtime, weir_ref(part->op), NULL, self->error);
}

/* .npy has no bf16, so that is written as f32. */
static weir_status append(weir_npy_writer *writer, const weir_buffer *from, weir_error *error) {
    size_t count = weir_buffer_count(from);
    if (weir_buffer_type(from) != WEIR_BF16)
        return weir_npy_append(writer, weir_buffer_data(from), count, error);
    const weir_bf16 *halves = weir_buffer_data(from);
    float *wide = allocate(count, sizeof *wide, error);
    if (!wide) return error->status;
    for (size_t i = 0; i < count; i++) wide[i] = weir_bf16_to_float(halves[i]);
    weir_status status = weir_npy_append(writer, wide, count, error);
    free(wide);
    return status;
}

static void finish_piece(const job *self, piece *part, progress *line) {
    if (!part->future) return;
    while (!self->error->status && weir_future_status(part->future, NULL) == WEIR_PENDING)
        interrupts_poll(true, self->error);
    if (self->error->status || weir_future_status(part->future, self->error)) return;
    weir_unref(part->future);
    part->future = NULL;
    for (size_t i = 0; i < self->output_count; i++)
        if (self->writers[i] && append(self->writers[i], part->buffers[self->inputs.count + i], self->error))
            return;
    progress_show(line, part->first + part->rows);
}

static void run_pieces(const job *self, size_t max_batch) {
    size_t total = self->inputs.rows;
    piece parts[2] = {0};
    size_t started = 0;
    progress line = progress_begin(total, max_batch);
    for (size_t first = 0; !self->error->status && first < total; first += max_batch) {
        piece *part = &parts[started++ % 2];
        size_t rows = total - first < max_batch ? total - first : max_batch;
        finish_piece(self, part, &line);
        if (!self->error->status) start_piece(self, part, first, rows);
        interrupts_poll(false, self->error);
    }
    for (size_t i = 0; i < 2; i++) {
        piece *part = &parts[(started + i) % 2]; /* the older first */
        finish_piece(self, part, &line);
        release_piece(self, part);
    }
    progress_end(&line);
}

static void run_to_staged_files(job *self, const arguments *args) {
    weir_error *error = self->error;
    begin_outputs(self, &args->files[WEIR_OUTPUT]);
    const char *trace = NULL;
    if (args->trace && !error->status) trace = staged_files_add(&self->staged, args->trace, error);
    if (trace) weir_trace_start(self->runtime, NULL, error);
    if (!error->status) run_pieces(self, args->batch ? args->batch : max_batch_of(self->pipeline));
    if (trace && !error->status) weir_trace_write(self->runtime, trace, error);
    end_outputs(self);
}

void command_run(const arguments *args, weir_context *context, const weir_pipeline *pipeline,
                 weir_error *error) {
    job self = {
        .pipeline = pipeline, .output_count = weir_pipeline_count(pipeline, WEIR_OUTPUT), .error = error};
    if (inputs_open(&self.inputs, args, pipeline, error) == WEIR_OK)
        self.runtime = weir_runtime_new(uv_default_loop(), context, NULL, error);
    if (self.runtime) {
        self.writers = allocate(self.output_count, sizeof *self.writers, error);
        interrupts_begin();
        run_to_staged_files(&self, args);
        interrupts_poll(false, error); /* a signal after this is too late to stop the run */
        staged_files_finish(self.staged, error);
        interrupts_end();
        weir_runtime_close(self.runtime, WEIR_CLOSE_CANCEL, NULL, NULL, NULL);
        uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    }
    weir_unref(self.runtime);
    inputs_close(&self.inputs);
}
