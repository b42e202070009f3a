/* The directory that hotlock-sweep writes: sweep.ini and VARIANT/POINT/run-NN.txt. */
#include "runs/directory.h"

#include "base/error.h"
#include "base/file.h"
#include "runs/beside.h"

#include <string.h>

enum { SWEEP_VERSION = 1, LARGEST_PLAN = 1 << 20 };

typedef struct {
    Experiment *experiment;
    char **variants;
    char **parameters;
    GPtrArray *values; /* for each parameter, its list */
    double planned;    /* runs of each variant */
} Sweep;

static void sweep_clear(Sweep *sweep)
{
    g_clear_pointer(&sweep->values, g_ptr_array_unref);
    g_strfreev(sweep->variants);
    g_strfreev(sweep->parameters);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sweep, sweep_clear)

bool is_sweep(const char *path)
{
    g_autofree char *plan = g_build_filename(path, "sweep.ini", NULL);
    return g_file_test(plan, G_FILE_TEST_EXISTS);
}

static bool read_parameters(Sweep *sweep, GKeyFile *file, GError **error)
{
    sweep->parameters = g_key_file_get_string_list(file, "sweep", "parameters", NULL, NULL);
    if (!sweep->parameters)
        sweep->parameters = g_new0(char *, 1);
    sweep->values = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    sweep->planned = g_key_file_get_integer(file, "sweep", "runs", NULL);
    for (char **name = sweep->parameters; *name; name++) {
        char **values = g_key_file_get_string_list(file, "parameters", *name, NULL, NULL);
        if (!values)
            return failure(error, "it lists no values of the parameter '%s'", *name);
        g_ptr_array_add(sweep->values, values);
        sweep->planned *= g_strv_length(values);
    }
    return true;
}

static bool adopt_parameters(const Sweep *sweep, GError **error)
{
    GPtrArray *known = sweep->experiment->parameters;
    for (size_t i = 0; !sweep->experiment->runs->len && i < sweep->values->len; i++)
        g_ptr_array_add(known, g_strdup(sweep->parameters[i]));
    bool are_equal = known->len == sweep->values->len;
    for (size_t i = 0; are_equal && i < known->len; i++)
        are_equal = g_str_equal(known->pdata[i], sweep->parameters[i]);
    return are_equal || failure(error, "its parameters are not those of the variants before");
}

static bool parse_plan(Sweep *sweep, const char *text, size_t size, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text, size, G_KEY_FILE_NONE, &cause))
        return failure(error, "%s", cause->message);
    int version = g_key_file_get_integer(file, "sweep", "version", NULL);
    if (version > SWEEP_VERSION)
        return failure(error,
                       "the sweep is of version %d, and this hotlock reads version %d; "
                       "use a newer hotlock",
                       version, SWEEP_VERSION);
    sweep->variants = g_key_file_get_string_list(file, "sweep", "variants", NULL, NULL);
    if (version < 1 || !sweep->variants || !*sweep->variants)
        return failure(error, "it needs a [sweep] section with a version and variants");
    return read_parameters(sweep, file, error) && adopt_parameters(sweep, error);
}

