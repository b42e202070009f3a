#include "cli.h"

static const Flag flags[] = {
    {"input", 'i', "FILE", "Read FILE, as an argument does"},
    {"by", 's', "KEY,...", "Group by these keys"},
    {"sort", 0, "", .option = "by"},
    {"interval", 0, "SECONDS", "The length of a slice, for the key time"},
    {"callers", 0, NULL, "Show who calls the hot functions", "view", "callers"},
    {"callees", 0, NULL, "Show the call tree from the top, or from --symbol", "view", "callees"},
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
};

int main(int argc, char **argv)
{
    g_auto(Cli) cli;
    cli_init(&cli, &command, argc, argv);
    if (cli_given(&cli, "suggest"))
        return cli_show(&cli, hl_suggest(), NULL);
    if (cli_given(&cli, "by") && cli_given(&cli, "view"))
        return cli_misuse(&cli, "--by does not go with --callers or --callees");
    for (guint i = 0; i < cli.arguments->len; i++)
        g_ptr_array_add(cli.inputs, g_strdup(cli.arguments->pdata[i]));
    return cli_query(&cli);
}
