/* Throughput by variant and point: medians, peaks and collapses. */
#include "compare/comparison.h"

#include "base/text.h"

enum { MOST_RUNS_IN_NOTE = 12 };

/* The throughputs of a variant's runs at a point. */
typedef struct {
    double *values; /* rising */
    size_t count;
    double median;
    double collapse_line;
    size_t collapsed;
} Spread;

static void spread_clear(Spread *spread)
{
    g_free(spread->values);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spread, spread_clear)

static Spread spread_of(const Comparison *comparison, size_t point, size_t variant)
{
    const GPtrArray *runs = experiment_runs(comparison->experiment, point, variant);
    Spread spread = {g_new(double, runs->len + 1)};
    for (size_t i = 0; i < runs->len; i++)
        if (!isnan(run_at(runs, i)->figures.score.throughput))
            spread.values[spread.count++] = run_at(runs, i)->figures.score.throughput;
    spread.median = median(spread.values, spread.count);
    spread.collapse_line = collapse_line(spread.values, spread.count);
    for (size_t i = 0; i < spread.count; i++)
        spread.collapsed += spread.values[i] < spread.collapse_line;
    return spread;
}

static Side side_of_spread(const Comparison *comparison, const Spread *spread)
{
    g_autofree Observation *observations = g_new(Observation, spread->count + 1);
    for (size_t i = 0; i < spread->count; i++)
        observations[i] = (Observation){spread->values[i]};
    Side side = side_of(observations, spread->count, comparison->side_memory);
    side.centre = spread->median;
    return side;
}

void compare_throughput(Comparison *comparison)
{
    const Experiment *experiment = comparison->experiment;
    bool is_known = false;
    for (size_t i = 0; i < experiment->runs->len; i++)
        is_known |= !isnan(run_at(experiment->runs, i)->figures.score.throughput);
    for (size_t point = 0; is_known && point < experiment->points->len; point++) {
        Row *row = row_new(comparison, ROW_THROUGHPUT, point_at(experiment, point));
        row->event = "tps";
        row->unit = "txn/s";
        row->is_total = true;
        for (size_t variant = 0; variant < variant_count(comparison); variant++) {
            g_auto(Spread) spread = spread_of(comparison, point, variant);
            row_set_side(comparison, row, variant, side_of_spread(comparison, &spread));
        }
        g_ptr_array_add(comparison->throughput, row);
    }
    g_autoptr(GPtrArray) family = g_ptr_array_new();
    rows_estimate(comparison, comparison->throughput, family);
    contrasts_decide(family);
}

/* Another machine's or workload's figures are no part of a peak. */
static bool share_a_case(const Comparison *comparison, const Row *a, const Row *b)
{
    return !comparison->experiment->has_cases ||
           g_str_equal(a->point->values[0], b->point->values[0]);
}

/* The row where a variant's median is highest, in the case of `like`; NULL if it has none. */
static const Row *peak_of(const Comparison *comparison, size_t variant, const Row *like)
{
    const Row *peak = NULL;
    for (size_t i = 0; i < comparison->throughput->len; i++) {
        const Row *row = comparison->throughput->pdata[i];
        const Side *side = &row->contrasts[variant].other;
        if (side->runs && (!like || share_a_case(comparison, row, like)) &&
            (!peak || side->centre > peak->contrasts[variant].other.centre))
            peak = row;
    }
    return peak;
}

static void tabulate_spread(Table *table, const Spread *spread, const char *prefix)
{
    g_autofree char *runs = g_strconcat(prefix, "runs", NULL);
    g_autofree char *collapsed = g_strconcat(prefix, "collapsed", NULL);
    g_autofree char *least = g_strconcat(prefix, "min", NULL);
    g_autofree char *most = g_strconcat(prefix, "max", NULL);
    table_set_whole(table, runs, spread->count);
    table_set_whole(table, collapsed, spread->collapsed);
    table_set_real(table, least, spread->count ? spread->values[0] : NAN);
    table_set_real(table, most, spread->count ? spread->values[spread->count - 1] : NAN);
}