static bool read_plan(Sweep *sweep, const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "sweep.ini", NULL);
    size_t size;
    g_autofree char *text = file_read_regular(path, LARGEST_PLAN, &size, error);
    if (!text)
        return false;
    file_set_add_path(sweep->experiment->inputs, path);
    if (parse_plan(sweep, text, size, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

static int index_of(char *const *list, const char *text)
{
    for (int i = 0; text && list[i]; i++)
        if (g_str_equal(list[i], text))
            return i;
    return -1;
}

/* The point that a directory is named for, or NULL if the plan has none such. */
static Point *parse_point(const Sweep *sweep, const char *name)
{
    g_auto(GStrv) settings = g_strsplit(name, ",", -1);
    if (g_strv_length(settings) != sweep->values->len)
        return NULL;
    g_autofree const char **values = g_new0(const char *, sweep->values->len + 1);
    double order = 0;
    for (size_t i = 0; settings[i]; i++) {
        const char *equals = strchr(settings[i], '=');
        if (!equals)
            return NULL;
        g_autofree char *parameter = g_uri_unescape_segment(settings[i], equals, NULL);
        g_autofree char *value = g_uri_unescape_string(equals + 1, NULL);
        char **choices = sweep->values->pdata[i];
        int choice = index_of(choices, value);
        if (choice < 0 || g_strcmp0(parameter, sweep->parameters[i]) != 0)
            return NULL;
        values[i] = choices[choice];
        order = order * g_strv_length(choices) + choice;
    }
    return experiment_point(sweep->experiment, values, order);
}

/* The path of a run's file with that extension, or NULL if there is none. */
static const char *run_file(Experiment *experiment, const char *stem, const char *extension)
{
    const char *path = string_pool_printf(experiment->strings, "%s%s", stem, extension);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? path : NULL;
}

static bool read_run(Experiment *experiment, Variant *variant, Point *point, const char *stem,
                     GError **error)
{
    const char *output = string_pool_printf(experiment->strings, "%s.txt", stem);
    g_autoptr(Output) text = output_read(output, error);
    if (!text)
        return false;
    file_set_add_path(experiment->inputs, output);
    const char *pack = run_file(experiment, stem, ".hotlock");
    const char *profile = pack ? pack : run_file(experiment, stem, ".data");
    Run *run = experiment_add_run(experiment, variant, point, profile ? profile : output);
    run->profile = profile;
    run->need = PROFILE_EXPECTED;
    run->figures = figures_of_output(text, experiment->patterns);
    return true;
}

static void note_failure(Experiment *experiment, Variant *variant, Point *point, const char *stem)
{
    const char *path = string_pool_printf(experiment->strings, "%s.failed", stem);
    file_set_add_path(experiment->inputs, path);
    experiment_leave_out(experiment, experiment_add_run(experiment, variant, point, path),
                         OMISSION_FAILURE, "this run of the sweep failed");
}

static bool read_point(Experiment *experiment, Variant *variant, Point *point,
                       const char *directory, GError **error)
{
    g_autoptr(GPtrArray) names = directory_names(directory, error);
    for (size_t i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_has_prefix(name, "run-") || !g_ascii_isdigit(name[4]))
            continue;
        const char *extension = name + 4 + strspn(name + 4, "0123456789");
        g_autofree char *stem =
            g_strdup_printf("%s/%.*s", directory, (int)(extension - name), name);
        if (g_str_equal(extension, ".failed") && !run_file(experiment, stem, ".txt"))
            note_failure(experiment, variant, point, stem);
        if (g_str_equal(extension, ".txt") && !read_run(experiment, variant, point, stem, error))
            return false;
    }
    return names;
}

static bool read_points(const Sweep *sweep, Variant *variant, const char *directory, GError **error)
{
    if (!g_file_test(directory, G_FILE_TEST_EXISTS))
        return true;
    if (!sweep->values->len)
        return read_point(sweep->experiment, variant, NULL, directory, error);
    g_autoptr(GPtrArray) names = directory_names(directory, error);
    for (size_t i = 0; names && i < names->len; i++) {
        g_autofree char *path = g_build_filename(directory, names->pdata[i], NULL);
        Point *point = parse_point(sweep, names->pdata[i]);
        if (!point)
            diagnose(sweep->experiment->diagnostics, SEVERITY_WARNING,
                     "%s: not a point of this sweep; left out", path);
        else if (!read_point(sweep->experiment, variant, point, path, error))
            return false;
    }
    return names;
}

static bool read_variant(const Sweep *sweep, Variant *variant, const char *directory,
                         GError **error)
{
    Experiment *experiment = sweep->experiment;
    size_t before = experiment->runs->len;
    experiment->is_sweep = true;
    if (!read_points(sweep, variant, directory, error))
        return false;
    double tried = experiment->runs->len - before;
    experiment->missing_runs += CLAMP(sweep->planned - tried, 0, G_MAXINT);
    return true;
}

static char *escaped(const char *name)
{
    GString *text = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (g_ascii_isalnum(*at) || strchr("._+-", *at))
            g_string_append_c(text, *at);
        else
            g_string_append_printf(text, "%%%02X", (guchar)*at);
    }
    return g_string_free(text, FALSE);
}

bool sweep_read(Experiment *experiment, const char *path, GError **error)
{
    g_auto(Sweep) sweep = {experiment};
    if (!read_plan(&sweep, path, error))
        return false;
    for (char **name = sweep.variants; *name; name++) {
        if (index_of(sweep.variants, *name) < name - sweep.variants)
            return failure(error, "%s: sweep.ini lists the variant '%s' twice", path, *name);
        g_autofree char *leaf = escaped(*name);
        g_autofree char *directory = g_build_filename(path, leaf, NULL);
        if (!read_variant(&sweep, experiment_variant(experiment, *name), directory, error))
            return false;
    }
    return experiment->runs->len || failure(error, "%s: no run of the sweep has finished", path);
}

bool sweep_read_variant(Experiment *experiment, const char *sweep_path, const char *directory,
                        Variant *variant, GError **error)
{
    g_auto(Sweep) sweep = {experiment};
    return read_plan(&sweep, sweep_path, error) && read_variant(&sweep, variant, directory, error);
}
