/* Who blocked the waiters of each lock, and how far the lock lets throughput grow. */
#include "base/text.h"
#include "runs/beside.h"
#include "view/details.h"
#include "view/overview.h"
#include "view/phrases.h"

enum { USUAL_HOLDERS = 4, USUAL_ROWS = 25 };

static const double LEAST_PERCENT = 3;     /* of a lock's waiting, for a holder to be shown */
static const double NOTABLE_SHARE = 0.15;  /* of a holder's, for one instruction to be */
static const double HIGHEST_CEILING = 500; /* times the run's throughput, to be worth a warning */

bool holders_is_blocking(const Overview *overview, const Group *group, const char *lock)
{
    return group->values[0] == lock &&
           g_str_equal(profile_event(overview->analysis->profile, group->event)->name,
                       BLOCKING_EVENT);
}

static void append_stall(GString *text, const Overview *overview, const Group *group)
{
    Analysis *analysis = overview->analysis;
    const Portion *portion = &group->heaviest;
    if (!portion->count || !portion_is_stall(portion) ||
        group->heaviest_period < NOTABLE_SHARE * sum_value(group->period))
        return;
    const char *line = portion_own_line(analysis, portion);
    g_string_append_printf(text, "; %s%s%s %s", line, *line ? ", " : "",
                           suspect_label(analysis, portion->suspect),
                           portion_subject(analysis, &overview->view->query, portion));
}

char *holders_phrase(const Overview *overview, const Group *group)
{
    const char *holder = group->values[1];
    if (!*holder || g_str_equal(holder, FREE_LOCK_NAME))
        return g_strdup(*holder ? "the lock was free, and its waiter not yet running"
                                : "the holder is unknown");
    g_autoptr(Shares) doings = holder_doings(overview->analysis, &overview->view->query, group);
    g_autofree char *doing = shares_gist(doings);
    GString *text = g_string_new(NULL);
    bool is_until = portion_hold(overview->analysis, group_portion(group, 0))->flags & HOLD_UNTIL;
    g_string_printf(text, "blocked %s %s: %s", is_until ? "until" : "by", holder, doing ?: "");
    append_stall(text, overview, group);
    return g_string_free(text, FALSE);
}

void holders_add_remarks(Table *table, const Overview *overview, const char *lock)
{
    const Groups *holders = overview->holders;
    if (!holders)
        return;
    double whole = 0;
    for (guint i = 0; i < holders->groups->len; i++)
        if (holders_is_blocking(overview, groups_at(holders, i), lock))
            whole += sum_value(groups_at(holders, i)->period);
    for (guint i = 0, shown = 0; whole > 0 && i < holders->groups->len && shown < USUAL_HOLDERS;
         i++) {
        const Group *group = groups_at(holders, i);
        double percent = percent_of(sum_value(group->period), whole);
        if (!holders_is_blocking(overview, group, lock) || percent < LEAST_PERCENT)
            continue;
        g_autofree char *phrase = holders_phrase(overview, group);
        table_add_remark(table, "%3.0f%% %s", percent, phrase)->depth = 1;
        Topic *topic = table_topic(table);
        topic_set_key(topic, "lock", lock);
        topic_set_key(topic, "holder", group->values[1]);
        topic_set_fact(topic, "event", BLOCKING_EVENT);
        details_set_function(topic, group->values[1]);
        shown++;
    }
}

static double recorded_seconds(const Overview *overview)
{
    return (double)overview->analysis->profile->origin.duration / 1e9;
}

double holders_held_percent(const Overview *overview, const char *lock)
{
    for (guint i = 0; overview->ceilings && i < overview->ceilings->len; i++) {
        const Ceiling *ceiling = &g_array_index(overview->ceilings, Ceiling, i);
        if (ceiling->lock == lock)
            return fmin(percent_of(ceiling->held, recorded_seconds(overview)), 100);
    }
    return NAN;
}

/* An estimate, and the ends of its interval. */
typedef struct {
    double value, low, high;
} Bound;

/* The most work that the lock allows, where `amount` was done in the recording. */
static Bound bound_of(const Overview *overview, const Ceiling *ceiling, double amount)
{
    double seconds = recorded_seconds(overview);
    return (Bound){amount / fmin(ceiling->needed, seconds),
                   amount / fmin(ceiling->needed * exp(ceiling->error), seconds),
                   amount / fmin(ceiling->needed / exp(ceiling->error), seconds)};
}

