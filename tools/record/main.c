/* hotlock-record: runs perf with all that this machine, this user and this program allow. */
#include "session.h"

#include <getopt.h>
#include <hotlock.h>
#include <stdio.h>
#include <sys/stat.h>

static const char help[] =
    "Usage: hotlock-record [OPTION...] [--] COMMAND...\n"
    "       hotlock-record [OPTION...] -p PID [-- COMMAND...]\n"
    "\n"
    "Record a command, or a running server and all its descendants: samples with\n"
    "registers and stacks, and every sleep on a lock. With -p it lasts as long as\n"
    "COMMAND, or until Ctrl-C.\n"
    "\n"
    "Options:\n"
    "  -o, --output FILE         Write to FILE (default: perf.data)\n"
    "  -p, --pid PID,...         Record these processes, and not the command\n"
    "  -F, --freq N              Take N samples a second on each CPU (up to 997)\n"
    "      --stack-size BYTES    Copy this much of the stack at each sample\n"
    "      --call-graph MODE     fp or dwarf[,BYTES]; stacks are recorded without it\n"
    "      --perf PROGRAM        Which perf to use\n"
    "  -q, --quiet               Print nothing but errors\n"
    "      --version             Show the version\n";

enum { OPTION_PERF = 256, OPTION_STACK_SIZE, OPTION_CALL_GRAPH, OPTION_VERSION };

#define ALWAYS_DONE "leave it out, as that is recorded wherever it can be"

/* Flags of perf record, and what to do instead. */
static const struct {
    const char *name;
    char letter;
    const char *advice;
} habits[] = {
    {"all-cpus", 'a', "name the processes with -p, or " USE_PERF},
    {"cpu", 'C', "record them all, and choose with hotlock-report --cpu"},
    {"tid", 't', "name the process with -p, and choose with hotlock-report --tid"},
    {"uid", 'u', "name the processes with -p"},
    {"event", 'e', "for an event other than cpu-clock, " USE_PERF},
    {"count", 'c', "set the rate with -F"},
    {"delay", 'D', "record it all, and choose with hotlock-report --time"},
    {"branch-any", 'b', USE_PERF},
    {"branch-filter", 'j', USE_PERF},
    {"mmap-pages", 'm', USE_PERF},
    {"compression-level", 'z', "hotlock-pack makes a recording small"},
    {"data", 'd', ALWAYS_DONE},
    {"timestamp", 'T', ALWAYS_DONE},
    {"off-cpu", 0, ALWAYS_DONE},
    {"sample-cpu", 0, ALWAYS_DONE},
    {"switch-events", 0, ALWAYS_DONE},
    {"user-regs", 0, ALWAYS_DONE},
};

/* `word` is a long flag, or has several letters of which `letter` is the unknown one. */
static bool refuse_flag(const char *word, int letter, GError **error)
{
    bool is_long = word[1] == '-';
    g_autofree char *name = is_long ? g_strndup(word + 2, strcspn(word + 2, "=")) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++)
        if (is_long ? g_str_equal(name, habits[i].name) : letter == habits[i].letter)
            return is_long ? misuse(error, "--%s is perf's; %s", name, habits[i].advice)
                           : misuse(error, "-%c is perf's; %s", letter, habits[i].advice);
    return misuse(error, "Unknown option %s", word);
}

static bool take_option(Request *request, int option, char *value, GError **error)
{
    switch (option) {
    case 'p':
        return request_set(request, "pid", value, error);
    case 'F':
        return request_set(request, "freq", value, error);
    case OPTION_STACK_SIZE:
        return request_set(request, "stack-size", value, error);
    case OPTION_CALL_GRAPH:
        return request_set(request, "call-graph", value, error);
    case OPTION_PERF:
        return request_set(request, "perf", value, error);
    case 'g': /* stacks are always recorded */
        break;
    case 'o':
        request->path = value;
        break;
    default:
        request->is_quiet = true;
    }
    return true;
}

/* `is_done` is set if there was only something to print. */
static bool parse(Request *request, int argc, char **argv, bool *is_done, GError **error)
{
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"pid", required_argument, NULL, 'p'},
        {"freq", required_argument, NULL, 'F'},
        {"stack-size", required_argument, NULL, OPTION_STACK_SIZE},
        {"call-graph", required_argument, NULL, OPTION_CALL_GRAPH},
        {"perf", required_argument, NULL, OPTION_PERF},
        {"quiet", no_argument, NULL, 'q'},
        {"version", no_argument, NULL, OPTION_VERSION},
        {"help", no_argument, NULL, 'h'},
        {NULL},
    };
    for (int option, word = optind;
         (option = getopt_long(argc, argv, "+:o:p:F:gqh", options, NULL)) != -1; word = optind) {
        if ((*is_done = option == 'h' || option == OPTION_VERSION))
            return (option == 'h' ? fputs(help, stdout)
                                  : printf("hotlock-record %s\n", hl_version())) >= 0;
        if (option == '?')
            return refuse_flag(argv[word], optopt, error);
        if (option == ':')
            return misuse(error, "Missing argument for %s", argv[optind - 1]);
        if (!take_option(request, option, optarg, error))
            return false;
    }
    request->command = optind < argc ? argv + optind : NULL;
    if (g_str_equal(request->path, "-"))
        return misuse(error, "the recording cannot go to standard output");
    return request->command || request->pids->len ||
           misuse(error, "name a command, or a process with -p");
}

static void sum_up(const Request *request)
{
    struct stat status;
    if (request->is_quiet || stat(request->path, &status) != 0)
        return;
    bool is_usual = g_str_equal(request->path, "perf.data");
    fprintf(stderr, "hotlock-record: wrote %.2f MB; read it with hotlock-report%s%s\n",
            (double)status.st_size / 1e6, is_usual ? "" : " ", is_usual ? "" : request->path);
}

int main(int argc, char **argv)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    g_autoptr(GError) error = NULL;
    Request request = {"perf.data", "perf", pids};
    bool is_done = false;
    int status = 0;
    if (parse(&request, argc, argv, &is_done, &error) && !is_done &&
        session_record(&request, &status, &error))
        sum_up(&request);
    if (!error)
        return status;
    bool is_misuse = g_error_matches(error, TOOL_ERROR, STATUS_USAGE);
    fprintf(stderr, "hotlock-record: %s%s\n", error->message, is_misuse ? " (see --help)" : "");
    return is_misuse ? STATUS_USAGE : status ?: STATUS_FAILED;
}
