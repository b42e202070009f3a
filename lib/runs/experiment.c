#include "runs/experiment.h"

#include "base/error.h"
#include "base/file.h"
#include "base/option.h"
#include "base/text.h"

#include <string.h>

static void point_free(void *point)
{
    g_strfreev(((Point *)point)->values);
    g_free(point);
}

static void run_free(void *data)
{
    Run *run = data;
    figures_clear(&run->figures);
    g_free(run);
}

Experiment *experiment_new(const ScorePatterns *patterns, FileSet *inputs, Diagnostics *diagnostics)
{
    Experiment *experiment = g_new(Experiment, 1);
    *experiment = (Experiment){
        .patterns = patterns,
        .inputs = inputs,
        .diagnostics = diagnostics,
        .strings = string_pool_new(),
        .parameters = g_ptr_array_new_with_free_func(g_free),
        .variants = g_ptr_array_new_with_free_func(g_free),
        .points = g_ptr_array_new_with_free_func(point_free),
        .runs = g_ptr_array_new_with_free_func(run_free),
        .variants_by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .points_by_values = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .omissions = g_array_new(FALSE, FALSE, sizeof(Omission)),
        .cells = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .pasted_fd = -1,
    };
    return experiment;
}

void experiment_free(Experiment *experiment)
{
    if (!experiment)
        return;
    g_array_unref(experiment->omissions);
    g_ptr_array_unref(experiment->cells);
    file_close(&experiment->pasted_fd);
    g_hash_table_unref(experiment->points_by_values);
    g_hash_table_unref(experiment->variants_by_name);
    g_ptr_array_unref(experiment->runs);
    g_ptr_array_unref(experiment->points);
    g_ptr_array_unref(experiment->variants);
    g_ptr_array_unref(experiment->parameters);
    string_pool_free(experiment->strings);
    g_free(experiment);
}

Variant *experiment_variant(Experiment *experiment, const char *name)
{
    Variant *variant = g_hash_table_lookup(experiment->variants_by_name, name);
    if (variant)
        return variant;
    variant = g_new(Variant, 1);
    *variant = (Variant){string_pool_keep(experiment->strings, name), experiment->variants->len};
    g_ptr_array_add(experiment->variants, variant);
    g_hash_table_insert(experiment->variants_by_name, (char *)variant->name, variant);
    return variant;
}

Point *experiment_point(Experiment *experiment, const char *const *values, double order)
{
    g_autofree char *key = g_strjoinv("\n", (char **)values);
    Point *point = g_hash_table_lookup(experiment->points_by_values, key);
    if (point)
        return point;
    point = g_new(Point, 1);
    *point = (Point){g_strdupv((char **)values), order, experiment->points->len};
    g_ptr_array_add(experiment->points, point);
    g_hash_table_insert(experiment->points_by_values, g_steal_pointer(&key), point);
    return point;
}

Run *experiment_add_run(Experiment *experiment, Variant *variant, Point *point, const char *name)
{
    Run *run = g_new(Run, 1);
    *run = (Run){
        .variant = variant,
        .point = point ? point : experiment_point(experiment, (const char *[]){NULL}, 0),
        .name = string_pool_keep(experiment->strings, name),
        .figures = NO_FIGURES,
        .setting = "",
        .index = experiment->runs_added++,
    };
    g_ptr_array_add(experiment->runs, run);
    return run;
}

void experiment_omit(Experiment *experiment, OmissionKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_array_append_vals(experiment->omissions,
                        &(Omission){kind, string_pool_keep(experiment->strings, text)}, 1);
}

void experiment_leave_out(Experiment *experiment, Run *run, OmissionKind kind, const char *cause)
{
    Omission omission = {kind, string_pool_printf(experiment->strings, "%s: %s", run->name, cause),
                         experiment->is_sweep ? run->point : NULL};
    g_array_append_val(experiment->omissions, omission);
    run->is_left_out = true;
}

