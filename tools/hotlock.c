/* hotlock: lists the commands, and runs one. */
#include "failure.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    const char *name;
    const char *text;
} Entry;

static const Entry commands[] = {
    {"record", "Record a command or a running server"},
    {"report", "Show the locks and their holders, the hot functions and the stalls"},
    {"browse", "Explore a profile in the terminal"},
    {"top", "Watch a running server, on the same screens"},
    {"annotate", "Show a function's source and instructions"},
    {"diff", "Tell whether a variant of a build is better"},
    {"sweep", "Run and record a benchmark for each variant"},
    {"pack", "Keep a profile for use without its binaries"},
    {NULL},
};

/* perf's other commands. Those without advice have nothing like them here. */
static const Entry perf_commands[] = {
    {"script", "use perf script, or for whole stacks hotlock report --format folded"},
    {"stat", "use perf stat; hotlock diff compares the figures that it prints"},
    {"lock", "for a program's own locks, use hotlock report --by lock"},
    {"c2c", "for false sharing, use hotlock report --by cacheline"},
    {"mem", "after perf mem record, use hotlock report --by level"},
    {"sched", "for time off the CPU, use hotlock report --event wait --by reason"},
    {"timechart", "use hotlock report --by time"},
    {"archive", "hotlock pack keeps a profile for use on another machine"},
    {"list", "hotlock report --suggest shows what this machine can record"},
    {"evlist", "hotlock report starts with the events of a recording"},
    {"buildid-list", "hotlock report --verbose says which binaries were found"},
    {"bench"},
    {"buildid-cache"},
    {"config"},
    {"daemon"},
    {"data"},
    {"ftrace"},
    {"inject"},
    {"iostat"},
    {"kallsyms"},
    {"kmem"},
    {"kvm"},
    {"kwork"},
    {"probe"},
    {"test"},
    {"trace"},
    {NULL},
};

static const Entry *find(const Entry *entries, const char *name)
{
    for (const Entry *entry = entries; entry->name; entry++)
        if (g_str_equal(entry->name, name))
            return entry;
    return NULL;
}

static bool print_help(void)
{
    printf("Usage: hotlock COMMAND [ARGUMENT...]\n\n"
           "Find the loads and locks that a server waits on, and compare builds.\n\n"
           "Commands:\n");
    for (const Entry *command = commands; command->name; command++)
        printf("  %-9s %s\n", command->name, command->text);
    printf("\nStart with: hotlock record -- ./server; hotlock report\n"
           "hotlock help COMMAND lists its options, and hotlock --version the version.\n");
    return true;
}

/* Whether at most `edits` letters were added, dropped, changed or swapped. */
static bool is_within(const char *a, const char *b, int edits)
{
    while (*a && g_ascii_tolower(*a) == *b)
        a++, b++;
    if (!*a && !*b)
        return true;
    if (edits-- == 0)
        return false;
    return (*a && is_within(a + 1, b, edits)) || (*b && is_within(a, b + 1, edits)) ||
           (*a && *b && is_within(a + 1, b + 1, edits)) ||
           (*a && *b && a[0] == b[1] && a[1] == b[0] && is_within(a + 2, b + 2, edits));
}

/* The commands that `word` starts or is nearest to, joined by "or". To be freed. */
static char *near_commands(const char *word)
{
    GString *near = g_string_new(NULL);
    int most_edits = strlen(word) > 4 ? 2 : 1;
    for (int edits = 0; *word && near->len == 0 && edits <= most_edits; edits++)
        for (const Entry *command = commands; command->name; command++)
            if (g_str_has_prefix(command->name, word) || is_within(word, command->name, edits))
                g_string_append_printf(near, "%s%s", near->len ? " or " : "", command->name);
    return g_string_free(near, FALSE);
}

static bool refuse(const char *word, GError **error)
{
    const Entry *perfs = find(perf_commands, word);
    if (perfs && perfs->text)
        return misuse(error, "%s is perf's command; %s", word, perfs->text);
    if (perfs)
        return misuse(error, "%s is perf's command; use perf %s", word, word);
    g_autofree char *near = near_commands(word);
    if (*near)
        return misuse(error, "there is no command '%s'; did you mean %s?", word, near);
    if (g_file_test(word, G_FILE_TEST_IS_REGULAR))
        return misuse(error, "'%s' is a file; put a command such as report or record before it",
                      word);
    return misuse(error, "there is no command '%s'; hotlock alone lists them", word);
}

/*
 * `words` are a command's name and its arguments. It is looked for beside this program and not in
 * PATH, so that a build never runs the commands of an installed version. Returns only on failure.
 */
static bool run(char **words, GError **error)
{
    if (!find(commands, words[0]))
        return refuse(words[0], error);
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return false;
    g_autofree char *directory = g_path_get_dirname(self);
    g_autofree char *path = g_strdup_printf("%s/hotlock-%s", directory, words[0]);
    words[0] = path;
    execv(path, words);
    return failure(error, "cannot run %s: %s", path, g_strerror(errno));
}

static bool asks_for_help(const char *word)
{
    return !word || g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, word);
}

static bool dispatch(char **words, GError **error)
{
    if (!words[0] || (asks_for_help(words[0]) && asks_for_help(words[1])))
        return print_help();
    if (asks_for_help(words[0]))
        return run((char *[]){words[1], "--help", NULL}, error);
    if (g_strv_contains((const char *[]){"version", "--version", "-v", NULL}, words[0]))
        return printf("hotlock %s\n", HOTLOCK_VERSION) >= 0;
    return run(words, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (dispatch(argv + (argc > 0), &error) || !error)
        return 0;
    fprintf(stderr, "hotlock: %s\n", error->message);
    return g_error_matches(error, TOOL_ERROR, STATUS_USAGE) ? STATUS_USAGE : STATUS_FAILED;
}
