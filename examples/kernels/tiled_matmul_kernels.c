#include <weir/device.h>

enum { TILE = 16 };

/* c = a b, by rows, with a thread for each element of c. A block walks along a and down b a tile at a time,
 * and so reads each element once where its threads alone would read it TILE times. */
WEIR_KERNEL WEIR_BLOCK(TILE, TILE) void multiply(uint32_t m, uint32_t n, uint32_t k,
                                                 const float *a WEIR_COUNT(m *k),
                                                 const float *b WEIR_COUNT(k *n),
                                                 float *c WEIR_COUNT(m *n) WEIR_OUT) {
    WEIR_SHARED(float, a_tile, TILE *TILE);
    WEIR_SHARED(float, b_tile, TILE *TILE);
    size_t row = weir_index_3d().y, column = weir_index_3d().x;
    uint32_t x = weir_thread_index().x, y = weir_thread_index().y;

    float sum = 0;
    for (size_t start = 0; start < k; start += TILE) {
        a_tile[y * TILE + x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y * TILE + x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
        weir_barrier(); /* the tiles are whole */
        for (uint32_t i = 0; i < TILE; i++) sum += a_tile[y * TILE + i] * b_tile[i * TILE + x];
        weir_barrier(); /* nobody still reads them */
    }
    if (row < m && column < n) c[row * n + column] = sum;
}
