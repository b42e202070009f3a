#include "runs/directory.h"

#include "base/error.h"
#include "read/read.h"
#include "runs/beside.h"
#include "runs/pasted.h"

#include <string.h>
#include <sys/stat.h>

/* A larger text is a profile, and is not searched for a benchmark's results. */
enum { LARGEST_LONE_OUTPUT = 4 << 20 };

static bool is_small_text(const char *path)
{
    struct stat status;
    return !g_str_equal(path, "-") && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size <= LARGEST_LONE_OUTPUT && !read_is_binary_profile(path);
}

static bool add_file(Experiment *experiment, Variant *variant, const char *path, ProfileNeed need,
                     GError **error)
{
    g_autofree char *beside = run_output_path(path);
    const char *text = beside ? beside : is_small_text(path) ? path : NULL;
    g_autoptr(Output) output = text ? output_read(text, beside ? error : NULL) : NULL;
    if (beside && !output)
        return false;
    if (output)
        file_set_add_path(experiment->inputs, text);
    g_auto(RunFigures) figures =
        output ? figures_of_output(output, experiment->patterns) : NO_FIGURES;
    if (!beside && figures.results > 1)
        return pasted_read_variant(experiment, variant, output, path, error);
    Run *run = experiment_add_run(experiment, variant, NULL, path);
    run->profile = run->name;
    run->need = !beside && figures_have_result(&figures) ? PROFILE_POSSIBLE : need;
    if (beside || figures_have_result(&figures) || figures.score.is_aborted)
        figures_move(&run->figures, &figures);
    return true;
}

/* The paths in a directory that are only there because of some run. */
static GHashTable *find_companions(const char *directory, const GPtrArray *names)
{
    GHashTable *companions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) best = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < names->len; i++) {
        char *name = names->pdata[i], *stem = run_stem(name);
        char *other = g_hash_table_lookup(best, stem);
        g_hash_table_insert(best, stem,
                            other && extension_rank(other) >= extension_rank(name) ? other : name);
    }
    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        g_autofree char *stem = run_stem(name);
        g_autofree char *path = g_build_filename(directory, name, NULL);
        char *output = run_output_path(path);
        if (output)
            g_hash_table_add(companions, output);
        const char *chosen = g_hash_table_lookup(best, stem);
        /* perf record keeps what it overwrites as NAME.old. */
        if ((extension_rank(chosen) && name != chosen) || g_str_has_suffix(name, ".old") ||
            g_str_has_suffix(name, "~"))
            g_hash_table_add(companions, g_steal_pointer(&path));
    }
    return companions;
}

static bool is_plain_directory(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) && !read_is_binary_profile(path);
}

