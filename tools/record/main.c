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
    "      --perf PROGRAM        Which perf to use\n"
    "  -q, --quiet               Print nothing but errors\n"
    "      --version             Show the version\n";

enum { OPTION_PERF = 256, OPTION_STACK_SIZE, OPTION_VERSION };
enum { HIGHEST_FREQUENCY = 100000, LARGEST_STACK = 65528 };

static bool parse_number(const char *text, unsigned most, const char *what, unsigned *number,
                         GError **error)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, 10, 1, most, &value, NULL))
        return misuse(error, "'%s' is not %s", text, what);
    *number = (unsigned)value;
    return true;
}

static bool parse_pids(const char *text, GArray *pids, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    guint known = pids->len;
    for (char **word = words; *word; word++) {
        unsigned pid = 0;
        if (**word && !parse_number(*word, G_MAXINT, "a pid", &pid, error))
            return false;
        if (**word)
            g_array_append_vals(pids, &(pid_t){(pid_t)pid}, 1);
    }
    return pids->len > known || misuse(error, "-p names no process");
}

static bool take_option(Request *request, int option, char *value, GError **error)
{
    switch (option) {
    case 'p':
        return parse_pids(value, request->pids, error);
    case 'F':
        return parse_number(value, HIGHEST_FREQUENCY, "a frequency up to 100,000",
                            &request->frequency, error);
    case OPTION_STACK_SIZE:
        return parse_number(value, LARGEST_STACK, "a size up to 65,528", &request->stack_size,
                            error);
    case 'o':
        request->path = value;
        break;
    case OPTION_PERF:
        request->perf = value;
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
        {"perf", required_argument, NULL, OPTION_PERF},
        {"quiet", no_argument, NULL, 'q'},
        {"version", no_argument, NULL, OPTION_VERSION},
        {"help", no_argument, NULL, 'h'},
        {NULL},
    };
    for (int option; (option = getopt_long(argc, argv, "+:o:p:F:qh", options, NULL)) != -1;) {
        if ((*is_done = option == 'h' || option == OPTION_VERSION))
            return (option == 'h' ? fputs(help, stdout)
                                  : printf("hotlock-record %s\n", hl_version())) >= 0;
        if (option == '?' || option == ':')
            return misuse(error, option == '?' ? "Unknown option %s" : "Missing argument for %s",
                          argv[optind - 1]);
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
    fprintf(stderr, "hotlock-record: wrote %.1f MB; read it with hotlock-report%s%s\n",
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