/* NaN unless the benchmark's output is of the time that was recorded, or of a longer one. */
static double recorded_transactions(const Overview *overview)
{
    const Profile *profile = overview->analysis->profile;
    g_auto(RunFigures) figures = profile_figures(profile, profile->origin.output_path, NULL);
    Coverage coverage = figures_coverage(&figures, recorded_seconds(overview));
    if (figures.score.is_aborted || coverage == COVERS_MORE)
        return NAN;
    return coverage == COVERS_RUN && figures.score.transactions > 0
               ? figures.score.transactions
               : figures.score.throughput * recorded_seconds(overview);
}

/* To three digits, since the bound is no more exact than that. */
static NumberText rounded(double number)
{
    if (number < 100)
        return text_decimal(number, number < 10 ? 2 : 1);
    double unit = pow(10, floor(log10(number)) - 2);
    return text_grouped((uint64_t)fmin(round(number / unit) * unit, 0x1p63));
}

static bool was_awaited(const Overview *overview, const char *lock)
{
    for (guint i = 0; i < overview->holders->groups->len; i++)
        if (holders_is_blocking(overview, groups_at(overview->holders, i), lock))
            return true;
    return false;
}

static const Ceiling *lowest_ceiling(const Overview *overview)
{
    for (guint i = 0; overview->ceilings && i < overview->ceilings->len; i++) {
        const Ceiling *ceiling = &g_array_index(overview->ceilings, Ceiling, i);
        if (ceiling->is_bounding && recorded_seconds(overview) < HIGHEST_CEILING * ceiling->needed)
            return ceiling;
    }
    return NULL;
}

bool holders_have_ceiling(const Overview *overview)
{
    return lowest_ceiling(overview);
}

void holders_add_ceiling(Table *table, const Overview *overview)
{
    const Ceiling *ceiling = lowest_ceiling(overview);
    if (!ceiling)
        return;
    double transactions = recorded_transactions(overview), seconds = recorded_seconds(overview);
    bool is_counted = transactions > 0 && transactions < 0x1p63;
    Bound bound = bound_of(overview, ceiling, is_counted ? transactions : seconds);
    table_add_note(
        table, "%s allows at most about %s %s (%s to %s), on any number of processors%s.",
        ceiling->lock, rounded(bound.value).text,
        is_counted ? "tps" : "times this run's throughput", rounded(bound.low).text,
        rounded(bound.high).text,
        was_awaited(overview, ceiling->lock) ? "" : ", if it is one lock for all clients");
    table_add_note(table,
                   "That is a bound, from the %s%% of the time that its holders need: "
                   "contention makes them slower.",
                   text_decimal(fmin(percent_of(ceiling->needed, seconds), 100), 1).text);
}

static void add_ceilings(Result *result, const Overview *overview)
{
    static const Column columns[] = {
        {"lock"},
        {"held", .type = COLUMN_PERCENT},
        {"times", .type = COLUMN_REAL},
        {"times_low", .type = COLUMN_REAL},
        {"times_high", .type = COLUMN_REAL},
        {"tps", .type = COLUMN_REAL},
    };
    Table *table = result_add_table(result, "ceilings", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    double transactions = recorded_transactions(overview);
    for (guint i = 0; i < overview->ceilings->len; i++) {
        const Ceiling *ceiling = &g_array_index(overview->ceilings, Ceiling, i);
        if (!ceiling->is_bounding)
            continue;
        Bound times = bound_of(overview, ceiling, recorded_seconds(overview));
        table_add_row(table);
        table_set_text(table, "lock", ceiling->lock);
        table_set_real(table, "held", holders_held_percent(overview, ceiling->lock));
        table_set_real(table, "times", times.value);
        table_set_real(table, "times_low", times.low);
        table_set_real(table, "times_high", times.high);
        table_set_real(table, "tps", bound_of(overview, ceiling, transactions).value);
    }
}

void holders_add_for_machines(Result *result, const Overview *overview)
{
    if (!overview->holders)
        return;
    report_add_for_machines(
        result, "holders",
        &(Report){overview->analysis, overview->view, overview->holders, USUAL_ROWS});
    if (overview->ceilings)
        add_ceilings(result, overview);
}
