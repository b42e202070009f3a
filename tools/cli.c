#include "cli.h"

#include "heap.h"
#include "parser.h"

#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

static void print_help(const Command *command)
{
    printf("Usage: %s [OPTION...] %s\n\n%s\n", command->name, command->arguments, command->summary);
    for (const FlagGroup *group = command->groups; group->title; group++) {
        printf("\n%s:\n", group->title);
        for (const Flag *flag = group->flags; flag->name; flag++) {
            char letter[] = {'-', flag->letter, ',', '\0'};
            g_autofree char *spelling =
                g_strdup_printf("--%s %s", flag->name, flag->argument ?: "");
            if (flag->help)
                printf("  %3s %-22s %s\n", flag->letter ? letter : "", spelling, flag->help);
        }
        if (group->flags == output_flags)
            printf("Formats: text markdown html tsv csv json pprof folded\n");
    }
}

/* Returns an exit status if that is all there is to do, else -1. */
static int parse(Cli *cli, int argc, char **argv)
{
    g_autoptr(GError) failure = NULL;
    if (!parse_command_line(cli, argc, argv, &failure))
        return cli_misuse(cli, failure->message);
    bool wants_help = cli_given(cli, "help");
    if (wants_help)
        print_help(cli->command);
    else if (cli_given(cli, "version"))
        printf("%s %s\n", cli->command->name, hl_version());
    return wants_help || cli_given(cli, "version") ? STATUS_DONE : -1;
}

/* libpfm, which names raw event codes, takes its settings only from the environment. */
static void enable_all_event_tables(void)
{
    static const char *const unwanted[] = {"LIBPFM_FORCE_PMU", "LIBPFM_DISABLED_PMUS",
                                           "LIBPFM_VERBOSE", "LIBPFM_DEBUG"};
    for (size_t i = 0; i < G_N_ELEMENTS(unwanted); i++)
        g_unsetenv(unwanted[i]);
    g_setenv("LIBPFM_ENCODE_INACTIVE", "1", TRUE);
}

/*
 * Large debug information is mapped, and reading past the end of a file that has since been cut
 * short would be fatal. With zeroes in its place, the library goes on and reports the change.
 */
static void fill_with_zeroes(int number, siginfo_t *fault, G_GNUC_UNUSED void *context)
{
    uintptr_t size = (uintptr_t)getpagesize(), page = (uintptr_t)fault->si_addr & -size;
    if (fault->si_code == BUS_ADRERR &&
        mmap((void *)page, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
            MAP_FAILED)
        return;
    signal(number, SIG_DFL);
    raise(number);
}

void cli_init(Cli *cli, const Command *command, int argc, char **argv)
{
    if (!command->is_interactive)
        heap_use_huge_pages();
    setlocale(LC_CTYPE, "");
    enable_all_event_tables();
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error, and is cleaned up after */
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = fill_with_zeroes, .sa_flags = SA_SIGINFO},
              NULL);
    *cli = (Cli){
        .command = command,
        .options = hl_options_new(),
        .settings = g_array_new(FALSE, FALSE, sizeof(Setting)),
        .arguments = g_ptr_array_new_with_free_func(g_free),
        .inputs = g_ptr_array_new_with_free_func(g_free),
        .given = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
    };
    int status = parse(cli, argc, argv);
    if (status >= 0) {
        cli_clear(cli);
        exit(status);
    }
    if (!command->is_interactive)
        progress_bar_attach(&cli->progress, cli->options);
}

void cli_clear(Cli *cli)
{
    for (guint i = 0; i < cli->settings->len; i++)
        g_free(g_array_index(cli->settings, Setting, i).value);
    g_array_unref(cli->settings);
    g_hash_table_unref(cli->given);
    g_ptr_array_unref(cli->inputs);
    g_ptr_array_unref(cli->arguments);
    hl_options_free(cli->options);
}

hl_profile *cli_open(Cli *cli, hl_error **error)
{
    if (cli->inputs->len == 0)
        g_ptr_array_add(cli->inputs, g_strdup("perf.data"));
    return hl_profile_open((const char *const *)cli->inputs->pdata, cli->inputs->len, cli->options,
                           error);
}

int cli_query(Cli *cli)
{
    hl_error *error = NULL;
    hl_profile *profile = cli_open(cli, &error);
    hl_result *result = profile ? hl_query(profile, cli->options, &error) : NULL;
    int status = cli_show(cli, result, error);
    if (IS_SANITIZED) /* they look for leaks; otherwise exiting frees it far more quickly */
        hl_profile_free(profile);
    return status;
}

int cli_misuse(const Cli *cli, const char *message)
{
    fprintf(stderr, "%s: %s (see --help)\n", cli->command->name, message);
    return STATUS_USAGE;
}

int cli_fail(Cli *cli, hl_error *error)
{
    progress_bar_erase(&cli->progress);
    int status = STATUS_FAILED;
    if (hl_error_is_usage(error))
        status = cli_misuse(cli, hl_error_message(error));
    else
        fprintf(stderr, "%s: %s\n", cli->command->name, hl_error_message(error));
    hl_error_free(error);
    return status;
}

static void print_warnings(const Cli *cli, const hl_result *result)
{
    const char *warning;
    for (size_t i = 0; (warning = hl_result_warning(result, i)); i++)
        fprintf(stderr, "%s: %s\n", cli->command->name, warning);
}

static bool write_out(Cli *cli, const hl_result *result, hl_error **error)
{
    const char *path = cli_given(cli, "output");
    bool to_stdout = !path || g_str_equal(path, "-");
    bool is_text = g_str_equal(cli_given(cli, "format") ?: "text", "text");
    terminal_describe(cli->options, to_stdout && is_text);
    FILE *pager = to_stdout && is_text && !cli_given(cli, "no-pager") ? pager_open() : NULL;
    if (pager) {
        hl_result_write(result, cli->options, pager, NULL);
        pclose(pager);
    }
    /* After a pager, which would hide them, but before a pipe, which may close. */
    print_warnings(cli, result);
    if (pager)
        return true;
    return to_stdout ? hl_result_write(result, cli->options, stdout, error)
                     : hl_result_save(result, cli->options, path, error);
}

int cli_show(Cli *cli, hl_result *result, hl_error *error)
{
    progress_bar_erase(&cli->progress);
    int status = !result || !write_out(cli, result, &error) ? cli_fail(cli, error)
                 : hl_result_crossed_threshold(result)      ? STATUS_THRESHOLD
                                                            : STATUS_DONE;
    if (status == STATUS_DONE && hl_result_undecided(result)) {
        fflush(stdout);
        fprintf(stderr, "%s: %s\n", cli->command->name, hl_result_undecided(result));
        status = STATUS_FAILED;
    }
    hl_result_free(result);
    return status;
}