void experiment_require_results(Experiment *experiment)
{
    const GPtrArray *runs = experiment->runs;
    g_autofree bool *has_results = g_new0(bool, experiment->variants->len);
    for (size_t i = 0; i < runs->len; i++)
        has_results[run_at(runs, i)->variant->index] |=
            score_has_result(&run_at(runs, i)->figures.score);
    for (size_t i = 0; i < runs->len; i++) {
        Run *run = run_at(runs, i);
        const RunFigures *figures = &run->figures;
        if (!figures->has_output || score_has_result(&figures->score) || figures->score.is_aborted)
            continue;
        /* Some benchmarks never print one, and then a profile or counters are all there is. */
        if (has_results[run->variant->index] || (!run->profile && !figures_have_result(figures)))
            experiment_leave_out(experiment, run, OMISSION_FAILURE, "its output has no result");
    }
}

void experiment_prune(Experiment *experiment)
{
    gsize count;
    g_autofree Run **runs = (Run **)g_ptr_array_steal(experiment->runs, &count);
    for (size_t i = 0; i < count; i++) {
        if (!runs[i]->is_left_out && runs[i]->figures.score.is_aborted)
            experiment_leave_out(experiment, runs[i], OMISSION_FAILURE,
                                 "the run failed or was aborted");
        if (runs[i]->is_left_out)
            run_free(runs[i]);
        else
            g_ptr_array_add(experiment->runs, runs[i]);
    }
}

size_t experiment_failures(const Experiment *experiment)
{
    size_t count = 0;
    for (size_t i = 0; i < experiment->omissions->len; i++)
        count += g_array_index(experiment->omissions, Omission, i).kind & OMISSION_FAILURE;
    return count;
}

bool experiment_varies_clients(const Experiment *experiment)
{
    g_autofree const Run **first = g_new0(const Run *, experiment->variants->len);
    for (size_t i = 0; i < experiment->runs->len; i++) {
        const Run *run = run_at(experiment->runs, i), **other = &first[run->variant->index];
        if (isnan(run->figures.score.clients))
            continue;
        if (*other && (*other)->figures.score.clients != run->figures.score.clients)
            return true;
        *other = run;
    }
    return false;
}

void experiment_split_by_clients(Experiment *experiment)
{
    if (experiment->parameters->len || experiment->is_sweep || !experiment->runs->len)
        return;
    for (size_t i = 0; i < experiment->runs->len; i++)
        if (isnan(run_at(experiment->runs, i)->figures.score.clients))
            return;
    g_ptr_array_add(experiment->parameters, g_strdup("clients"));
    g_hash_table_remove_all(experiment->points_by_values);
    g_ptr_array_set_size(experiment->points, 0);
    for (size_t i = 0; i < experiment->runs->len; i++) {
        Run *run = run_at(experiment->runs, i);
        NumberText clients = text_decimal(run->figures.score.clients, 0);
        run->point = experiment_point(experiment, (const char *[]){clients.text, NULL},
                                      run->figures.score.clients);
    }
}

static int compare_points(const void *left, const void *right)
{
    const Point *a = *(Point *const *)left, *b = *(Point *const *)right;
    return (a->order > b->order) - (a->order < b->order);
}

/* Puts the points in order, and numbers them so. */
static void sort_points(Experiment *experiment)
{
    g_ptr_array_sort(experiment->points, compare_points);
    for (size_t i = 0; i < experiment->points->len; i++)
        point_at(experiment, i)->index = i;
}

/* Puts `case` before the parameter, if there is one. `values` has one for each run. */
static void add_cases(Experiment *experiment, const char *const *values)
{
    g_autoptr(GPtrArray) old_points = experiment->points;
    g_autoptr(GHashTable) ranks = g_hash_table_new(g_str_hash, g_str_equal);
    sort_points(experiment);
    experiment->points = g_ptr_array_new_with_free_func(point_free);
    g_hash_table_remove_all(experiment->points_by_values);
    g_ptr_array_insert(experiment->parameters, 0, g_strdup("case"));
    for (size_t i = 0; i < experiment->runs->len; i++) {
        Run *run = run_at(experiment->runs, i);
        if (!g_hash_table_contains(ranks, values[i]))
            g_hash_table_insert(ranks, (char *)values[i], GSIZE_TO_POINTER(i));
        double rank = GPOINTER_TO_SIZE(g_hash_table_lookup(ranks, values[i]));
        run->point =
            experiment_point(experiment, (const char *[]){values[i], run->point->values[0], NULL},
                             rank * old_points->len + run->point->index);
    }
}

