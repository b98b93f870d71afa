/* Shared libraries that are not loadable modules of today's format. The build defines each copy's flaw. */
#include <weir/cpu_module.h>
#include <weir/module.h>

#if defined(LATER_IMAGE)
const struct {
    weir_module_image known;
    size_t added;
} weir_loadable_module = {{.size = sizeof weir_loadable_module}, 1};
#elif defined(LATER_CPU_CODE)
static const weir_cpu_module cpu = {.magic = "\177weircpu99"};
const weir_module_image weir_loadable_module = {.size = sizeof(weir_module_image), .cpu = &cpu};
#elif defined(UNRESOLVED)
extern const int defined_nowhere;
const int *const needed = &defined_nowhere;
#else
const int something_else = 1;
#endif
