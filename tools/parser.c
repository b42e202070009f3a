#include "parser.h"

#include <getopt.h>

static bool take_flag(Cli *cli, FlagUse use, GError **error)
{
    const Flag *flag = use.flag;
    const char *option = flag->option ?: flag->name, *earlier = cli_given(cli, option);
    if (flag->value && earlier && *earlier && !g_str_equal(earlier, flag->value))
        return misuse(error, "--%s does not go with --%s", flag->name, earlier);
    return flag->take ? flag->take(cli, use, error)
                      : cli_set(cli, option, use.argument ?: flag->value, error);
}

/* getopt_long() gives a long flag as this plus its index. */
enum { ARGUMENT = 1, FIRST_FLAG = 256 };

/* A command's flags, as getopt_long() wants them. Of two with one spelling, the first counts. */
typedef struct {
    GPtrArray *flags;
    GArray *options;
    GString *letters;
} Spellings;

static bool may_lack_argument(const Flag *flag)
{
    return flag->advice || (flag->argument && *flag->argument == '[');
}

static void add_flags(Spellings *spellings, const Flag *flags)
{
    for (const Flag *flag = flags; flag && flag->name; flag++) {
        int colons = may_lack_argument(flag) ? optional_argument : flag->argument != NULL;
        struct option option = {flag->name, colons, .val = FIRST_FLAG + (int)spellings->flags->len};
        g_array_append_val(spellings->options, option);
        g_ptr_array_add(spellings->flags, (void *)flag);
        if (flag->letter)
            g_string_append_printf(spellings->letters, "%c%.*s", flag->letter, colons, "::");
    }
}

static Spellings spellings_of(const Command *command)
{
    static const Flag help[] = {{"help", 'h'}, {NULL}};
    Spellings spellings = {g_ptr_array_new(), g_array_new(TRUE, TRUE, sizeof(struct option)),
                           g_string_new(command->runs_command ? "+:" : "-:")};
    add_flags(&spellings, help);
    for (const FlagGroup *group = command->groups; group->title; group++)
        add_flags(&spellings, group->flags);
    add_flags(&spellings, command->habits);
    add_flags(&spellings, command->habits ? common_habits : NULL);
    return spellings;
}

static void spellings_clear(Spellings *spellings)
{
    g_string_free(spellings->letters, TRUE);
    g_array_unref(spellings->options);
    g_ptr_array_unref(spellings->flags);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spellings, spellings_clear)

static const Flag *flag_of(const Spellings *spellings, int code)
{
    const Flag **flags = (const Flag **)spellings->flags->pdata;
    if (code >= FIRST_FLAG)
        return flags[code - FIRST_FLAG];
    while ((*flags)->letter != code)
        flags++;
    return *flags;
}

static bool take_code(Cli *cli, const Flag *flag, int code, char **argv, GError **error)
{
    if (flag->advice)
        return code >= FIRST_FLAG ? misuse(error, "--%s is perf's; %s", flag->name, flag->advice)
                                  : misuse(error, "-%c is perf's; %s", code, flag->advice);
    FlagUse use = {flag, optarg, optarg && optarg != argv[optind - 1]};
    /* getopt_long() itself takes an optional argument only from the flag's own word. */
    if (!optarg && may_lack_argument(flag) && argv[optind] && *argv[optind] != '-')
        use.argument = argv[optind++];
    return take_flag(cli, use, error);
}

bool parse_command_line(Cli *cli, int argc, char **argv, GError **error)
{
    g_auto(Spellings) spellings = spellings_of(cli->command);
    const struct option *options = (const struct option *)(void *)spellings.options->data;
    for (int code, word = optind;
         (code = getopt_long(argc, argv, spellings.letters->str, options, NULL)) != -1;
         word = optind) {
        if (code == ':')
            return misuse(error, "Missing argument for %s", argv[word]);
        if (code == '?' && optopt >= FIRST_FLAG)
            return misuse(error, "--%s takes no argument", flag_of(&spellings, optopt)->name);
        if (code == '?')
            return misuse(error, "Unknown option %s", argv[word]);
        if (code == ARGUMENT)
            g_ptr_array_add(cli->arguments, g_strdup(optarg));
        else if (!take_code(cli, flag_of(&spellings, code), code, argv, error))
            return false;
    }
    for (int word = optind; word < argc; word++)
        g_ptr_array_add(cli->arguments, g_strdup(argv[word]));
    return true;
}
