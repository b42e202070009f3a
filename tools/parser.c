#include "parser.h"

static bool take_flag(Cli *cli, FlagUse use, GError **error)
{
    const Flag *flag = use.flag;
    const char *option = flag->option ?: flag->name, *earlier = cli_given(cli, option);
    if (flag->value && earlier && *earlier && !g_str_equal(earlier, flag->value))
        return cli_refuse(error, "--%s does not go with --%s", flag->name, earlier);
    return flag->take ? flag->take(cli, use, error)
                      : cli_set(cli, option, use.argument ?: flag->value, error);
}

/* What is left of the command line. */
typedef struct {
    Cli *cli;
    char **words;
} Parser;

static const Flag *find_among(const Flag *flags, const char *spelling)
{
    for (const Flag *flag = flags; flag && flag->name; flag++)
        if (spelling[1] == '-' ? g_str_equal(spelling + 2, flag->name)
                               : spelling[1] == flag->letter)
            return flag;
    return NULL;
}

static const Flag *find_flag(const Command *command, const char *spelling, GError **error)
{
    static const Flag help[] = {{"help", 'h'}, {NULL}};
    const Flag *flag = find_among(help, spelling);
    for (const FlagGroup *group = command->groups; !flag && group->title; group++)
        flag = find_among(group->flags, spelling);
    if (!flag && command->habits)
        flag = find_among(command->habits, spelling) ?: find_among(common_habits, spelling);
    if (flag && !flag->advice)
        return flag;
    if (flag)
        cli_refuse(error, "%s is perf's; %s", spelling, flag->advice);
    else
        cli_refuse(error, "Unknown option %s", spelling);
    return NULL;
}

/* `joined` is the argument that was in the same word as the flag, or NULL. */
static bool parse_argument(Parser *parser, const Flag *flag, const char *spelling,
                           const char *joined, GError **error)
{
    FlagUse use = {flag, joined, joined != NULL};
    if (joined && !flag->argument)
        return cli_refuse(error, "%s takes no argument", spelling);
    if (!joined && flag->argument) {
        bool is_optional = *flag->argument == '[';
        const char *next = *parser->words;
        if (next && !(is_optional && *next == '-'))
            use.argument = *parser->words++;
        else if (!is_optional)
            return cli_refuse(error, "Missing argument for %s", spelling);
    }
    return take_flag(parser->cli, use, error);
}

static bool parse_long_flag(Parser *parser, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *spelling = g_strndup(word, strcspn(word, "="));
    const Flag *flag = find_flag(parser->cli->command, spelling, error);
    return flag && parse_argument(parser, flag, spelling, equals ? equals + 1 : NULL, error);
}

/* Letters may share a word. The rest of it is the argument of the first that takes one. */
static bool parse_letters(Parser *parser, const char *word, GError **error)
{
    for (const char *letter = word + 1; *letter; letter++) {
        char spelling[] = {'-', *letter, '\0'};
        if (!g_ascii_isalnum(*letter)) /* it may be part of a character */
            return cli_refuse(error, "Unknown option %s", word);
        const Flag *flag = find_flag(parser->cli->command, spelling, error);
        if (!flag)
            return false;
        if (flag->argument)
            return parse_argument(parser, flag, spelling, letter[1] ? letter + 1 : NULL, error);
        if (!parse_argument(parser, flag, spelling, NULL, error))
            return false;
    }
    return true;
}

bool parse_command_line(Cli *cli, char **words, GError **error)
{
    Parser *parser = &(Parser){cli, words};
    for (bool has_flags = true; *parser->words;) {
        const char *word = *parser->words++;
        if (!has_flags || word[0] != '-' || !word[1])
            g_ptr_array_add(parser->cli->arguments, g_strdup(word));
        else if (g_str_equal(word, "--"))
            has_flags = false;
        else if (!(word[1] == '-' ? parse_long_flag : parse_letters)(parser, word, error))
            return false;
    }
    return true;
}
