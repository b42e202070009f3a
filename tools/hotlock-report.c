#include "call_graph.h"
#include "words.h"

/* Keys wait until the view is known, since a table of functions has no use for them. */
static bool take_keys(Cli *cli, FlagUse use, G_GNUC_UNUSED GError **error)
{
    const char *earlier = cli_given(cli, "keys");
    g_autofree char *keys = g_strconcat(earlier ?: "", earlier ? "," : "", use.argument, NULL);
    cli_remember(cli, "keys", keys);
    return true;
}

/* The word after --callers or --callees is a file if it can be. */
static bool take_tree(Cli *cli, FlagUse use, GError **error)
{
    if (!cli_set(cli, "view", use.flag->value, error))
        return false;
    if (!use.argument)
        return true;
    WordKind kind = use.is_joined ? WORD_FUNCTION : word_kind(use.argument);
    if (kind == WORD_FUNCTION)
        return cli_set(cli, "root", use.argument, error);
    if (kind == WORD_EITHER)
        fprintf(stderr, "%s: reading the file '%s'; for a function of that name, use --%s=%s\n",
                cli->command->name, use.argument, use.flag->name, use.argument);
    g_ptr_array_add(cli->arguments, g_strdup(use.argument));
    return true;
}

static const Flag flags[] = {
    {"input", 'i', "FILE", "Read FILE, as an argument does"},
    {"by", 's', "KEY,...", "Group by these keys", .take = take_keys},
    {"sort", 0, "", .take = take_keys},
    {"interval", 0, "SECONDS", "The length of a slice, for the key time"},
    {"callers", 0, "[FUNCTION]", "Show who calls FUNCTION, or the hot functions", "view", "callers",
     .take = take_tree},
    {"callees", 0, "[FUNCTION]", "Show the call tree from FUNCTION, or from the top", "view",
     "callees", .take = take_tree},
    {"children", 0, NULL, "List functions by their time with callees included",
     .take = call_graph_take_children},
    {"no-children", 0, NULL, "List functions by their own time", .take = call_graph_take_children},
    {"call-graph", 'g', "[MODE]", "Show a tree, as perf report's modes ask",
     .take = call_graph_take_mode},
    {"inverted", 'G', .take = call_graph_take_inverted},
    {"show-nr-samples", 'n', NULL, "Show counts of samples in trees and --children"},
    {"depth", 0, "N", "Show N levels of a tree; 0 is all"},
    {"percent-limit", 0, "P", "Hide the branches of a tree below P per cent"},
    {"inline", 0, NULL, "Show inlined functions as frames"},
    {"raw", 0, NULL, "Count lines where samples fell, not by blame"},
    {"syntax", 0, "att|intel", "Write x86 instructions this way"},
    {"suggest", 0, NULL, "Show how to record on this machine"},
    {NULL},
};

static const Command command = {
    "hotlock-report",
    "[FILE...]",
    "Show the hot functions of a profile, and the loads and locks that they wait on.\n"
    "FILE is perf.data by default, and - is standard input. Several files add up.\n"
    "Keys: comm role pid tid cpu image symbol line caller stack stall field cause level lock "
    "partition "
    "reason holder cacheline time",
    (const FlagGroup[]){
        {"Options", flags},
        {"Filters", filter_flags},
        {"Locks", lock_flags},
        {"Input", input_flags},
        {"Finding symbols", symbol_flags},
        {"Output", output_flags},
        {"Other", common_flags},
        {NULL},
    },
    .habits = report_habits,
};

int main(int argc, char **argv)
{
    g_auto(Cli) cli;
    cli_init(&cli, &command, argc, argv);
    if (cli_given(&cli, "suggest"))
        return cli_show(&cli, hl_suggest(), NULL);
    g_autoptr(GError) error = NULL;
    if (!call_graph_choose_view(&cli, &error))
        return cli_misuse(&cli, error->message);
    for (guint i = 0; i < cli.arguments->len; i++)
        g_ptr_array_add(cli.inputs, g_strdup(cli.arguments->pdata[i]));
    int status = cli_query(&cli);
    if (status == STATUS_FAILED && cli_given(&cli, "root"))
        word_explain_failure(command.name, cli_given(&cli, "root"));
    return status;
}
