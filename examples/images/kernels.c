/* Four steps that draw dark outlines on a grey image. Each has a thread for each pixel. */
#include <weir/device.h>

/* A pixel past the border is the nearest one inside. */
static size_t before(size_t i) {
    return i > 0 ? i - 1 : i;
}

static size_t after(size_t i, size_t size) {
    return i + 1 < size ? i + 1 : i;
}

static int distance(int a, int b) {
    return a > b ? a - b : b - a;
}

WEIR_KERNEL void blur_rows(uint32_t width, uint32_t height, const uint8_t *image WEIR_COUNT(width *height),
                           uint16_t *sums WEIR_COUNT(width *height) WEIR_OUT) {
    size_t x = weir_index_3d().x, y = weir_index_3d().y;
    if (x >= width || y >= height) return;
    const uint8_t *row = image + y * width;
    sums[y * width + x] = (uint16_t)(row[before(x)] + 2 * row[x] + row[after(x, width)]);
}

WEIR_KERNEL void blur_columns(uint32_t width, uint32_t height, const uint16_t *sums WEIR_COUNT(width *height),
                              uint8_t *blurred WEIR_COUNT(width *height) WEIR_OUT) {
    size_t x = weir_index_3d().x, y = weir_index_3d().y;
    if (x >= width || y >= height) return;
    const uint16_t *column = sums + x;
    int sum = column[before(y) * width] + 2 * column[y * width] + column[after(y, height) * width];
    blurred[y * width + x] = (uint8_t)((sum + 8) / 16);
}

WEIR_KERNEL void find_edges(uint32_t width, uint32_t height, const uint8_t *blurred WEIR_COUNT(width *height),
                            uint16_t *edges WEIR_COUNT(width *height) WEIR_OUT) {
    size_t x = weir_index_3d().x, y = weir_index_3d().y;
    if (x >= width || y >= height) return;
    const uint8_t *row = blurred + y * width, *column = blurred + x;
    int across = distance(row[before(x)], row[after(x, width)]);
    int down = distance(column[before(y) * width], column[after(y, height) * width]);
    edges[y * width + x] = (uint16_t)(across + down);
}

WEIR_KERNEL void darken(uint32_t n, const uint8_t *image WEIR_COUNT(n), const uint16_t *edges WEIR_COUNT(n),
                        uint8_t *result WEIR_COUNT(n) WEIR_OUT) {
    size_t i = weir_index_1d();
    if (i < n) result[i] = image[i] > edges[i] ? (uint8_t)(image[i] - edges[i]) : 0;
}
