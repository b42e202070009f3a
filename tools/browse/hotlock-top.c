#include "display.h"
#include "loop.h"
#include "processes.h"

enum { USUAL_SECONDS = 3, MOST_SECONDS = 60 };

/* The flags about recording fill this, and not the library's options. */
typedef struct {
    Cli cli;
    Request request;
    double seconds;
} Top;

static bool take_for_request(Cli *cli, FlagUse use, GError **error)
{
    return request_set(&((Top *)cli)->request, use.flag->name, use.argument, error);
}

static bool take_delay(Cli *cli, FlagUse use, GError **error)
{
    char *rest;
    double seconds = ((Top *)cli)->seconds = g_ascii_strtod(use.argument, &rest);
    return ((!*rest || g_str_equal(rest, "s")) && seconds >= 0.2 && seconds <= MOST_SECONDS) ||
           misuse(error, "'%s' is not a number of seconds from 0.2 to %d", use.argument,
                  MOST_SECONDS);
}

static const Flag flags[] = {
    {"pid", 'p', "PID,...", "Watch these processes, and not the command", .take = take_for_request},
    {"delay", 'd', "SECONDS", "Show so long a time at once (default: 3)", .take = take_delay},
    {"freq", 'F', "N", "Take N samples a second on each CPU", .take = take_for_request},
    {"stack-size", 0, "BYTES", "Copy this much of the stack at each sample",
     .take = take_for_request},
    {"call-graph", 0, "", .take = take_for_request},
    {"g", 'g', .take = cli_ignore},
    {"perf", 0, "PROGRAM", "Which perf to use", .take = take_for_request},
    {"limit", 0, "N", "Show N rows of each table; 0 is all"},
    {"inline", 0, NULL, "Show inlined functions as frames"},
    {"syntax", 0, "att|intel", "Write x86 instructions this way"},
    {NULL},
};

static const Command command = {
    "hotlock-top",
    "[-p PID] [[--] COMMAND...]",
    "Watch a running server and all its descendants, or a command, on the screens of\n"
    "hotlock-browse. They show the last few seconds; f freezes them, and ? lists the keys.",
    (const FlagGroup[]){
        {"Options", flags},
        {"Locks", lock_flags},
        {"Finding symbols", symbol_flags},
        {"Other", common_flags},
        {NULL},
    },
    .is_interactive = true,
    .runs_command = true,
};

static int watch(Top *top)
{
    GPtrArray *words = top->cli.arguments;
    if (words->len == 0 && top->request.pids->len == 0)
        return cli_misuse(&top->cli, "name a command, or a process with -p");
    g_ptr_array_add(words, NULL);
    top->request.command = words->pdata[0] ? (char **)words->pdata : NULL;
    g_autoptr(GError) error = NULL;
    int signals = process_take_signals();
    Live *live = display_check(&error) ? live_new(&top->request, top->seconds, &error) : NULL;
    return live ? browse(&top->cli, NULL, live, signals) : browse_fail(&top->cli, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(pid_t));
    Top top = {.request = {.perf = "perf", pids}, USUAL_SECONDS};
    cli_init(&top.cli, &command, argc, argv);
    int status = watch(&top);
    cli_clear(&top.cli);
    return status;
}
