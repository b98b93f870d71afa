#include "core/context/relaxed_capture.h"

#include <pthread.h>

/* CUDA does not list the calls that it refuses, so every entry is wrapped but these. They are on the path of
 * a launch or a replay and are safe beside a capture, or else they must see the thread's own mode. */
/* clang-format off */
#define DIRECT_FUNCTIONS(X) \
    X(CtxGetCurrent) X(CtxSetCurrent) \
    X(LaunchKernel) X(LaunchKernelEx) X(TensorMapEncodeTiled) X(GraphLaunch) X(GraphExecNodeSetParams) \
    X(MemcpyAsync) X(Memcpy3DAsync) X(MemsetD8Async) X(MemsetD16Async) X(MemsetD32Async) \
    X(EventRecord) X(StreamWaitEvent) X(StreamWriteValue32) \
    X(StreamBeginCapture) X(StreamEndCapture) X(ThreadExchangeStreamCaptureMode)
/* clang-format on */

/* An entry has no argument that names its table, so each provider needs wrappers of its own. */
static const weir__driver *cuda_provider, *cpu_provider;
static weir__driver relaxed_cuda, relaxed_cpu;

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and lists. */
#define DEFINE_WRAPPER(provider, name, parameters, arguments) \
    static cu_result provider##_##name parameters {           \
        WEIR__RELAX_CAPTURE_MODE(provider);                   \
        return provider->name arguments;                      \
    }
#define DEFINE_WRAPPERS(name, version, parameters, arguments)  \
    DEFINE_WRAPPER(cuda_provider, name, parameters, arguments) \
    DEFINE_WRAPPER(cpu_provider, name, parameters, arguments)
/* NOLINTEND(bugprone-macro-parentheses) */

WEIR__DRIVER_FUNCTIONS(DEFINE_WRAPPERS)

#define CUDA_WRAPPER(name, version, parameters, arguments) .name = cuda_provider_##name,
#define CPU_WRAPPER(name, version, parameters, arguments) .name = cpu_provider_##name,

static const weir__driver cuda_wrappers = {WEIR__DRIVER_FUNCTIONS(CUDA_WRAPPER)};
static const weir__driver cpu_wrappers = {WEIR__DRIVER_FUNCTIONS(CPU_WRAPPER)};

#define USE_WRAPPER(name, version, parameters, arguments) table->name = wrappers->name;
#define USE_PROVIDER(name) table->name = provider->name;
#define CLEAR_IF_MISSING(name, version, parameters, arguments) \
    if (!provider->name) table->name = NULL;

static void fill_table(weir__driver *table, const weir__driver *provider, const weir__driver *wrappers) {
    *table = *provider;
    WEIR__DRIVER_FUNCTIONS(USE_WRAPPER)
    DIRECT_FUNCTIONS(USE_PROVIDER)
    WEIR__OPTIONAL_FUNCTIONS(CLEAR_IF_MISSING)
}

const weir__driver *weir__relaxed_driver(const weir__driver *provider) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const weir__driver **wrapped = provider->is_cpu ? &cpu_provider : &cuda_provider;
    weir__driver *table = provider->is_cpu ? &relaxed_cpu : &relaxed_cuda;
    pthread_mutex_lock(&lock);
    if (!*wrapped) {
        *wrapped = provider;
        fill_table(table, provider, provider->is_cpu ? &cpu_wrappers : &cuda_wrappers);
    }
    pthread_mutex_unlock(&lock);
    return table;
}
