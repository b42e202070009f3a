#include "arguments.h"

#include <hotlock.h>

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

const char *const step_names[STEPS] = {"setup", "prepare", "command", "conclude", "cleanup"};

static const char help[] =
    "Usage: hotlock-sweep [OPTION...] COMMAND...\n"
    "Run variants of a benchmark in random order, recording each run.\n"
    "Repeat the same command line to resume; read the result with hotlock-diff DIR.\n"
    "\n"
    "  -o, --output DIR          where the runs go (sweep)\n"
    "  -n, --command-name NAME   name a variant; {variant} stands for it in commands\n"
    "  -L, --parameter-list NAME VALUE,...\n"
    "                            run with each value in place of {NAME}\n"
    "  -r, --runs N              runs of each variant at each value (10)\n"
    "  -w, --warmup N            unrecorded runs before those (0)\n"
    "      --seed N              fix the random order\n"
    "\n"
    "  -s, --setup COMMAND       before the runs, and again whenever its text changes\n"
    "  -p, --prepare COMMAND     before each run\n"
    "  -C, --conclude COMMAND    after each run, whatever happened\n"
    "  -c, --cleanup COMMAND     undo --setup, whatever happened\n"
    "  -S, --shell SHELL         run commands with this (sh); -N or 'none' for no shell\n"
    "  -i, --ignore-failure      keep a run whatever its exit status\n"
    "      --timeout SECONDS     fail a run that takes longer\n"
    "\n"
    "      --perf-options TEXT   run perf record with these, not hotlock-record\n"
    "      --perf PROGRAM        which perf to use\n"
    "      --pid PID             record this server and its children, not the command\n"
    "      --pid-file FILE       the same, reading the pid before each run\n"
    "      --pid-command COMMAND the same, for the pids that a command prints\n"
    "      --no-record           keep only the output\n"
    "      --pack                keep packs in place of recordings\n"
    "\n"
    "  -h, --help                show this\n"
    "  -V, --version             show the version\n"
    "\n"
    "Example:\n"
    "  hotlock-sweep -L clients 1,8 -n old -n new './bench-{variant} -c {clients}'\n";

enum {
    OPERAND = 1,
    OPTION_SEED = 256,
    OPTION_TIMEOUT,
    OPTION_PERF,
    OPTION_PERF_OPTIONS,
    OPTION_PACK,
    OPTION_TARGET, /* plus a Target */
    MOST_RUNS = 100000,
};

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"command-name", required_argument, NULL, 'n'},
    {"parameter-list", required_argument, NULL, 'L'},
    {"runs", required_argument, NULL, 'r'},
    {"warmup", required_argument, NULL, 'w'},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"setup", required_argument, NULL, 's'},
    {"prepare", required_argument, NULL, 'p'},
    {"conclude", required_argument, NULL, 'C'},
    {"cleanup", required_argument, NULL, 'c'},
    {"shell", required_argument, NULL, 'S'},
    {"ignore-failure", no_argument, NULL, 'i'},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"perf-options", required_argument, NULL, OPTION_PERF_OPTIONS},
    {"perf", required_argument, NULL, OPTION_PERF},
    {"pid", required_argument, NULL, OPTION_TARGET + RECORD_PID},
    {"pid-file", required_argument, NULL, OPTION_TARGET + RECORD_PID_FILE},
    {"pid-command", required_argument, NULL, OPTION_TARGET + RECORD_PID_COMMAND},
    {"no-record", no_argument, NULL, OPTION_TARGET + RECORD_NOTHING},
    {"pack", no_argument, NULL, OPTION_PACK},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {0},
};

static bool parse_number(const char *option, unsigned least, unsigned most, unsigned *number,
                         GError **error)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(optarg, 10, least, most, &value, NULL))
        return misuse(error, "%s takes a whole number from %u to %u, not '%s'", option, least, most,
                      optarg);
    *number = value;
    return true;
}

/* Splits at commas. As in hyperfine, a backslash keeps a comma or a backslash. */
static GStrv split_values(const char *list)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    g_autoptr(GString) value = g_string_new(NULL);
    for (; *list; list++) {
        if (*list == ',') {
            g_strv_builder_add(values, value->str);
            g_string_truncate(value, 0);
            continue;
        }
        if (*list == '\\' && (list[1] == ',' || list[1] == '\\'))
            list++;
        g_string_append_c(value, *list);
    }
    g_strv_builder_add(values, value->str);
    return g_strv_builder_end(values);
}

static bool add_parameter(Arguments *arguments, const char *name, const char *list, GError **error)
{
    if (!list)
        return misuse(error, "--parameter-list takes a name and values: -L clients 1,8,32");
    if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.")])
        return misuse(error, "a parameter's name is letters, digits and _-. only, not '%s'", name);
    for (guint i = 0; i < arguments->parameters->len; i++)
        if (g_str_equal(g_array_index(arguments->parameters, Parameter, i).name, name))
            return misuse(error, "the parameter %s is given twice", name);
    if (!g_utf8_validate(list, -1, NULL))
        return misuse(error, "the values of %s are not UTF-8", name);
    Parameter parameter = {name, split_values(list)};
    g_array_append_val(arguments->parameters, parameter);
    return true;
}

