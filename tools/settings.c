/* What flags do: set the library's options, and leave a note of each for the command. */
#include "cli.h"

const char *cli_given(const Cli *cli, const char *option)
{
    return g_hash_table_lookup(cli->given, option);
}

static bool is_for_the_tool(const char *option)
{
    static const char *const own[] = {"input",   "output", "no-pager", "suggest",
                                      "version", "help",   NULL};
    return g_strv_contains(own, option);
}

void cli_remember(Cli *cli, const char *option, const char *value)
{
    g_hash_table_insert(cli->given, (char *)option, g_strdup(value ?: ""));
}

bool cli_set(Cli *cli, const char *option, const char *value, GError **error)
{
    cli_remember(cli, option, value);
    if (g_str_equal(option, "input"))
        g_ptr_array_add(cli->inputs, g_strdup(value));
    if (is_for_the_tool(option))
        return true;
    hl_error *refusal = NULL;
    g_array_append_vals(cli->settings, &(Setting){option, g_strdup(value)}, 1);
    if (hl_options_set(cli->options, option, value, &refusal))
        return true;
    g_set_error_literal(error, TOOL_ERROR, STATUS_USAGE, hl_error_message(refusal));
    hl_error_free(refusal);
    return false;
}

bool cli_ignore(G_GNUC_UNUSED Cli *cli, G_GNUC_UNUSED FlagUse use, G_GNUC_UNUSED GError **error)
{
    return true;
}
