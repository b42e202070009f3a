#include "display.h"
#include "loop.h"
#include "processes.h"

static const Flag flags[] = {
    {"input", 'i', "FILE", "Read FILE, as an argument does"},
    {"limit", 0, "N", "Show N rows of each table; 0 is all"},
    {"interval", 0, "SECONDS", "The length of a slice of time"},
    {"inline", 0, NULL, "Show inlined functions as frames"},
    {"syntax", 0, "att|intel", "Write x86 instructions this way"},
    {"no-source", 0, NULL, "Leave out all source text"},
    {NULL},
};

static const Command command = {
    "hotlock-browse",
    "[FILE...]",
    "Explore a profile in the terminal: from the overview, Enter opens a lock, a\n"
    "holder or a function, and ? lists the keys. FILE is as for hotlock-report.",
    (const FlagGroup[]){
        {"Options", flags},
        {"Filters", filter_flags},
        {"Locks", lock_flags},
        {"Input", input_flags},
        {"Finding symbols", symbol_flags},
        {"Other", common_flags},
        {NULL},
    },
    .is_interactive = true,
};

static bool add_inputs(Source *source, const GPtrArray *paths, GError **error)
{
    for (guint i = 0; i < paths->len; i++)
        if (!source_add(source, paths->pdata[i], error))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    g_auto(Cli) cli;
    cli_init(&cli, &command, argc, argv);
    if (cli.inputs->len + cli.arguments->len == 0)
        g_ptr_array_add(cli.inputs, g_strdup("perf.data"));
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_new();
    if (!display_check(&error) || !add_inputs(source, cli.inputs, &error) ||
        !add_inputs(source, cli.arguments, &error))
        return browse_fail(&cli, error);
    return browse(&cli, source, NULL, process_take_signals());
}