static bool set_target(Arguments *arguments, Target target, GError **error)
{
    unsigned pid;
    if (arguments->target != RECORD_COMMAND)
        return misuse(error, "give only one of --pid, --pid-file, --pid-command and --no-record");
    arguments->target = target;
    arguments->server = optarg;
    return target != RECORD_PID || parse_number("--pid", 1, G_MAXINT, &pid, error);
}

/* False if the option is not one of the steps. */
static bool add_step(Arguments *arguments, int option)
{
    static const int letters[STEPS] = {'s', 'p', OPERAND, 'C', 'c'};
    for (Step step = 0; step < STEPS; step++) {
        if (option == letters[step]) {
            g_ptr_array_add(arguments->steps[step], optarg);
            return true;
        }
    }
    return false;
}

static bool apply(Arguments *arguments, int option, char **argv, GError **error)
{
    switch (option) {
    case 'h':
        exit(fputs(help, stdout) < 0 || fflush(stdout) != 0);
    case 'V':
        exit(printf("hotlock-sweep %s\n", hl_version()) < 0 || fflush(stdout) != 0);
    case 'n':
        g_ptr_array_add(arguments->names, optarg);
        return true;
    case 'L':
        return add_parameter(arguments, optarg, argv[optind] ? argv[optind++] : NULL, error);
    case 'r':
        return parse_number("--runs", 1, MOST_RUNS, &arguments->runs, error);
    case 'w':
        return parse_number("--warmup", 0, MOST_RUNS, &arguments->warmups, error);
    case OPTION_TIMEOUT:
        return parse_number("--timeout", 1, G_MAXINT, &arguments->timeout, error);
    case OPTION_SEED:
        arguments->has_seed = true;
        return parse_number("--seed", 0, G_MAXUINT32, &arguments->seed, error);
    case 'o':
        arguments->directory = optarg;
        return *optarg || misuse(error, "--output needs a directory");
    case 'S':
    case 'N':
        arguments->shell = option == 'N' ? "none" : optarg;
        return true;
    case OPTION_PERF:
        arguments->perf = optarg;
        return true;
    case OPTION_PERF_OPTIONS:
        arguments->perf_options = optarg;
        return true;
    case 'i':
        arguments->ignores_failure = true;
        return true;
    case OPTION_PACK:
        arguments->packs = true;
        return true;
    case ':':
        return misuse(error, "%s needs a value", argv[optind - 1]);
    case '?':
        if (g_ascii_isgraph(optopt) && !g_str_has_prefix(argv[optind - 1], "--"))
            return misuse(error, "unknown option -%c; see --help", optopt);
        return misuse(error, "unknown option %s; see --help", argv[optind - 1]);
    default:
        return set_target(arguments, option - OPTION_TARGET, error);
    }
}

static void parameter_clear(void *parameter)
{
    g_strfreev(((Parameter *)parameter)->values);
}

static void set_defaults(Arguments *arguments)
{
    *arguments = (Arguments){
        .names = g_ptr_array_new(),
        .parameters = g_array_new(FALSE, FALSE, sizeof(Parameter)),
        .directory = "sweep",
        .shell = "sh",
        .perf = "perf",
        .runs = 10,
    };
    g_array_set_clear_func(arguments->parameters, parameter_clear);
    for (Step step = 0; step < STEPS; step++)
        arguments->steps[step] = g_ptr_array_new();
}

bool arguments_parse(Arguments *arguments, int argc, char **argv, GError **error)
{
    static const char letters[] = "-:o:n:L:r:w:s:p:C:c:S:NihV";
    set_defaults(arguments);
    for (int option; (option = getopt_long(argc, argv, letters, options, NULL)) != -1;)
        if (!add_step(arguments, option) && !apply(arguments, option, argv, error))
            return false;
    while (optind < argc)
        g_ptr_array_add(arguments->steps[STEP_COMMAND], argv[optind++]);
    if (g_str_equal(arguments->shell, "default"))
        arguments->shell = "sh";
    if (arguments->steps[STEP_COMMAND]->len == 0)
        return misuse(error, "no command to run; see --help");
    if (arguments->packs && arguments->target == RECORD_NOTHING)
        return misuse(error, "--no-record leaves nothing for --pack");
    return true;
}

void arguments_clear(Arguments *arguments)
{
    g_ptr_array_unref(arguments->names);
    g_array_unref(arguments->parameters);
    for (Step step = 0; step < STEPS; step++)
        g_ptr_array_unref(arguments->steps[step]);
}

GStrv arguments_shell_words(const Arguments *arguments, const char *command, GError **error)
{
    bool has_shell = !g_str_equal(arguments->shell, "none");
    const char *line = has_shell ? arguments->shell : command;
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line, NULL, &words, NULL)) {
        (void)misuse(error, "'%s' is empty or has an open quote", line);
        return NULL;
    }
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (char **word = words; *word; word++)
        g_strv_builder_add(all, *word);
    if (has_shell) {
        g_strv_builder_add(all, "-c");
        g_strv_builder_add(all, command);
    }
    return g_strv_builder_end(all);
}
