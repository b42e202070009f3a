#include "cli.h"

static const Flag flags[] = {
    {"by", 's', "KEY,...", "Compare by these keys, as in hotlock-report"},
    {"sort", 0, "", .option = "by"},
    {"interval", 0, "SECONDS", "The length of a slice, for the key time"},
    {"inline", 0, NULL, "Show inlined functions as frames"},
    {"raw", 0, NULL, "Count lines where samples fell, not by blame"},
    {"per", 0, "share|txn|second", "The unit (default: txn if every run has a count)"},
    {"baseline", 0, "NAME", "Compare with this variant, not the first"},
    {"at", 0, "PARAMETER=VALUE", "Compare a sweep's profiles only at this point"},
    {"alias", 0, "OLD=NEW", "Count the name OLD as NEW"},
    {"group", 0, "NAME=PATTERN", "Add up the rows that match as one"},
    {"fail-if", 0, "PERCENT", "Exit with 3 on a larger confirmed regression"},
    {"count-pattern", 0, "REGEX", "Find the transaction count in a run's output"},
    {"tps-pattern", 0, "REGEX", "Find the throughput in a run's output"},
    {NULL},
};

static const Flag annotate_flags[] = {
    {"annotate", 0, "SYMBOL", "Align a function's instructions and compare their costs"},
    {"full", 0, NULL, "Do not fold cold instructions"},
    {"syntax", 0, "att|intel", "The assembly syntax on x86"},
    {NULL},
};

static const Command command = {
    "hotlock-diff",
    "[VARIANT...]",
    "Compare variants of a build with the first. A VARIANT is a file, a directory of\n"
    "repeated runs, or NAME=either; FILE@3s,5s is a window of its time. A sole\n"
    "argument is the directory of hotlock-sweep, or a pasted table of throughput.\n"
    "With none, perf.data is compared with perf.data.old.",
    (const FlagGroup[]){
        {"Options", flags},
        {"Instructions", annotate_flags},
        {"Filters", filter_flags},
        {"Locks", lock_flags},
        {"Input", input_flags},
        {"Finding symbols", symbol_flags},
        {"Output", output_flags},
        {"Other", common_flags},
        {NULL},
    },
    .habits = diff_habits,
};

/* Recording moves the last perf.data aside, so these are the two latest runs. */
static bool take_last_two(Cli *cli, GError **error)
{
    static const char *const paths[] = {"perf.data.old", "perf.data"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (!g_file_test(paths[i], G_FILE_TEST_EXISTS))
            return misuse(error,
                          "name the variants to compare, or record twice: there is no %s here",
                          paths[i]);
        g_ptr_array_add(cli->arguments, g_strdup(paths[i]));
    }
    return true;
}

int main(int argc, char **argv)
{
    g_auto(Cli) cli;
    cli_init(&cli, &command, argc, argv);
    g_autoptr(GError) misuse = NULL;
    if (cli.arguments->len == 0 && !take_last_two(&cli, &misuse))
        return cli_misuse(&cli, misuse->message);
    hl_error *error = NULL;
    hl_result *result =
        hl_diff((const char *const *)cli.arguments->pdata, cli.arguments->len, cli.options, &error);
    return cli_show(&cli, result, error);
}
