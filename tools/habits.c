/*
 * Flags that users of perf type, beside those that hotlock shares with it. Each is another name for
 * an option, or asks for what is done anyway, or is refused with advice.
 */
#include "cli.h"

#define BROWSE "hotlock-browse explores a profile in the terminal"
#define ONLY_PERF "hotlock has nothing like it, but perf reads the same recordings"

static bool take_percentage(G_GNUC_UNUSED Cli *cli, FlagUse use, GError **error)
{
    return g_str_equal(use.argument, "absolute") ||
           misuse(error,
                  "--percentage %s is perf's; with --image and --symbol, shares stay those of "
                  "the whole",
                  use.argument);
}

const Flag common_habits[] = {
    {"force", 'f', .take = cli_ignore},
    {"demangle", .take = cli_ignore},
    {"group", .take = cli_ignore},
    {"header", .take = cli_ignore},
    {"source", .take = cli_ignore},
    {"percentage", 0, "", .take = take_percentage},
    {"stdio2", .option = "no-pager"},
    {"disassembler-style", 'M', "", .option = "syntax"},
    {"tui", .advice = BROWSE},
    {"gtk", .advice = "--format html writes a page for a browser"},
    {"quiet", 'q', .advice = "warnings go to standard error, and --format tsv gives bare rows"},
    {"stdio-color", .advice = "colour is used only on a terminal, unless NO_COLOR is set"},
    {"field-separator", 't', .advice = "use --format csv or --format tsv"},
    {"show-total-period", .advice = "--format tsv has the periods"},
    {"prefix", .advice = "use --source-map OLD=NEW"},
    {"prefix-strip", .advice = "use --source-map OLD=NEW"},
    {"objdump", .advice = "leave it out, as hotlock decodes instructions itself"},
    {"modules", 'm', .advice = "leave it out, as the symbols of modules are always looked for"},
    {"no-demangle", .advice = ONLY_PERF},
    {"dump-raw-trace", 'D', .advice = ONLY_PERF},
    {NULL},
};

const Flag report_habits[] = {
    {"no-inline", .option = "inline", .value = "false"},
    {"time-quantum", 0, "", .option = "interval"},
    {"fields", 'F', .advice = "choose the keys with --by; --format tsv has every column"},
    {"column-widths", 'w', .advice = "--width N fits the whole table"},
    {"hierarchy", .advice = "give several keys, as in --by comm,image,symbol"},
    {"threads", 'T', .advice = "use --by tid"},
    {"parent", 'p', .advice = "use --caller FUNCTION"},
    {"symbol-filter", .advice = "use --symbol '*TEXT*'"},
    {"max-stack", .advice = "--depth N shows N levels of a tree"},
    {"mem-mode", .advice = "use --by level or --by cacheline"},
    {"header-only", .advice = "every report starts with what was recorded"},
    {"stats", .advice = "every report starts with what was recorded"},
    {"show-info", 'I', .advice = ONLY_PERF},
    {"hide-unresolved", 'U', .advice = "--symbol '*' keeps only code that has a name"},
    {"branch-stack", 'b', .advice = ONLY_PERF},
    {"branch-history", .advice = ONLY_PERF},
    {NULL},
};

const Flag annotate_habits[] = {
    {"print-line", 'l', .take = cli_ignore},
    {"show-nr-samples", 'n', .advice = "--format tsv has the samples of each instruction"},
    {"percent-type",
     .advice = "shares are of the function; hotlock-report --by stall has those of the whole"},
    {"full-paths", 'P', .advice = ONLY_PERF},
    {"asm-raw", .advice = ONLY_PERF},
    {NULL},
};

const Flag diff_habits[] = {
    {"compute", .advice = "each row has its change in per cent, and --per chooses the unit"},
    {"period", 'p', .advice = "use --per second or --per txn"},
    {"order", .advice = "--baseline NAME chooses what to compare with"},
    {"baseline-only", 'b', .advice = ONLY_PERF},
    {"formula", 'F', .advice = ONLY_PERF},
    {NULL},
};
