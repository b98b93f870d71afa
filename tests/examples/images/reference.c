#include "reference.h"

#include <stdlib.h>

typedef struct {
    int width, height;
    const uint8_t *pixels;
} image;

static int clamp(int value, int max) {
    if (value < 0) return 0;
    return value > max ? max : value;
}

static int pixel(image of, int x, int y) {
    return of.pixels[clamp(y, of.height - 1) * of.width + clamp(x, of.width - 1)];
}

static uint8_t blur(image of, int x, int y) {
    static const int weights[3][3] = {{1, 2, 1}, {2, 4, 2}, {1, 2, 1}};
    int sum = 0;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            sum += weights[row][column] * pixel(of, x + column - 1, y + row - 1);
    return (uint8_t)((sum + 8) / 16);
}

void outline_on_host(int width, int height, const uint8_t *in, uint8_t *out) {
    uint8_t *smooth = calloc((size_t)width * (size_t)height + 1, 1);
    const image original = {width, height, in}, blurred = {width, height, smooth};
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) smooth[y * width + x] = blur(original, x, y);
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            int edge = abs(pixel(blurred, x + 1, y) - pixel(blurred, x - 1, y)) +
                       abs(pixel(blurred, x, y + 1) - pixel(blurred, x, y - 1));
            out[y * width + x] = (uint8_t)clamp(pixel(original, x, y) - edge, 255);
        }
    }
    free(smooth);
}
