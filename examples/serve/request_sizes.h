/* From the shapes that a request gives to the size of each dimension. Any thread. */
#pragma once

#include "model.h"

/* `given` has a tensor for each input. Where no sizes fit it gives the nearest, so compare the shapes at
 * those. It fails for a size past its maximum. */
weir_status request_sizes_from_shapes(const revision *served, const weir_tensor *given, size_t *sizes,
                                      weir_error *error);

/* For a body that is only the elements of the model's one input. */
weir_status request_sizes_from_count(const revision *served, size_t elements, size_t *sizes,
                                     weir_error *error);
