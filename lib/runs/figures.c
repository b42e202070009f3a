#include "runs/figures.h"

#include <string.h>

/* Starting and stopping lengthen a recording, and it only lasts from one sample to another. */
#define SLACK_SHARE 0.1
#define SECONDS_TO_START 1.0
#define SECONDS_BETWEEN_SAMPLES 0.05
/* A window that is this near to the benchmark's length was cut to fit it. */
#define WINDOW_SLACK 0.02

#define GROUP "figures"

void figures_clear(RunFigures *figures)
{
    g_clear_pointer(&figures->counters, g_array_unref);
    g_free(figures->workload);
    *figures = NO_FIGURES;
}

void figures_move(RunFigures *to, RunFigures *from)
{
    figures_clear(to);
    *to = *from;
    *from = NO_FIGURES;
}

RunFigures figures_of_output(const Output *output, const ScorePatterns *patterns)
{
    g_autoptr(GArray) outcomes = output_outcomes(output, patterns);
    RunFigures figures = {NO_SCORE, outcomes->len, counters_new(), .has_output = true};
    if (outcomes->len) {
        const Outcome *last = &g_array_index(outcomes, Outcome, outcomes->len - 1);
        figures.score = last->score;
        figures.workload = g_strdup(last->workload);
    }
    counters_add_perf_stat(figures.counters, output->lines);
    counters_add_vmstat(figures.counters, output->lines);
    return figures;
}

typedef struct {
    const char *key;
    size_t offset;
} Number;

static const Number score_numbers[] = {{"throughput", offsetof(Score, throughput)},
                                       {"transactions", offsetof(Score, transactions)},
                                       {"seconds", offsetof(Score, seconds)},
                                       {"clients", offsetof(Score, clients)},
                                       {NULL}};

static const Number counter_numbers[] = {{"total", offsetof(Counter, total)},
                                         {"per_second", offsetof(Counter, per_second)},
                                         {"level", offsetof(Counter, level)},
                                         {NULL}};

static void put_numbers(GKeyFile *file, const char *group, const Number *number, const void *from)
{
    for (; number->key; number++)
        if (!isnan(G_STRUCT_MEMBER(double, from, number->offset)))
            g_key_file_set_double(file, group, number->key,
                                  G_STRUCT_MEMBER(double, from, number->offset));
}

static void take_numbers(GKeyFile *file, const char *group, const Number *number, void *to)
{
    for (; number->key; number++) {
        g_autoptr(GError) error = NULL;
        double value = g_key_file_get_double(file, group, number->key, &error);
        G_STRUCT_MEMBER(double, to, number->offset) =
            !error && isfinite(value) && value >= 0 ? value : NAN;
    }
}

char *figures_text(const RunFigures *figures)
{
    if (!figures_have_result(figures) && !figures->score.is_aborted && !figures->is_excerpt)
        return NULL;
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_set_uint64(file, GROUP, "results", figures->results);
    g_key_file_set_boolean(file, GROUP, "aborted", figures->score.is_aborted);
    g_key_file_set_boolean(file, GROUP, "excerpt", figures->is_excerpt);
    put_numbers(file, GROUP, score_numbers, &figures->score);
    for (size_t i = 0; figures->counters && i < figures->counters->len; i++) {
        const Counter *counter = &g_array_index(figures->counters, Counter, i);
        g_autofree char *group = g_strdup_printf("counter %zu", i + 1);
        g_key_file_set_string(file, group, "name", counter->name);
        g_key_file_set_string(file, group, "unit", counter->unit);
        put_numbers(file, group, counter_numbers, counter);
    }
    return g_key_file_to_data(file, NULL, NULL);
}

static RunFigures figures_of_keys(GKeyFile *file)
{
    RunFigures figures = {
        .score.is_aborted = g_key_file_get_boolean(file, GROUP, "aborted", NULL),
        .results = g_key_file_get_uint64(file, GROUP, "results", NULL),
        .counters = counters_new(),
        .has_output = true,
        .is_excerpt = g_key_file_get_boolean(file, GROUP, "excerpt", NULL),
    };
    take_numbers(file, GROUP, score_numbers, &figures.score);
    g_auto(GStrv) groups = g_key_file_get_groups(file, NULL);
    for (char **group = groups; *group; group++) {
        g_autofree char *name = g_key_file_get_string(file, *group, "name", NULL);
        g_autofree char *unit = g_key_file_get_string(file, *group, "unit", NULL);
        Counter *counter = name && unit ? counters_get(figures.counters, name, unit) : NULL;
        if (counter)
            take_numbers(file, *group, counter_numbers, counter);
    }
    return figures;
}

/* A pack has what figures_text() gave or, if it is older, the output itself. */
static RunFigures figures_of_pack(const char *text, const ScorePatterns *patterns)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (g_str_has_prefix(text, "[" GROUP "]\n") &&
        g_key_file_load_from_data(file, text, -1, G_KEY_FILE_NONE, NULL))
        return figures_of_keys(file);
    g_autoptr(Output) output = output_new(text, strlen(text));
    return figures_of_output(output, patterns);
}

void figures_adapt(RunFigures *figures, const Origin *origin, const ScorePatterns *patterns)
{
    g_auto(RunFigures) packed =
        origin->run_output ? figures_of_pack(origin->run_output, patterns) : NO_FIGURES;
    if (packed.is_excerpt || (packed.has_output && !figures_have_result(figures))) {
        packed.score.is_aborted |= figures->score.is_aborted;
        figures_move(figures, &packed);
    }
    Score score = figures->score;
    if (!origin->is_excerpt || fabs(origin->duration / 1e9 / score.seconds - 1) <= WINDOW_SLACK)
        return;
    figures_clear(figures);
    figures->score.clients = score.clients;
    figures->score.is_aborted = score.is_aborted;
    figures->is_excerpt = true;
}

Coverage figures_coverage(const RunFigures *figures, double seconds)
{
    double wanted = figures->score.seconds;
    if (!(seconds > 0))
        return COVERS_RUN;
    if (isnan(wanted))
        return figures->results > 1 ? COVERS_MORE : COVERS_RUN;
    if (seconds < (1 - SLACK_SHARE) * wanted - SECONDS_BETWEEN_SAMPLES)
        return COVERS_PART;
    return seconds > (1 + SLACK_SHARE) * wanted + SECONDS_TO_START ? COVERS_MORE : COVERS_RUN;
}
