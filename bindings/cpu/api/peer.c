/* Peer access. Devices 0 and 1 are peers, and so are 2 and 3, so that both cases can be tested. */
#include "bindings/cpu/api/call.h"

static bool enabled[CPU_DEVICE_COUNT]; /* from each device to its peer */

static bool are_peers(cu_device device, cu_device other) {
    return (device ^ 1) == other;
}

cu_result weir__cpu_DeviceCanAccessPeer(int *possible, cu_device device, cu_device peer) {
    WEIR__CPU_ENTER(CPU_CALL_PLAIN);
    if (!weir__cpu_device_exists(device) || !weir__cpu_device_exists(peer)) return CU__ERROR_INVALID_DEVICE;
    *possible = are_peers(device, peer);
    return CU__SUCCESS;
}

cu_result weir__cpu_CtxEnablePeerAccess(cu_context peer, unsigned flags) {
    WEIR__CPU_ENTER(CPU_CALL_NEEDS_CONTEXT | CPU_CALL_UNSAFE);
    cu_device device = weir__cpu_current_context()->device;
    if (flags) return CU__ERROR_INVALID_VALUE;
    if (!peer) return CU__ERROR_INVALID_CONTEXT;
    if (!are_peers(device, peer->device)) return CU__ERROR_INVALID_DEVICE;
    if (enabled[device]) return CU__ERROR_PEER_ACCESS_ALREADY_ENABLED;
    enabled[device] = true;
    return CU__SUCCESS;
}
