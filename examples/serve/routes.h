/* The Open Inference Protocol's paths, and /metrics. */
#pragma once

#include "http_reply.h"
#include "http_request.h"
#include "service.h"

/* Takes a request as soon as it has its head, and decodes its path in place. For an inference it returns the
 * model. Otherwise it sets the reply, which does not depend on the body, and returns NULL. Over the limit of
 * connections, only health checks and /metrics are answered; all else gets 503. */
const model *routes_answer(service *shared, http_request *request, bool is_over_limit, http_reply *reply);

/* The reply for a connection over the limit that has not asked for one of those. */
void routes_turn_away(service *shared, http_reply *reply);
