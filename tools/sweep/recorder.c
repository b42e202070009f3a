#include "recorder.h"

#include "hotlock.h"
#include "processes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* perf gives up if one of a server's children exits just as it attaches. */
enum { ATTACH_ATTEMPTS = 3 };

/* Keeps the command's output and exit status apart from perf's own. */
static const char wrapper[] =
    "out=$1 status=$2; shift 2; (exec \"$@\") >>\"$out\" 2>&1; echo $? >\"$status\"";

static void add_words(GStrvBuilder *builder, const char *const *words)
{
    while (words && *words)
        g_strv_builder_add(builder, *words++);
}

#define ADD_WORDS(builder, ...) add_words(builder, (const char *[]){__VA_ARGS__, NULL})

static int run_aside(const Recorder *recorder, char **words, unsigned timeout)
{
    Job job = {words, recorder->store->scratch[SCRATCH_CHATTER], timeout};
    return job_run(recorder->supervisor, &job);
}

/* NULL if hotlock-record is to choose them. To be freed. */
static char *perf_options(const Recorder *recorder)
{
    return g_key_file_get_string(recorder->store->description, "recording", "perf-options", NULL);
}

static char *sibling_tool(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = self ? g_path_get_dirname(self) : g_strdup("");
    return g_build_filename(folder, name, NULL);
}

/* It ends as its command does, and leaves a file only if it could record. */
static bool run_record(const Recorder *recorder, const char *pids, char **command,
                       const char *output, int *ending, GError **error)
{
    const char *recording = recorder->store->scratch[SCRATCH_RECORDING];
    g_autofree char *tool = sibling_tool("hotlock-record");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    ADD_WORDS(builder, tool, "--quiet", "--perf", recorder->arguments->perf, "-o", recording);
    if (pids)
        ADD_WORDS(builder, "-p", pids);
    ADD_WORDS(builder, "--");
    add_words(builder, (const char *const *)command);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    store_clear_scratch(recorder->store);
    *ending = job_run(recorder->supervisor, &(Job){words, output, recorder->arguments->timeout});
    return *ending < 0 || g_file_test(recording, G_FILE_TEST_EXISTS) ||
           failure(error, "hotlock-record wrote no recording");
}

/* With -p, perf records those processes for as long as the command runs, and not the command. */
static bool run_perf(const Recorder *recorder, const char *pids, char **command, GError **error)
{
    const Arguments *arguments = recorder->arguments;
    char *const *scratch = recorder->store->scratch;
    g_autofree char *given = perf_options(recorder), *line = g_strconcat("record ", given, NULL);
    g_auto(GStrv) options = NULL;
    if (!g_shell_parse_argv(line, NULL, &options, NULL))
        return misuse(error, "--perf-options has an open quote");

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    ADD_WORDS(builder, arguments->perf);
    add_words(builder, (const char *const *)options);
    if (recorder->user_stacks_only)
        ADD_WORDS(builder, "--user-callchains");
    if (pids)
        ADD_WORDS(builder, "-p", pids);
    ADD_WORDS(builder, "-o", scratch[SCRATCH_RECORDING], "--", "/bin/sh", "-c", wrapper, "sh",
              scratch[SCRATCH_OUTPUT], scratch[SCRATCH_STATUS]);
    add_words(builder, (const char *const *)command);
    g_auto(GStrv) words = g_strv_builder_end(builder);

    store_clear_scratch(recorder->store);
    int ending = run_aside(recorder, words, arguments->timeout);
    if (pids && ending >= 0 && g_file_test(scratch[SCRATCH_OUTPUT], G_FILE_TEST_EXISTS) &&
        !g_file_test(scratch[SCRATCH_STATUS], G_FILE_TEST_EXISTS))
        return failure(error, "the recording ended before the command; did the server exit?");
    if (!job_succeeded(ending, ending < 0 ? "the command" : "perf record", error))
        return false;
    return g_file_test(scratch[SCRATCH_RECORDING], G_FILE_TEST_EXISTS) ||
           failure(error, "perf record wrote no recording");
}

static bool try_record(const Recorder *recorder, char **command, GError **error)
{
    int ending;
    if (run_record(recorder, NULL, command, recorder->store->scratch[SCRATCH_CHATTER], &ending,
                   NULL))
        return job_succeeded(ending, "hotlock-record", error);
    g_autofree char *chatter = store_chatter(recorder->store);
    return failure(error, "perf cannot record (%s); or use --no-record", chatter);
}

