/* What the stages of reading a pipeline file share. In this part, a function that returns false or NULL has
 * failed at its cursor. */
#pragma once

#include "graph/pipeline/json/cursor.h"
#include "graph/pipeline/model/model.h"

#include <weir/module.h>

typedef struct {
    const char *name; /* the document's */
    weir_module *module;
} weir__named_module;

typedef struct {
    weir__model *model;
    const weir_pipeline_options *options;
    const char *folder; /* absolute, since the program may change its directory */

    /* Sizes are tried as they are read: at batch 1, with the other dimensions at their maximums. */
    size_t trial_sizes[WEIR__MAX_DIMENSIONS];
    weir__reporter trial;

    weir__named_module *modules; /* from malloc. A step's kernel keeps its own module after the reading. */
    size_t module_count;
} weir__json_reader;

/* The same cursor, but its messages mention the trial sizes. */
weir__json_cursor weir__json_on_trial(const weir__json_reader *reader, const weir__json_cursor *at);

/* These give text that lasts as long as the model. The first is the cursor's JSON path. */
const char *weir__json_location(const weir__json_reader *reader, const weir__json_cursor *at);

/* Text that is not empty; `what` is for the message. */
const char *weir__json_keep_text(const weir__json_reader *reader, const weir__json_cursor *at,
                                 const char *what);

/* The "path" of the object at `entry`, made absolute. */
const char *weir__json_file_path(const weir__json_reader *reader, const weir__json_cursor *entry);

/* The tensor that the value names. */
weir__model_tensor *weir__json_find_tensor(const weir__json_reader *reader, const weir__json_cursor *at);