void tabulate_throughput(const Comparison *comparison)
{
    static const Column columns[] = {
        {"runs", .type = COLUMN_COUNT},      {"collapsed", .type = COLUMN_COUNT},
        {"min", .type = COLUMN_REAL},        {"max", .type = COLUMN_REAL},
        {"peak", .type = COLUMN_REAL},       {"baseline"},
        {"base_runs", .type = COLUMN_COUNT}, {"base_collapsed", .type = COLUMN_COUNT},
        {"base_min", .type = COLUMN_REAL},   {"base_max", .type = COLUMN_REAL},
    };
    Table *table = result_add_table(comparison->result, "throughput", FOR_MACHINES);
    table_add_column(table, (Column){"event"});
    add_point_columns(comparison, table);
    add_contrast_columns(table);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    g_autofree const Row **peaks = g_new(const Row *, variant_count(comparison));
    for (size_t point = 0; point < comparison->throughput->len; point++) {
        const Row *row = comparison->throughput->pdata[point];
        if (point == 0 || !share_a_case(comparison, row, comparison->throughput->pdata[point - 1]))
            for (size_t variant = 0; variant < variant_count(comparison); variant++)
                peaks[variant] = peak_of(comparison, variant, row);
        g_auto(Spread) base = spread_of(comparison, point, 0);
        /* A variant that stands alone is its own baseline. */
        for (size_t variant = variant_count(comparison) > 1; variant < variant_count(comparison);
             variant++) {
            g_auto(Spread) spread = spread_of(comparison, point, variant);
            if (!base.count && !spread.count)
                continue;
            table_add_row(table);
            table_set_text(table, "event", row->event);
            set_point_cells(table, row->point);
            set_contrast_cells(table, variant_name(comparison, variant), &row->contrasts[variant]);
            tabulate_spread(table, &spread, "");
            tabulate_spread(table, &base, "base_");
            table_set_text(table, "baseline", variant_name(comparison, 0));
            if (peaks[variant])
                table_set_real(table, "peak", peaks[variant]->contrasts[variant].other.centre);
        }
    }
}

void tabulate_runs(const Comparison *comparison)
{
    static const Column columns[] = {
        {"variant"}, {"run"}, {"tps", .type = COLUMN_REAL}, {"collapsed", .type = COLUMN_COUNT}};
    const Experiment *experiment = comparison->experiment;
    Table *table = result_add_table(comparison->result, "runs", FOR_MACHINES);
    add_point_columns(comparison, table);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    for (size_t cell = 0; cell < experiment->cells->len; cell++) {
        size_t point = cell / variant_count(comparison), variant = cell % variant_count(comparison);
        const GPtrArray *runs = experiment_runs(experiment, point, variant);
        g_auto(Spread) spread = spread_of(comparison, point, variant);
        for (size_t i = 0; i < runs->len; i++) {
            const Run *run = run_at(runs, i);
            if (isnan(run->figures.score.throughput))
                continue;
            table_add_row(table);
            set_point_cells(table, run->point);
            table_set_text(table, "variant", run->variant->name);
            table_set_text(table, "run", run->name);
            table_set_real(table, "tps", run->figures.score.throughput);
            table_set_whole(table, "collapsed",
                            run->figures.score.throughput < spread.collapse_line);
        }
    }
}

size_t collapsed_runs(const Comparison *comparison, const Point *point, size_t variant)
{
    g_auto(Spread) spread = spread_of(comparison, point->index, variant);
    return spread.collapsed;
}

/* The median of the runs that did not collapse. */
static double usual_of(const Spread *spread)
{
    return median(spread->values + spread->collapsed, spread->count - spread->collapsed);
}

double ratio_in_collapse(const Comparison *comparison, const Point *point, size_t variant)
{
    g_auto(Spread) base = spread_of(comparison, point->index, 0);
    g_auto(Spread) own = spread_of(comparison, point->index, variant);
    if (!base.collapsed && !own.collapsed)
        return NAN;
    return (own.collapsed ? own.values[0] : own.median) / usual_of(&base);
}

