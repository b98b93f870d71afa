#include "arguments.h"

#include "allocate.h"

#include <weir/version.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char help[] =
    "Usage: weir COMMAND [OPTION...]\n"
    "\n"
    "  weir doctor                  Check the driver, devices and compilers, and run a kernel.\n"
    "  weir check FILE [SIZES]      Load a pipeline or a .onnx file, and list what it takes, gives and "
    "needs.\n"
    "  weir dot FILE [SIZES]        Print its steps as Graphviz text.\n"
    "  weir bench FILE [SIZES] [--json]\n"
    "                               Time it, eagerly and as a graph replay.\n"
    "  weir run FILE --in NAME=X.npy... --out NAME=Y.npy... [--trace T.json] [--batch N]\n"
    "                               Run it on tensor files, in pieces if they are large.\n"
    "\n"
    "  --device D        cuda, cuda:N, cpu or auto. By default $WEIR_DEVICE, or else auto.\n"
    "  --batch N         The batch size: 1 by default, and for run, what the inputs need.\n"
    "  --size NAME=N     The size of a named dimension. SIZES are these and --batch.\n"
    "  --max NAME=N      Set or lower the maximum of a named dimension.\n"
    "  --precision P     f32, f16 or bf16: what ONNX models compute in. By default, the file's types.\n"
    "  --json            Print the timings as JSON.\n"
    "  --in NAME=FILE    A .npy or safetensors file for an input. Give one for each.\n"
    "  --out NAME=FILE   A .npy file to write an output to.\n"
    "  --trace FILE      Write a trace for Perfetto or chrome://tracing.\n"
    "  --help, --version\n"
    "\n"
    "Exit status: 0 for success, 1 for a failure, 2 for a mistake in the command line.\n";

static const subcommand subcommands[] = {{"doctor", "", NULL},
                                         {"check", "bmps", command_check},
                                         {"dot", "bmps", command_dot},
                                         {"bench", "bjmps", command_bench},
                                         {"run", "bimopt", command_run}};

static const struct option options[] = {
    {"batch", required_argument, NULL, 'b'},  {"size", required_argument, NULL, 's'},
    {"max", required_argument, NULL, 'm'},    {"precision", required_argument, NULL, 'p'},
    {"json", no_argument, NULL, 'j'},         {"in", required_argument, NULL, 'i'},
    {"out", required_argument, NULL, 'o'},    {"trace", required_argument, NULL, 't'},
    {"device", required_argument, NULL, 'd'}, {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},      {0}};

#define USAGE_ERROR(...) weir_fail(error, WEIR_ERR_INVALID, __VA_ARGS__)

static size_t parse_size(const char *option, const char *text, size_t min, weir_error *error) {
    bool is_number = *text && strspn(text, "0123456789") == strlen(text);
    size_t size = is_number ? strtoull(text, NULL, 10) : 0;
    if (!is_number || size < min || size == SIZE_MAX)
        USAGE_ERROR("%s expects a whole number from %zu, found '%s'", option, min, text);
    return size;
}

static void add_size(named_sizes *sizes, const char *option, char *text, size_t min, weir_error *error) {
    char *equals = strrchr(text, '=');
    if (!equals || equals == text) {
        USAGE_ERROR("%s expects NAME=N, found '%s'", option, text);
        return;
    }
    *equals = '\0';
    for (size_t i = 0; i < sizes->count; i++)
        if (strcmp(sizes->items[i].name, text) == 0) USAGE_ERROR("%s names '%s' twice", option, text);
    sizes->items[sizes->count++] = (named_size){text, parse_size(option, equals + 1, min, error)};
}

static weir_type parse_precision(const char *text, weir_error *error) {
    static const weir_type types[] = {WEIR_F32, WEIR_F16, WEIR_BF16};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(text, weir_type_name(types[i])) == 0) return types[i];
    USAGE_ERROR("--precision expects f32, f16 or bf16, found '%s'", text);
    return 0;
}

