#include "cli.h"
#include "words.h"

static const Flag flags[] = {
    {"input", 'i', "FILE", "Read FILE, not perf.data; - is standard input"},
    {"function", 's', ""},
    {"type", 0, "NAME", "Show a struct's layout, and the time on each member"},
    {"line-size", 0, "N", "Take a cache line to be N bytes (default: 64)"},
    {"full", 0, NULL, "Show cold stretches too"},
    {"percent-limit", 0, "P", "Call an instruction cold below P per cent"},
    {"syntax", 0, "att|intel", "Write x86 instructions this way"},
    {NULL},
};

static const Command command = {
    "hotlock-annotate",
    "[FILE...] [SYMBOL...]",
    "Show the source and instructions of functions, or of the hottest few, with each\n"
    "sample joined to the instruction that it waited for. FILE is perf.data by default.",
    (const FlagGroup[]){
        {"Options", flags},
        {"Filters", filter_flags},
        {"Input", input_flags},
        {"Finding symbols", symbol_flags},
        {"Output", output_flags},
        {"Other", common_flags},
        {NULL},
    },
    .habits = annotate_habits,
};

/* An argument is a function if it can be. Once -i has named the input, all of them are. */
static void take_arguments(Cli *cli)
{
    bool has_input = cli->inputs->len > 0;
    for (guint i = 0; i < cli->arguments->len; i++) {
        const char *word = cli->arguments->pdata[i];
        WordKind kind = has_input ? WORD_FUNCTION : word_kind(word);
        if (kind == WORD_EITHER)
            fprintf(stderr, "%s: taking '%s' for a function; to read the file, use -i %s\n",
                    command.name, word, word);
        cli_set(cli, kind == WORD_FILE ? "input" : "function", word, NULL);
    }
}

int main(int argc, char **argv)
{
    g_auto(Cli) cli;
    cli_init(&cli, &command, argc, argv);
    hl_options_set(cli.options, "view", "annotate", NULL);
    take_arguments(&cli);
    int status = cli_query(&cli);
    if (status == STATUS_FAILED && cli_given(&cli, "function"))
        word_explain_failure(command.name, cli_given(&cli, "function"));
    return status;
}
