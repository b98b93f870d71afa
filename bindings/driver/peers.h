/* The part of the driver's table for work across devices. See driver.h. */
#pragma once

#include "bindings/driver/types.h"

enum { CU__ERROR_PEER_ACCESS_ALREADY_ENABLED = 704 };

/* clang-format off */
#define WEIR__PEERS_FUNCTIONS(X) \
    X(DeviceCanAccessPeer, 4000, (int *possible, cu_device device, cu_device peer), \
      (possible, device, peer)) \
    X(CtxEnablePeerAccess, 4000, (cu_context peer, unsigned flags), (peer, flags))
/* clang-format on */
