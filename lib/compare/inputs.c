/* From the arguments of hotlock-diff to an experiment whose runs have all been read. */
#include "compare/comparison.h"

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "read/text/tables.h"
#include "runs/directory.h"
#include "runs/pasted.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

enum { MOST_OMISSIONS_LISTED = 10 };

static bool needs_another(const char *path, GError **error)
{
    return misuse(error,
                  "%s is one variant; give another to compare it with, or a sweep's "
                  "directory, or a table of throughput",
                  path);
}

/* The text of a file or a pipe, or for "-" of standard input. */
static GString *read_pasted(const char *path, const char *name, FileSet *inputs, GError **error)
{
    auto_fd int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GString) text = g_string_new(NULL);
    char buffer[1 << 14];
    ssize_t size = -1;
    while (fd >= 0 && text->len <= LARGEST_RUN_OUTPUT &&
           (size = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof buffer))) > 0)
        g_string_append_len(text, buffer, size);
    if (size == 0 && text->len) {
        file_set_add(inputs, fd);
        return g_steal_pointer(&text);
    }
    error_set(error, ERROR_FAILED, "%s: %s", name,
              size < 0 ? g_strerror(errno)
              : size   ? "too large for a table of throughput"
                       : "the file is empty");
    return NULL;
}

/* A path at which the text can be read again. */
static const char *lasting_path(Comparison *comparison, const char *path, const GString *text)
{
    if (!g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return path;
    comparison->pasted_fd = memfd_create("pasted", MFD_CLOEXEC);
    if (write(comparison->pasted_fd, text->str, text->len) != (ssize_t)text->len)
        return "";
    return string_pool_printf(comparison->strings, "/proc/self/fd/%d", comparison->pasted_fd);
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
        run->profile = path;
        run->table = number;
    }
}

static void start_again(Comparison *comparison)
{
    experiment_free(comparison->experiment);
    comparison->experiment =
        experiment_new(&comparison->options->patterns, comparison->result->diagnostics);
}

/* A mail may have both throughput and profiles. Those are compared if the user asks about rows. */
static bool read_mail(Comparison *comparison, const char *path, GError **error)
{
    const char *name = g_str_equal(path, "-") ? "standard input" : path;
    g_autoptr(GString) text = read_pasted(path, name, comparison->reading->inputs, error);
    if (!text)
        return false;
    g_autoptr(Output) output = output_new(text->str, text->len);
    g_autoptr(GError) refusal = NULL;
    bool has_runs = pasted_read(comparison->experiment, output, name, &refusal) &&
                    comparison->experiment->runs_added > 1;
    path = lasting_path(comparison, path, text);
    g_auto(GStrv) titles = text_table_titles(path);
    size_t tables = titles ? g_strv_length(titles) : 0;
    if (tables > 1 && (comparison->has_keys || comparison->options->annotate || !has_runs)) {
        start_again(comparison);
        add_tables(comparison->experiment, path, name, titles);
        return true;
    }
    if (tables > 1)
        warn(comparison, "%s also has %zu profiles; --by symbol compares those", name, tables);
    if (!refusal || (tables && !comparison->experiment->runs_added))
        return has_runs || needs_another(name, error);
    g_propagate_error(error, g_steal_pointer(&refusal));
    return false;
}

/* One argument is a whole experiment: a sweep, or a mail. */
static bool read_alone(Comparison *comparison, const char *path, GError **error)
{
    if (is_sweep(path))
        return sweep_read(comparison->experiment, path, error);
    if (g_file_test(path, G_FILE_TEST_IS_DIR) || read_is_binary_profile(path))
        return needs_another(path, error);
    return read_mail(comparison, path, error);
}

static void report_omissions(const Comparison *comparison)
{
    const GArray *omissions = comparison->experiment->omissions;
    bool is_loss = false;
    for (size_t i = 0; i < omissions->len; i++) {
        const Omission *omission = &g_array_index(omissions, Omission, i);
        if (i < MOST_OMISSIONS_LISTED)
            diagnose(comparison->result->diagnostics,
                     omission->kind & OMISSION_UNREAD ? SEVERITY_LOSS : SEVERITY_WARNING,
                     "%s; left out", omission->text);
        else
            is_loss |= (omission->kind & OMISSION_UNREAD) != 0;
        if (omission->kind & OMISSION_FAILURE && !(omission->point && omission->point->is_left_out))
            add_doubt(comparison, omission->text);
    }
    if (omissions->len > MOST_OMISSIONS_LISTED)
        diagnose(comparison->result->diagnostics, is_loss ? SEVERITY_LOSS : SEVERITY_WARNING,
                 "%u more runs or files are left out", omissions->len - MOST_OMISSIONS_LISTED);
}

/* Warnings are lost with a failure, so it tells the first cause itself. */
static bool check_something_is_left(const Experiment *experiment, GError **error)
{
    size_t failures = experiment_failures(experiment);
    const Variant *variant = experiment->runs->len ? run_at(experiment->runs, 0)->variant : NULL;
    bool has_two = false;
    for (size_t i = 0; i < experiment->runs->len; i++)
        has_two |= run_at(experiment->runs, i)->variant != variant;
    if (!failures || has_two ||
        (variant && (experiment->is_sweep || experiment->variants->len == 1)))
        return true;
    const Omission *first = &g_array_index(experiment->omissions, Omission, 0);
    while (!(first->kind & OMISSION_FAILURE))
        first++;
    return failure(error, "nothing to compare, since %zu run%s did not finish; %s", failures,
                   text_plural(failures), first->text);
}

static bool pick_points(const Comparison *comparison, GError **error)
{
    char *const *settings = comparison->options->at;
    return !settings || experiment_pick_points(comparison->experiment, settings, error);
}

bool read_runs(Comparison *comparison, const char *const *variants, size_t count, GError **error)
{
    if (count == 0)
        return misuse(error, "name the variants to compare");
    if (count == 1 ? !read_alone(comparison, variants[0], error)
                   : !experiment_add_variants(comparison->experiment, variants, count, error))
        return false;
    Experiment *experiment = comparison->experiment;
    const char *baseline = comparison->options->baseline;
    for (size_t i = 0; i < experiment->files->len; i++)
        file_set_add_path(comparison->reading->inputs, experiment->files->pdata[i]);
    experiment_require_results(experiment);
    experiment_prune(experiment);
    /* Points that are known by now save reading the others. Packs tell theirs only when read. */
    bool has_points = experiment->parameters->len;
    if (!check_something_is_left(experiment, error) ||
        (baseline && !experiment_set_baseline(experiment, baseline, error)) ||
        (has_points && !pick_points(comparison, error)))
        return false;
    comparison->digests = g_new0(Digest, experiment->runs_added);
    comparison->builds = g_new0(Build, variant_count(comparison));
    if (!digest_runs(comparison, error))
        return false;
    leave_out_copies(comparison);
    experiment_prune(experiment);
    if (!has_points && experiment_varies_clients(experiment))
        experiment_split_by_clients(experiment);
    if (!has_points)
        experiment_split_by_case(experiment);
    if (!check_something_is_left(experiment, error) || !pick_points(comparison, error))
        return false;
    experiment_arrange(experiment);
    report_omissions(comparison);
    return true;
}
