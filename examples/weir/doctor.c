/* weir doctor: what this machine has, and what to do about what it lacks. Only the kernel has to work. */
#include "command.h"

#include "probe.h" /* generated from doctor_kernels.c */

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIN_DRIVER = 12040, MIN_CAPABILITY = 75, MIN_CLANG = 19, MAX_CLANG = 29 };

__attribute__((format(printf, 3, 4))) static void report(const char *topic, const char *state,
                                                         const char *format, ...) {
    va_list values;
    va_start(values, format);
    printf("%-8s %-8s ", topic, state);
    vprintf(format, values);
    putchar('\n');
    va_end(values);
}

static void advise(const char *advice) {
    report("", "", "%s", advice);
}

static void check_driver(int version) {
    if (!version)
        report("driver", "missing", "no NVIDIA driver was found");
    else
        report("driver", version < MIN_DRIVER ? "too old" : "ok", "for CUDA %d.%d", version / 1000,
               version % 1000 / 10);
    if (version < MIN_DRIVER)
        advise("To use a GPU, install NVIDIA's driver 550 or later. Start a container with --gpus all.");
}

static void check_devices(int driver) {
    weir_error why = {0};
    int count = weir_cuda_device_count(&why);
    if (!count) {
        report("gpu", "missing", "%s", why.message);
        advise(driver < MIN_DRIVER
                   ? "Until there is a driver, weir runs on its CPU device, which is slow."
                   : "See that nvidia-smi lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it.");
    }
    for (int i = 0; i < count; i++) {
        char name[24];
        snprintf(name, sizeof name, "cuda:%d", i);
        weir_device_info info = {.size = sizeof info};
        why = (weir_error){0};
        if (weir_device_describe(name, &info, &why))
            report("gpu", "failed", "%s: %s", name, why.message);
        else
            report("gpu", info.compute_capability < MIN_CAPABILITY ? "too old" : "ok",
                   "%s, %s, sm_%d, %.0f GiB", name, info.model, info.compute_capability,
                   (double)info.memory_bytes / (1 << 30));
        if (info.compute_capability < MIN_CAPABILITY)
            advise("Pick a working GPU of sm_75 or later with --device cuda:N.");
    }
}

/* The version after `marker` in what `program --version` prints, as 12040 for 12.4; or 0. */
static int version_of(const char *program, const char *marker) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return 0;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    int failed = posix_spawnp(&child, program, &actions, NULL, (char *[]){(char *)program, "--version", NULL},
                              environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);

    char banner[1024] = "";
    size_t length = 0;
    for (;;) {
        ssize_t got = read(ends[0], banner + length, sizeof banner - 1 - length);
        if (got <= 0) break;
        length += (size_t)got;
    }
    close(ends[0]);
    if (!failed) waitpid(child, NULL, 0);

    char *number = strstr(banner, marker);
    if (!number) return 0;
    unsigned long major = strtoul(number + strlen(marker), &number, 10);
    unsigned long minor = *number == '.' ? strtoul(number + 1, NULL, 10) : 0;
    return major < 1000 && minor < 100 ? (int)(major * 1000 + minor * 10) : 0;
}

/* This and check_toolkit() search as weir_add_kernels() does. */
static void check_clang(void) {
    char name[24];
    int major = 0;
    for (int suffix = MAX_CLANG; !major && suffix >= MIN_CLANG - 1; suffix--) {
        snprintf(name, sizeof name, "clang-%d", suffix);
        if (suffix < MIN_CLANG) strcpy(name, "clang");
        major = version_of(name, "clang version ") / 1000;
    }
    if (major)
        report("clang", major < MIN_CLANG ? "too old" : "ok", "%s is version %d", name, major);
    else
        report("clang", "missing", "no clang was found on PATH");
    if (major < MIN_CLANG) advise("To compile kernels, install clang 19 or later: apt install clang-19");
}

static void check_toolkit(int driver) {
    const char *homes[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), "", "/usr/local/cuda"};
    for (size_t i = 0; i < sizeof homes / sizeof *homes; i++) {
        if (!homes[i]) continue;
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%snvcc", homes[i], *homes[i] ? "/bin/" : "");
        int version = version_of(path, "release ");
        if (!version) continue;
        report("toolkit", "ok", "%s is for CUDA %d.%d", path, version / 1000, version % 1000 / 10);
        if (driver && driver < version)
            advise("The driver is older, and will refuse this toolkit's PTX. Update it to run .cu kernels.");
        return;
    }
    report("toolkit", "missing", "no nvcc was found");
    advise("Only .cu kernels and LTO-IR need it: install the CUDA toolkit, or set CUDA_HOME to its folder.");
}

static weir_status run_kernel(weir_context *context, weir_error *error) {
    enum { COUNT = 1000 };
    uint32_t results[COUNT] = {0};
    WEIR_AUTO weir_module *module = probe_load(context, error);
    WEIR_AUTO weir_runtime *runtime = weir_runtime_new(NULL, context, NULL, error);
    WEIR_AUTO weir_buffer *host = weir_host(WEIR_U32, results, COUNT), *y = weir_temp(WEIR_U32, COUNT);
    weir_sync(runtime,
              WEIR_ALL(probe_squares(module, weir_launch_1d(COUNT), COUNT, y), weir_op_copy(host, y)), error);
    for (uint32_t i = 0; i < COUNT && !error->status; i++)
        if (results[i] != i * i)
            weir_fail(error, WEIR_ERR_DRIVER, "the kernel gave %u for %u squared", results[i], i);
    return error->status;
}

void command_doctor(weir_context *context, weir_error *error) {
    int driver = weir_cuda_driver_version();
    check_driver(driver);
    check_devices(driver);
    check_clang();
    check_toolkit(driver);
    if (context && !run_kernel(context, error)) {
        report("kernel", "ok", "ran on %s, with the right results", weir_context_name(context));
    } else {
        report("kernel", "failed", "%s", error->message);
        advise("See to the driver and the GPU above, or pick another device with --device.");
    }
}