static void add_file(named_files *files, const char *option, char *text, weir_error *error) {
    char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1]) {
        USAGE_ERROR("%s expects NAME=FILE, found '%s'", option, text);
        return;
    }
    *equals = '\0';
    for (size_t i = 0; i < files->count; i++)
        if (strcmp(files->items[i].name, text) == 0) USAGE_ERROR("%s names '%s' twice", option, text);
    files->items[files->count++] = (named_file){text, equals + 1};
}

static void apply_option(int letter, char *value, arguments *args, weir_error *error) {
    switch (letter) {
    case 'b': args->batch = parse_size("--batch", value, 1, error); break;
    case 's': add_size(&args->sizes, "--size", value, 0, error); break;
    case 'm': add_size(&args->maximums, "--max", value, 1, error); break;
    case 'p': args->precision = parse_precision(value, error); break;
    case 'i': add_file(&args->files[WEIR_INPUT], "--in", value, error); break;
    case 'o': add_file(&args->files[WEIR_OUTPUT], "--out", value, error); break;
    case 't': args->trace = value; break;
    default: args->device = value;
    }
}

static const subcommand *find_subcommand(const char *name, weir_error *error) {
    for (size_t i = 0; name && i < sizeof subcommands / sizeof *subcommands; i++)
        if (strcmp(subcommands[i].name, name) == 0) return &subcommands[i];
    USAGE_ERROR("expected doctor, check, dot, bench or run, found '%s'", name ? name : "");
    return NULL;
}

/* `given` has a bit for each entry of `options` that was seen. */
static const subcommand *read_operands(char **words, int count, unsigned given, arguments *args,
                                       weir_error *error) {
    if (!count) USAGE_ERROR("expected a command: doctor, check, dot, bench or run");
    const subcommand *command = find_subcommand(count ? words[0] : NULL, error);
    if (!command) return NULL;
    for (unsigned i = 0; options[i].name; i++) {
        bool is_given = given & (1U << i);
        bool is_allowed = options[i].val == 'd' || strchr(command->options, options[i].val);
        if (is_given && !is_allowed) USAGE_ERROR("%s has no option --%s", command->name, options[i].name);
    }

    int expected = command->run ? 2 : 1;
    if (count < expected) USAGE_ERROR("%s needs a pipeline file", command->name);
    if (count > expected) USAGE_ERROR("unexpected argument '%s'", words[expected]);
    if (command->run == command_run && !args->files[WEIR_OUTPUT].count)
        USAGE_ERROR("run needs at least one --out NAME=FILE");
    if (count > 1) args->file = words[1];
    return error->status ? NULL : command;
}

const subcommand *arguments_parse(int argc, char **argv, arguments *args, weir_error *error) {
    for (int side = WEIR_INPUT; side <= WEIR_OUTPUT; side++) {
        args->files[side].items = allocate((size_t)argc, sizeof(named_file), error);
        if (!args->files[side].items) return NULL;
    }
    args->sizes.items = allocate((size_t)argc, sizeof(named_size), error);
    args->maximums.items = allocate((size_t)argc, sizeof(named_size), error);
    if (error->status) return NULL;

    unsigned given = 0;
    for (;;) {
        int index = 0;
        int letter = getopt_long(argc, argv, ":h", options, &index);
        if (letter == -1) break;
        if (letter == 'h' || letter == 'v') {
            if (letter == 'h')
                fputs(help, stdout);
            else
                printf("weir %s\n", weir_version());
            *error = (weir_error){0};
            return NULL;
        }
        if (letter == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
            USAGE_ERROR("unknown option '-%c'", optopt);
        else if (letter == '?')
            USAGE_ERROR("unknown option '%s'", argv[optind - 1]);
        else if (letter == ':')
            USAGE_ERROR("%s needs a value", argv[optind - 1]);
        else if (letter == 'j')
            args->json = true;
        else if (!optarg || !*optarg)
            USAGE_ERROR("--%s needs a value", options[index].name);
        else
            apply_option(letter, optarg, args, error);
        given |= 1U << index;
    }
    return read_operands(argv + optind, argc - optind, given, args, error);
}

void arguments_free(arguments *args) {
    free(args->files[WEIR_INPUT].items);
    free(args->files[WEIR_OUTPUT].items);
    free(args->sizes.items);
    free(args->maximums.items);
}
