/* Lets a test set the end of a batcher's rest between freezes, so that it need not time one. */
#pragma once

#include <weir/batcher.h>

uint64_t *rest_until(weir_batcher *resting);