static const char *list_figures(const Comparison *comparison, const double *values, size_t count)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < MIN(count, MOST_RUNS_IN_NOTE); i++)
        g_string_append_printf(list, "%s%s", i ? "; " : "", figure_text(comparison, values[i], ""));
    return string_pool_printf(comparison->strings, "%s%s", list->str,
                              count > MOST_RUNS_IN_NOTE ? "; ..." : "");
}

void note_collapses(const Comparison *comparison, Table *table)
{
    const Experiment *experiment = comparison->experiment;
    for (size_t cell = 0; cell < experiment->cells->len; cell++) {
        size_t point = cell / variant_count(comparison), variant = cell % variant_count(comparison);
        g_auto(Spread) spread = spread_of(comparison, point, variant);
        if (!spread.collapsed)
            continue;
        const char *where = point_name(experiment, point_at(experiment, point));
        table_add_note(table, "! %s%s%s: %zu of %zu runs collapsed from %s to %s",
                       variant_name(comparison, variant), *where ? " at " : "", where,
                       spread.collapsed, spread.count,
                       figure_text(comparison, usual_of(&spread), ""),
                       list_figures(comparison, spread.values, spread.collapsed));
    }
}

static void label_point(G_GNUC_UNUSED const Comparison *comparison, Table *table, const Row *row)
{
    for (size_t i = 0; row->point->values[i]; i++)
        table_set_text(table, table_column(table, i)->name, row->point->values[i]);
}

static void show_peak(const Comparison *comparison, Table *table, size_t variant)
{
    const Row *peak = peak_of(comparison, variant, NULL), *base = peak_of(comparison, 0, NULL);
    if (!peak)
        return;
    double best = peak->contrasts[variant].other.centre;
    table_set_text(table, sheet_column(comparison, "figure", variant),
                   figure_text(comparison, best, ""));
    if (variant && base && base->contrasts[0].other.centre > 0)
        table_set_text(table, sheet_column(comparison, "change", variant),
                       percent_change_text(comparison, best / base->contrasts[0].other.centre));
}

static void show_peak_point(const Comparison *comparison, Table *table, size_t variant)
{
    const Row *peak = peak_of(comparison, variant, NULL);
    g_autofree char *values = peak ? g_strjoinv(",", peak->point->values) : NULL;
    table_set_text(table, sheet_column(comparison, "figure", variant), values);
}

static void show_peaks(const Comparison *comparison, Table *table, size_t from, size_t until)
{
    static const struct {
        const char *label;
        void (*show)(const Comparison *comparison, Table *table, size_t variant);
    } lines[] = {{"peak", show_peak}, {"peak at", show_peak_point}};
    for (size_t i = 0; comparison->throughput->len > 1 && i < G_N_ELEMENTS(lines); i++) {
        table_add_row(table);
        table_set_text(table, table_column(table, 0)->name, lines[i].label);
        lines[i].show(comparison, table, 0);
        for (size_t variant = from; variant < until; variant++)
            lines[i].show(comparison, table, variant);
    }
}

void show_throughput(const Comparison *comparison)
{
    const GPtrArray *parameters = comparison->experiment->parameters;
    g_autofree Column *labels = g_new(Column, parameters->len);
    for (size_t i = 0; i < parameters->len; i++)
        labels[i] = (Column){sheet_column(comparison, "parameter", i), parameters->pdata[i]};
    bool has_repeats = false;
    for (size_t i = 0; i < comparison->experiment->cells->len; i++)
        has_repeats |= ((GPtrArray *)comparison->experiment->cells->pdata[i])->len > 1;
    Sheet sheet = {
        .title =
            has_repeats ? "Transactions a second, median of the runs" : "Transactions a second",
        .labels = labels,
        .label_count = parameters->len,
        .rows = comparison->throughput,
        .row_count = comparison->throughput->len,
        .label = label_point,
        .finish = comparison->experiment->has_cases ? NULL : show_peaks,
    };
    note_collapses(comparison, show_sheet(comparison, &sheet));
}
