#include "cli.h"
#include "heap.h"

static const Flag flags[] = {
    {"output", 'o', "FILE", "Write the pack to FILE"},
    {"input", 'i', "FILE", "Read FILE, as an argument does"},
    {"no-source", 0, NULL, "Leave out all source text"},
    {"time", 0, "FROM,UNTIL", "Only these times: 3s,5s from the start, or 10%,90%"},
    {"interval", 0, "SECONDS", "Keep time in slices of this length"},
    {"lock-catalogue", 0, "FILE", "Keep the addresses of the locks that FILE lists too"},
    {"count-pattern", 0, "REGEX", "Find the transaction count in the run's output"},
    {"tps-pattern", 0, "REGEX", "Find the throughput in the run's output"},
    {NULL},
};

static const Command command = {
    "hotlock-pack",
    "[FILE...] -o OUT.hotlock",
    "Keep a profile in one small file, with the symbols, code, lines and fields that\n"
    "it touches, so that every command works on it without the binaries.",
    (const FlagGroup[]){
        {"Options", flags},
        {"Input", input_flags},
        {"Finding symbols", symbol_flags},
        {"Other", common_flags},
        {NULL},
    },
};

int main(int argc, char **argv)
{
    g_auto(Cli) cli;
    cli_init(&cli, &command, argc, argv);
    for (guint i = 0; i < cli.arguments->len; i++)
        g_ptr_array_add(cli.inputs, g_strdup(cli.arguments->pdata[i]));
    const char *path = cli_given(&cli, "output");
    if (!path || g_str_equal(path, "-"))
        return cli_misuse(&cli, "name the pack's file with -o");
    hl_options_set(cli.options, "for-pack", NULL, NULL);

    hl_error *error = NULL;
    hl_profile *profile = cli_open(&cli, &error);
    heap_release();
    hl_result *result = profile ? hl_pack(profile, cli.options, path, &error) : NULL;
    hl_profile_free(profile);
    /* What is left to show is the summary, on standard output. */
    g_hash_table_remove(cli.given, "output");
    return cli_show(&cli, result, error);
}