bool recorder_try(Recorder *recorder, GError **error)
{
    char *nothing[] = {"true", NULL};
    g_autoptr(GError) cause = NULL;
    g_autofree char *options = perf_options(recorder);
    if (recorder->arguments->target == RECORD_NOTHING)
        return true;
    if (!options)
        return try_record(recorder, nothing, error);
    if (run_perf(recorder, NULL, nothing, &cause))
        return true;
    if (cause->code == STATUS_USAGE || supervisor_is_interrupted(recorder->supervisor)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    g_autofree char *chatter = store_chatter(recorder->store);
    /* Some kernels refuse an ordinary user's -g outright, rather than leave their frames out. */
    recorder->user_stacks_only = true;
    return run_perf(recorder, NULL, nothing, NULL) ||
           failure(error,
                   "perf cannot record (%s); see hotlock-report --suggest, or use --no-record",
                   *chatter ? chatter : cause->message);
}

/* The text that names the server: a pid file's first line, or all that a command prints. */
static bool read_server(const Recorder *recorder, const char *server, char **text, GError **error)
{
    const Arguments *arguments = recorder->arguments;
    const char *path = server;
    if (arguments->target == RECORD_PID) {
        *text = g_strdup(server);
        return true;
    }
    if (arguments->target == RECORD_PID_COMMAND) {
        g_auto(GStrv) words = arguments_shell_words(arguments, server, error);
        if (!words ||
            !job_succeeded(run_aside(recorder, words, arguments->timeout), "--pid-command", error))
            return false;
        path = recorder->store->scratch[SCRATCH_CHATTER];
    }
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, text, NULL, &cause))
        return failure(error, "%s", cause->message);
    if (arguments->target == RECORD_PID_FILE)
        (*text)[strcspn(*text, "\n")] = '\0';
    return true;
}

static bool is_among(const GArray *pids, pid_t pid)
{
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    return false;
}

/* perf has to be told of the children that exist. hotlock-record finds them itself. */
static bool list_server(const Recorder *recorder, const char *server, bool with_children,
                        GString *list, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_server(recorder, server, &text, error))
        return false;
    g_auto(GStrv) words = g_strsplit_set(g_strstrip(text), ", \t\r\n", -1);
    g_autoptr(GArray) roots = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (char **word = words; *word; word++) {
        guint64 number;
        if (!**word)
            continue;
        if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT, &number, NULL))
            return failure(error, "'%.40s', from %s, is not a pid", *word, server);
        g_array_append_vals(roots, &(pid_t){(pid_t)number}, 1);
    }
    g_autoptr(GArray) family = processes_under((pid_t *)roots->data, roots->len);
    for (guint i = 0; i < family->len; i++)
        if (with_children || is_among(roots, g_array_index(family, pid_t, i)))
            g_string_append_printf(list, "%s%d", list->len ? "," : "",
                                   g_array_index(family, pid_t, i));
    return list->len || failure(error, "the server (pid '%.40s') is not running", text);
}

static bool record_server(const Recorder *recorder, const char *server, char **words,
                          GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GString) pids = g_string_new(NULL);
        if (!list_server(recorder, server, true, pids, error))
            return false;
        if (run_perf(recorder, pids->str, words, error))
            return true;
        bool has_run = g_file_test(recorder->store->scratch[SCRATCH_OUTPUT], G_FILE_TEST_EXISTS);
        if (has_run || attempt == ATTACH_ATTEMPTS)
            return false;
        g_clear_error(error);
    }
}

bool recorder_record(const Recorder *recorder, const Benchmark *benchmark, char **words,
                     int *ending, GError **error)
{
    g_autofree char *options = perf_options(recorder);
    g_autoptr(GString) pids = g_string_new(NULL);
    if (!options)
        return (!benchmark->server ||
                list_server(recorder, benchmark->server, false, pids, error)) &&
               run_record(recorder, pids->len ? pids->str : NULL, words,
                          recorder->store->scratch[SCRATCH_OUTPUT], ending, error);
    if (benchmark->server ? !record_server(recorder, benchmark->server, words, error)
                          : !run_perf(recorder, NULL, words, error))
        return false;
    g_autofree char *status = NULL;
    if (!g_file_get_contents(recorder->store->scratch[SCRATCH_STATUS], &status, NULL, NULL) ||
        !g_ascii_isdigit(*status))
        return failure(error, "the recording ended before the command");
    *ending = (int)strtol(status, NULL, 10);
    return true;
}

/* The recording is about to be deleted, so its pack is read from the disk first. */
static bool check_pack(const char *path, GError **error)
{
    hl_options *options = hl_options_new();
    hl_error *cause = NULL;
    hl_options_set(options, "by", "image", NULL);
    hl_profile *profile = hl_profile_open(&path, 1, options, &cause);
    bool is_whole =
        profile || failure(error, "the pack cannot be read back (%s)", hl_error_message(cause));
    hl_profile_free(profile);
    hl_error_free(cause);
    hl_options_free(options);
    return is_whole;
}

bool recorder_pack(const Recorder *recorder, GError **error)
{
    char *const *scratch = recorder->store->scratch;
    g_autofree char *packer = sibling_tool("hotlock-pack");
    char *words[] = {packer, scratch[SCRATCH_RECORDING], "-o", scratch[SCRATCH_PACK], NULL};
    if (job_succeeded(run_aside(recorder, words, 0), "hotlock-pack", error) &&
        check_pack(scratch[SCRATCH_PACK], error))
        return true;
    unlink(scratch[SCRATCH_PACK]);
    return false;
}
