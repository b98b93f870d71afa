#include "core/context/device_choice.h"

#include "bindings/cpu/api/profile.h"
#include "bindings/cpu/api/table.h"
#include "bindings/cuda/loader.h"
#include "core/base/error.h"
#include "core/context/relaxed_capture.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Matches "KIND" and "KIND:N", in any letter case and with white space around it. */
static bool matches(const char *text, const char *kind, int *ordinal) {
    text += strspn(text, " \t");
    if (strncasecmp(text, kind, strlen(kind)) != 0) return false;
    text += strlen(kind);
    long number = 0;
    if (text[0] == ':' && isdigit((unsigned char)text[1])) {
        char *end;
        number = strtol(text + 1, &end, 10);
        text = end;
    }
    *ordinal = (int)number;
    return number <= INT16_MAX && !text[strspn(text, " \t\r\n")];
}

static weir_status check_ordinal(const weir__driver *driver, int ordinal, weir_error *error) {
    int count = 0;
    driver->DeviceGetCount(&count);
    if (ordinal < count) return WEIR_OK;
    return WEIR__FAIL(error, WEIR_ERR_NO_DEVICE, "there is no device %s:%d; the number of such devices is %d",
                      driver->is_cpu ? "cpu" : "cuda", ordinal, count);
}

static weir_status open_cuda(const weir__driver **driver, int ordinal, weir_error *error) {
    char why[320];
    *driver = weir__cuda_driver(why, sizeof why);
    if (*driver) return check_ordinal(*driver, ordinal, error);
    return WEIR__FAIL(error, WEIR_ERR_NO_DEVICE, "no CUDA device: %s (WEIR_DEVICE=cpu picks the CPU device)",
                      why);
}

static weir_status open_cpu(const weir__driver **driver, int ordinal, weir_error *error) {
    char why[200];
    if (!weir__cpu_set_profile(getenv("WEIR_CPU_PROFILE"), why, sizeof why))
        return WEIR__INVALID(error, "WEIR_CPU_PROFILE has %s", why);
    *driver = weir__cpu_driver();
    return check_ordinal(*driver, ordinal, error);
}

static weir_status choose_provider(const weir_context_options *options, const weir__driver **driver,
                                   int *ordinal, weir_error *error) {
    const char *choice = options->device, *source = "the device option";
    if (!choice || !*choice) {
        choice = getenv("WEIR_DEVICE");
        source = "WEIR_DEVICE";
    }
    if (!choice || !*choice) {
        choice = options->default_device ? options->default_device : "cuda";
        source = "the default_device option";
    }

    if (matches(choice, "cuda", ordinal)) return open_cuda(driver, *ordinal, error);
    if (matches(choice, "auto", ordinal) && *ordinal == 0)
        return open_cuda(driver, 0, NULL) ? open_cpu(driver, 0, error) : WEIR_OK;
    if (matches(choice, "cpu", ordinal)) return open_cpu(driver, *ordinal, error);
    return WEIR__INVALID(error, "%s is \"%s\", expected cuda, cuda:N, cpu, cpu:N or auto", source, choice);
}

weir_status weir__choose_device(const weir_context_options *options, const weir__driver **driver,
                                int *ordinal, weir_error *error) {
    weir_status status = choose_provider(options, driver, ordinal, error);
    if (!status) *driver = weir__relaxed_driver(*driver);
    return status;
}
