#include "demo.h"

#include <stdio.h>

int main(void) {
    puts(demo_image.kernels[0].signature);
    return 0;
}
