#include "child.h"

#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_SECONDS = 60, MAX_WORDS = 32 };

static char folder[32];

static void enter_folder(void) {
    strcpy(folder, "/tmp/weir-program-XXXXXX");
    ck_assert(mkdtemp(folder) && !chdir(folder));
    if (!on_gpu()) setenv("WEIR_DEVICE", "cpu", 1);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    ck_assert(!chdir("/") && !nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS));
}

TCase *add_program_case(Suite *suite, const char *name) {
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_set_timeout(tests, 2 * MAX_SECONDS);
    suite_add_tcase(suite, tests);
    return tests;
}

static _Noreturn void become(char **argv, child_streams streams) {
    if (streams.terminal) {
        setsid();
        if ((streams.err = open(streams.terminal, O_RDWR | O_CLOEXEC)) < 0) _exit(127);
    }
    dup2(streams.in, STDIN_FILENO);
    dup2(streams.out, STDOUT_FILENO);
    dup2(streams.err, STDERR_FILENO);
    signal(SIGINT, SIG_DFL); /* a shell's background job inherits it ignored */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    alarm(MAX_SECONDS);
    execv(argv[0], argv);
    _exit(127);
}

pid_t start_child(const char *program, const char *words, child_streams streams) {
    char path[64];
    snprintf(path, sizeof path, "../bin/%s", program);
    char *copy = strdup(words), *argv[MAX_WORDS] = {(char *)data_path(path)};
    size_t count = 1;
    for (char *word = strtok(copy, " "); word; word = strtok(NULL, " ")) {
        ck_assert_uint_lt(count, MAX_WORDS - 1);
        for (char *gap; (gap = strchr(word, '~'));) *gap = ' ';
        argv[count++] = word;
    }
    pid_t child = fork();
    if (!child) become(argv, streams);
    free(copy);
    ck_assert_int_gt(child, 0);
    return child;
}

int await_child(pid_t child, long *peak_kib) {
    int status;
    struct rusage usage;
    ck_assert_int_eq(wait4(child, &status, 0, &usage), child);
    if (peak_kib) *peak_kib = usage.ru_maxrss;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* A sanitizer exits with 1, as a program that refuses its input does. */
bool ended_as(int status, const char *errors, int wanted, const char *text) {
    return status == wanted && strstr(errors, text) && !strstr(errors, "Sanitizer");
}

int memory_file(const char *text) {
    int file = memfd_create("stream", MFD_CLOEXEC);
    ck_assert_int_ge(file, 0);
    ck_assert_int_eq(pwrite(file, text, strlen(text), 0), (ssize_t)strlen(text));
    return file;
}

void take_text(int file, char *to, size_t size) {
    ssize_t length = pread(file, to, size - 1, 0);
    ck_assert_int_ge(length, 0);
    to[length] = '\0';
    close(file);
}