/* Variants may differ in their workloads, but the repeats of one may not. */
static bool repeats_differ_in_workload(const Experiment *experiment)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool differ = false;
    for (size_t i = 0; i < experiment->runs->len; i++) {
        const Run *run = run_at(experiment->runs, i);
        if (!run->figures.workload)
            return false;
        char *cell = g_strdup_printf("%p %p %s", run->variant, run->point, run->setting);
        const char *other = g_hash_table_lookup(seen, cell);
        differ |= other && !g_str_equal(other, run->figures.workload);
        g_hash_table_insert(seen, cell, run->figures.workload);
    }
    return differ;
}

void experiment_split_by_case(Experiment *experiment)
{
    if (experiment->is_sweep || experiment->parameters->len > 1)
        return;
    bool with_workloads = repeats_differ_in_workload(experiment), varies = false;
    g_autofree const char **cases = g_new(const char *, experiment->runs->len);
    for (size_t i = 0; i < experiment->runs->len; i++) {
        const Run *run = run_at(experiment->runs, i);
        const char *workload = with_workloads ? run->figures.workload : "";
        cases[i] = string_pool_printf(experiment->strings, "%s%s%s", run->setting,
                                      *run->setting && *workload ? ", " : "", workload);
        varies |= cases[i] != cases[0];
    }
    experiment->has_cases = varies;
    if (varies)
        add_cases(experiment, cases);
}

bool experiment_set_baseline(Experiment *experiment, const char *name, GError **error)
{
    GPtrArray *variants = experiment->variants;
    g_autofree const char **names = g_new0(const char *, variants->len + 1);
    for (size_t i = 0; i < variants->len; i++)
        names[i] = variant_at(experiment, i)->name;
    int chosen = option_choose(name, names, error);
    if (chosen < 0) {
        g_prefix_error(error, "--baseline: ");
        return false;
    }
    g_ptr_array_insert(variants, 0, g_ptr_array_steal_index(variants, chosen));
    for (size_t i = 0; i < variants->len; i++)
        variant_at(experiment, i)->index = i;
    return true;
}

/* Several settings of one parameter are alternatives. */
static bool point_fits(const Experiment *experiment, const Point *point, char *const *settings)
{
    for (size_t i = 0; i < experiment->parameters->len; i++) {
        g_autofree char *start = g_strconcat(experiment->parameters->pdata[i], "=", NULL);
        bool is_set = false, fits = false;
        for (char *const *setting = settings; *setting; setting++) {
            if (g_str_has_prefix(*setting, start)) {
                is_set = true;
                fits |= g_str_equal(*setting + strlen(start), point->values[i]);
            }
        }
        if (is_set && !fits)
            return false;
    }
    return true;
}

bool experiment_pick_points(Experiment *experiment, char *const *settings, GError **error)
{
    for (char *const *setting = settings; *setting; setting++) {
        g_autofree char *name = g_strndup(*setting, strcspn(*setting, "="));
        if (!g_ptr_array_find_with_equal_func(experiment->parameters, name, g_str_equal, NULL))
            return misuse(error, "--at: these runs have no parameter '%s'", name);
    }
    bool any_fits = false;
    for (size_t i = 0; i < experiment->points->len; i++) {
        Point *point = point_at(experiment, i);
        point->is_left_out = !point_fits(experiment, point, settings);
        any_fits |= !point->is_left_out;
    }
    return any_fits || failure(error, "--at: there is no run at that point; there is %s",
                               name_at_point(experiment, "one", point_at(experiment, 0)));
}

void experiment_arrange(Experiment *experiment)
{
    sort_points(experiment);
    for (size_t i = 0; i < (size_t)experiment->points->len * experiment->variants->len; i++)
        g_ptr_array_add(experiment->cells, g_ptr_array_new());
    for (size_t i = 0; i < experiment->runs->len; i++) {
        Run *run = run_at(experiment->runs, i);
        const GPtrArray *cell = experiment_runs(experiment, run->point->index, run->variant->index);
        g_ptr_array_add((GPtrArray *)cell, run);
    }
}

const char *name_at_point(const Experiment *experiment, const char *name, const Point *point)
{
    g_autoptr(GString) text = g_string_new(name);
    for (size_t i = 0; point->values[i]; i++)
        g_string_append_printf(text, "%s%s=%s", i ? ", " : " at ",
                               (char *)experiment->parameters->pdata[i], point->values[i]);
    return string_pool_keep(experiment->strings, text->str);
}