static bool add_entry(Experiment *experiment, Variant *variant, const char *path, GError **error)
{
    g_autofree char *inner = g_build_filename(path, "perf.data", NULL);
    if (read_is_binary_profile(path) || g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return add_file(experiment, variant, path, PROFILE_EXPECTED, error);
    if (read_is_binary_profile(inner))
        return add_file(experiment, variant, inner, PROFILE_EXPECTED, error);
    experiment_omit(experiment, OMISSION_HARMLESS, "%s: not a run", path);
    return true;
}

static bool add_directory(Experiment *experiment, Variant *variant, const char *directory,
                          GError **error)
{
    g_autoptr(GPtrArray) names = directory_names(directory, error);
    if (!names)
        return false;
    g_autoptr(GHashTable) companions = find_companions(directory, names);
    for (size_t i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
        if (!g_hash_table_contains(companions, path) &&
            !add_entry(experiment, variant, path, error))
            return false;
    }
    return true;
}

static bool add_variant(Experiment *experiment, Variant *variant, const char *path, GError **error)
{
    if (g_str_equal(path, "-") || !is_plain_directory(path))
        return add_file(experiment, variant, path, PROFILE_REQUIRED, error);
    if (is_sweep(path))
        return misuse(error, "%s is a whole sweep: give it alone, or name directories in it", path);
    size_t before = experiment->runs_added;
    g_autofree char *parent = g_build_filename(path, "..", NULL);
    if (is_sweep(parent) ? !sweep_read_variant(experiment, parent, path, variant, error)
                         : !add_directory(experiment, variant, path, error))
        return false;
    return experiment->runs_added > before || failure(error, "%s: the directory has no runs", path);
}

/* The FROM,UNTIL of FILE@FROM,UNTIL; or NULL. A file may itself have such a name. */
static const char *window_in(const char *path)
{
    const char *at = strrchr(path, '@');
    return at && at > path && g_regex_match_simple("^[0-9.,%s-]+$", at + 1, 0, 0) &&
                   !g_file_test(path, G_FILE_TEST_EXISTS)
               ? at + 1
               : NULL;
}

static bool add_window(Experiment *experiment, Variant *variant, const char *path, GError **error)
{
    const char *window = window_in(path);
    guint first = experiment->runs->len;
    g_autofree char *whole = window ? g_strndup(path, (size_t)(window - 1 - path)) : g_strdup(path);
    if ((window && !time_range_parse(window, &(TimeRange){0}, error)) ||
        !add_variant(experiment, variant, whole, error))
        return false;
    for (guint i = first; window && i < experiment->runs->len; i++) {
        Run *run = run_at(experiment->runs, i);
        run->window = string_pool_keep(experiment->strings, window);
        run->name = string_pool_printf(experiment->strings, "%s@%s", run->name, window);
        /* The benchmark's output is of the whole run. */
        figures_move(&run->figures, &NO_FIGURES);
    }
    return true;
}

/* The path in an argument. A file may itself have '=' in its name. */
static const char *argument_path(const char *argument)
{
    const char *equals = strchr(argument, '=');
    bool is_named = equals && equals > argument && !g_file_test(argument, G_FILE_TEST_EXISTS);
    return is_named && (!memchr(argument, '/', equals - argument) ||
                        g_file_test(equals + 1, G_FILE_TEST_EXISTS) || window_in(equals + 1))
               ? equals + 1
               : argument;
}

/* Whether a name is that of the file, alone or with a further ending. */
static bool is_named_after(const char *name, const char *path)
{
    g_autofree char *file = g_path_get_basename(path);
    return extension_rank(file) && g_str_has_prefix(name, file) && strchr(".", name[strlen(file)]);
}

static char *short_name(const char *argument)
{
    const char *path = argument_path(argument);
    if (path != argument)
        return g_strndup(argument, path - 1 - argument);
    if (window_in(path))
        return g_strdup(window_in(path));
    char *name = g_path_get_basename(path), *dot = strrchr(name, '.');
    if (is_plain_directory(path) || !dot || dot == name || !g_ascii_isalpha(dot[1]))
        return name;
    /* In perf.data.old the ending is what tells the file from perf.data. */
    bool is_plain_ending = extension_rank(name) || g_str_equal(dot, ".txt");
    *dot = '\0';
    if (extension_rank(name) && !is_plain_ending)
        *dot = '.';
    return name;
}

/* The short name, unless that could be taken for another variant's file. */
static char *distinct_name(const Experiment *experiment, const GPtrArray *short_names,
                           const char *argument, size_t index)
{
    const char *name = short_names->pdata[index];
    for (size_t i = 0; i < short_names->len && argument_path(argument) == argument; i++) {
        const char *own = short_names->pdata[index], *other = short_names->pdata[i];
        if (i != index && (g_str_equal(own, other) || is_named_after(other, argument)))
            name = argument;
    }
    if (g_hash_table_contains(experiment->variants_by_name, name) &&
        argument_path(argument) == argument)
        return g_strdup_printf("%s#%zu", name, index + 1);
    return g_strdup(name);
}

bool experiment_add_variants(Experiment *experiment, const char *const *arguments, size_t count,
                             GError **error)
{
    g_autoptr(GPtrArray) short_names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(short_names, short_name(arguments[i]));
    for (size_t i = 0; i < count; i++) {
        /* A NAME that is given again gets more runs. */
        g_autofree char *name = distinct_name(experiment, short_names, arguments[i], i);
        const char *path = argument_path(arguments[i]);
        if (!*path)
            return misuse(error, "'%s' names no file or directory", arguments[i]);
        if (!add_window(experiment, experiment_variant(experiment, name), path, error))
            return false;
    }
    for (size_t i = 0; i < experiment->runs->len; i++) {
        const Run *run = run_at(experiment->runs, i);
        if (g_strv_length(run->point->values) != experiment->parameters->len)
            return failure(error, "%s has no parameters, so it cannot be set beside a sweep",
                           run->name);
    }
    return true;
}
