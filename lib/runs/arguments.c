#include "runs/arguments.h"

#include "base/error.h"
#include "base/file.h"
#include "read/read.h"
#include "read/text/tables.h"
#include "runs/directory.h"
#include "runs/pasted.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

static bool needs_another(const char *path, GError **error)
{
    return misuse(error,
                  "%s is one variant; give another to compare it with, or a sweep's "
                  "directory, or a table of throughput",
                  path);
}

/* A file or a pipe, or for "-" standard input. What cannot be read twice is kept in `copy`. */
static Output *read_pasted(const char *path, const char *name, FileSet *inputs, int *copy,
                           GError **error)
{
    bool is_stdin = g_str_equal(path, "-");
    auto_fd int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    g_autofree char *text = fd < 0 ? NULL : file_read_rest(fd, LARGEST_RUN_OUTPUT, &size);
    if (!size) {
        error_set(error, ERROR_FAILED, "%s: %s", name,
                  text             ? "the file is empty"
                  : errno == EFBIG ? "too large for a table of throughput"
                                   : g_strerror(errno));
        return NULL;
    }
    file_set_add(inputs, fd);
    if (is_stdin || !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        *copy = memfd_create("pasted", MFD_CLOEXEC);
        if (write(*copy, text, size) != (ssize_t)size)
            file_close(copy);
    }
    return output_new(text, size);
}

/* Each table is a variant. Two with one title are not taken for repeats. */
static void add_tables(Experiment *experiment, const char *path, const char *name, char **titles)
{
    for (unsigned number = 1; titles[number - 1]; number++) {
        const char *title = titles[number - 1];
        if (!*title || g_hash_table_contains(experiment->variants_by_name, title))
            title = string_pool_printf(experiment->strings, "%s%stable %u", title,
                                       *title ? ", " : "", number);
        Run *run = experiment_add_run(
            experiment, experiment_variant(experiment, title), NULL,
            string_pool_printf(experiment->strings, "table %u of %s", number, name));
        run->profile = string_pool_keep(experiment->strings, path);
        run->table = number;
    }
}

static void start_again(Experiment *experiment)
{
    g_autoptr(Experiment) other =
        experiment_new(experiment->patterns, experiment->inputs, experiment->diagnostics);
    Experiment empty = *other;
    *other = *experiment;
    *experiment = empty;
}

static bool read_mail(Experiment *experiment, const char *path, bool prefers_profiles,
                      GError **error)
{
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    auto_fd int copy = -1;
    g_autoptr(Output) output = read_pasted(path, name, experiment->inputs, &copy, error);
    if (!output)
        return false;
    g_autoptr(GError) refusal = NULL;
    bool has_runs = pasted_read(experiment, output, name, &refusal) && experiment->runs_added > 1;
    g_autofree char *file = copy < 0 ? g_strdup(path) : g_strdup_printf("/proc/self/fd/%d", copy);
    g_auto(GStrv) titles = text_table_titles(file);
    size_t tables = titles ? g_strv_length(titles) : 0;
    if (tables > 1 && (prefers_profiles || !has_runs)) {
        start_again(experiment);
        add_tables(experiment, file, name, titles);
        experiment->pasted_fd = g_steal_fd(&copy);
        return true;
    }
    if (tables > 1)
        diagnose(experiment->diagnostics, SEVERITY_WARNING,
                 "%s also has %zu profiles; --by symbol compares those", name, tables);
    if (!refusal || (tables && !experiment->runs_added))
        return has_runs || needs_another(name, error);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

bool experiment_read(Experiment *experiment, const char *const *arguments, size_t count,
                     bool prefers_profiles, GError **error)
{
    if (count == 0)
        return misuse(error, "name the variants to compare");
    if (count > 1)
        return experiment_add_variants(experiment, arguments, count, error);
    if (is_sweep(*arguments))
        return sweep_read(experiment, *arguments, error);
    if (g_file_test(*arguments, G_FILE_TEST_IS_DIR) || read_is_binary_profile(*arguments))
        return needs_another(*arguments, error);
    return read_mail(experiment, *arguments, prefers_profiles, error);
}
