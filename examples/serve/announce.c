#include "announce.h"

#include "log.h"

#include <weir/context.h>

#include <string.h>

static const char *role_of(const signature *served, const char *dimension) {
    if (dimension == served->batch) return ", batched across requests";
    return dimension == served->pad ? ", padded" : "";
}

/* The length of an input that looks like an attention mask, or NULL. */
static const char *masked_dimension(const signature *served) {
    for (const declared_tensor *each = served->tensors[WEIR_INPUT];
         each < served->tensors[WEIR_INPUT] + served->count[WEIR_INPUT]; each++)
        if (strcasestr(each->tensor.name, "mask") && each->tensor.rank == 2 &&
            each->dimensions[1] != NO_DIMENSION)
            return served->dimensions[each->dimensions[1]].name;
    return NULL;
}

void announce_model(model *served, const char *verb) {
    revision *latest = model_latest(served);
    const signature *found = &latest->signature;
    log_line("%s %s on %s, from %s", verb, served->name, weir_context_name(served->host->context),
             latest->file.path);
    for (const weir_dimension *each = found->dimensions; each < found->dimensions + found->dimension_count;
         each++)
        log_line("  --max %s=%zu%s", each->name, each->max, role_of(found, each->name));
    if (!found->batch && found->dimension_count)
        log_line("  each request runs alone: %s", revision_message(latest, &found->why_alone));
    if (found->batch && !found->pad && found->dimension_count == 2 && masked_dimension(found))
        log_line("  only equal lengths share a batch; to change that, try --pad %s", masked_dimension(found));
    revision_release(latest);
}
