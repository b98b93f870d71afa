/* A connection takes its requests one at a time. That keeps replies in order, and gives back-pressure: the
 * server stops reading from a client that does not read its replies. */
#pragma once

#include "connection_state.h"

/* Set the first five fields before this. Close it once its count is 0. */
void connection_set_init(connection_set *set);
void connection_set_close(connection_set *set);

/* Takes the socket and its bytes. The caller has added it to the set's count and, unless it is over the
 * limit, to the service's. */
void connection_open(connection_set *set, open_socket opened, bool is_over_limit);

/* Each sends a reply that ends the connection, which must be reading. */
void connection_refuse(connection *self, int status, const char *why);
void connection_turn_away(connection *self);

/* For a connection whose reply is due and whose input has ended: makes a client that has gone reset it. */
void connection_test_peer(connection *self);
