/* Compares driver/peers.h with the toolkit, as a part of abi_test.c. */
_Static_assert((int)CU__ERROR_PEER_ACCESS_ALREADY_ENABLED == (int)CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
               "PEER_ACCESS_ALREADY_ENABLED");
