#include "bindings/driver/assert.h"
