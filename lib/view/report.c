#include "view/report.h"

#include "base/text.h"
#include "events/events.h"
#include "events/twins.h"
#include "view/details.h"
#include "view/phrases.h"

enum { USUAL_ROWS = 25, USUAL_SLICES = 51 };

static void add_key_columns(Table *table, const Groups *groups)
{
    for (size_t i = 0; i < groups->key_count; i++)
        table_add_column(table, (Column){groups->keys[i]->name});
}

static void add_detail_columns(Table *table, const Groups *groups)
{
    for (size_t i = 0; i < groups->key_count; i++)
        for (const Column *detail = key_details(groups->keys[i])->columns; detail && detail->name;
             detail++)
            if (table_find_column(table, detail->name) < 0)
                table_add_column(table, *detail);
}

/* The values come last, since a detail of one key may share its column with another key. */
static void fill_keys(Table *table, const Report *report, const Group *group)
{
    const Groups *groups = report->groups;
    for (size_t i = 0; i < groups->key_count; i++)
        if (key_details(groups->keys[i])->fill)
            key_details(groups->keys[i])
                ->fill(table, report->analysis, &report->view->query, group);
    for (size_t i = 0; i < groups->key_count; i++) {
        bool shows_unknown = !*group->values[i] && table->audience == FOR_PEOPLE;
        table_set_text(table, groups->keys[i]->name,
                       shows_unknown ? key_details(groups->keys[i])->unknown : group->values[i]);
    }
}

static void fill_amounts(Table *table, const Report *report, const Group *group)
{
    table_set_real(table, "percent", group_percent(report->groups, group));
    if (profile_event(report->analysis->profile, group->event)->shares_only)
        return;
    if (report->groups->is_blamed)
        table_set_real(table, "samples", sum_value(group->samples));
    else
        table_set_whole(table, "samples", group->samples.whole);
    table_set_whole(table, "period", sum_rounded(group->period));
}

Table *report_add_for_machines(Result *result, const char *name, const Report *report)
{
    const Groups *groups = report->groups;
    Table *table = result_add_table(result, name, FOR_MACHINES);
    table_add_column(table, (Column){"event"});
    add_key_columns(table, groups);
    table_add_column(table,
                     (Column){"samples", .type = groups->is_blamed ? COLUMN_REAL : COLUMN_COUNT});
    table_add_column(table, (Column){"period", .type = COLUMN_COUNT});
    table_add_column(table, (Column){"percent", .type = COLUMN_PERCENT});
    add_detail_columns(table, groups);
    for (size_t i = 0, rank = 0; i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        rank = i > 0 && group[-1].event == group->event ? rank + 1 : 0;
        if (rank >= view_row_limit(report->view, report->usual_rows))
            continue;
        table_add_row(table);
        table_set_text(table, "event",
                       profile_event(report->analysis->profile, group->event)->name);
        fill_keys(table, report, group);
        fill_amounts(table, report, group);
    }
    return table;
}

/* One table for people: the events that it sets side by side, and its rows. */
typedef struct {
    const Report *report;
    Table *table;
    Twins twins;
    GArray *events; /* one for each column: twins share that of their leader */
    GArray *ratios;
    Interner row_ids;
    GPtrArray *rows; /* for each, an array of groups by event: NULL where the event has none */
} SideBySide;

static NumberText event_column(EventId event)
{
    return text_grouped(event);
}

static const Event *event_at(const SideBySide *side, guint index)
{
    return profile_event(side->report->analysis->profile,
                         g_array_index(side->events, EventId, index));
}

static bool is_trifle(const View *view, double samples, double percent)
{
    enum { LEAST_SAMPLES = 3, LEAST_PERCENT = 1 };
    return view_is_overview(view) && !view->limit.is_set && samples > 0 &&
           round(samples) < LEAST_SAMPLES && percent < LEAST_PERCENT;
}

bool report_is_trifle(const Report *report, const Group *group)
{
    return !group ||
           is_trifle(report->view, sum_value(group->samples), group_percent(report->groups, group));
}

/* Events of one kind are set side by side. All that are samples on a CPU count as time. */
static EventKind kind_of(const Event *event)
{
    return event_is_of_spells(event) ? event->kind : EVENT_TIME;
}

/* What a row has of one column's events. */
typedef struct {
    const char *values[MOST_KEYS];
    uint64_t first_twin;
    Group sum;
} Joint;

static double joint_percent(const SideBySide *side, const Group *sum)
{
    return percent_of(sum_value(sum->period), (double)side->twins.totals[sum->event].period);
}

/* Ties keep the order of the groups, which is not at the mercy of the last bits of a sum. */
static int compare_joints(const void *left, const void *right)
{
    const Joint *a = left, *b = right;
    if (a->first_twin != b->first_twin)
        return a->first_twin < b->first_twin ? -1 : 1;
    double difference = sum_value(b->sum.period) - sum_value(a->sum.period);
    return fabs(difference) <= 1e-10 * sum_value(a->sum.period) ? 0 : difference < 0 ? -1 : 1;
}

/* By column, and then by falling period. */
static GArray *joints_of_kind(const SideBySide *side, EventKind kind)
{
    const Groups *groups = side->report->groups;
    g_auto(Interner) joints;
    interner_init(&joints, offsetof(Joint, sum), sizeof(Joint));
    for (guint i = 0; i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        Joint key = {.first_twin = side->twins.firsts[group->event]};
        memcpy(key.values, group->values, sizeof key.values);
        if (kind_of(profile_event(side->report->analysis->profile, group->event)) != kind)
            continue;
        Joint *joint = interner_get(&joints, &key, offsetof(Joint, sum));
        group_join(&joint->sum, group);
    }
    GArray *list = interner_list(&joints, g_array_new(FALSE, FALSE, sizeof(Joint)));
    g_array_sort(list, compare_joints);
    return list;
}

/* Rows keep the order of the first column that has them. */
static void order_rows(SideBySide *side, EventKind kind)
{
    g_autoptr(GArray) joints = joints_of_kind(side, kind);
    for (guint i = 0; i < joints->len; i++) {
        const Joint *joint = &g_array_index(joints, Joint, i);
        if (i == 0 || joint[-1].first_twin != joint->first_twin)
            g_array_append_val(side->events, side->twins.leaders[joint->first_twin]);
        if (!is_trifle(side->report->view, sum_value(joint->sum.samples),
                       joint_percent(side, &joint->sum)))
            interner_add(&side->row_ids, joint->values, sizeof joint->values);
    }
}

static void gather_rows(SideBySide *side, EventKind kind)
{
    const Groups *groups = side->report->groups;
    const Profile *profile = side->report->analysis->profile;
    order_rows(side, kind);
    size_t limit = view_row_limit(side->report->view, side->report->usual_rows);
    while (side->rows->len < MIN(side->row_ids.count, limit))
        g_ptr_array_add(side->rows, g_new0(const Group *, profile->events->len));
    for (guint i = 0; i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        uint32_t row = interner_find(&side->row_ids, group->values, sizeof group->values);
        if (row < side->rows->len && kind_of(profile_event(profile, group->event)) == kind)
            ((const Group **)side->rows->pdata[row])[group->event] = group;
    }
}

static Group joint_in_row(const SideBySide *side, const Group *const *row, EventId leader)
{
    Group sum = {0};
    for (EventId id = 0; id < side->report->analysis->profile->events->len; id++) {
        if (!row[id] || side->twins.leaders[id] != leader)
            continue;
        if (row[id]->portions && !sum.portions)
            sum.portions = g_array_new(FALSE, FALSE, sizeof(Portion));
        group_join(&sum, row[id]);
    }
    return sum;
}

static double time_of(const Group *const *row)
{
    while (!*row)
        row++;
    return g_ascii_strtod((*row)->values[0], NULL);
}

static int compare_times(const void *left, const void *right)
{
    double a = time_of(*(const Group *const *const *)left),
           b = time_of(*(const Group *const *const *)right);
    return (a > b) - (a < b);
}

static const char *column_heading(const SideBySide *side, guint index)
{
    EventId leader = g_array_index(side->events, EventId, index);
    if (side->twins.totals[leader].period == side->report->groups->totals[leader].period)
        return event_at(side, index)->name;
    g_autofree char *name = twins_name(event_at(side, index));
    return string_pool_keep(side->report->analysis->strings, name);
}

/* A bare share is taken for one of the first event, even if that has no rows here. */
static bool goes_without_saying(const SideBySide *side)
{
    if (side->events->len > 1)
        return false;
    EventId shown = g_array_index(side->events, EventId, 0);
    for (EventId id = 0; id < shown && !event_is_of_spells(event_at(side, 0)); id++)
        if (side->report->groups->totals[id].period)
            return false;
    return true;
}

static void add_side_columns(SideBySide *side)
{
    Table *table = side->table;
    for (guint i = 0; i < side->events->len; i++)
        table_add_column(table,
                         (Column){event_column(g_array_index(side->events, EventId, i)).text,
                                  goes_without_saying(side) ? "share" : column_heading(side, i),
                                  COLUMN_PERCENT});
    if (side->events->len == 1) {
        table_add_column(table, (Column){"seconds", .type = COLUMN_REAL});
        table_add_column(table,
                         (Column){"samples", event_at(side, 0)->kind == EVENT_WAIT ? "waits" : NULL,
                                  COLUMN_COUNT});
    }
    for (guint i = 0; i < side->ratios->len; i++) {
        const EventRatio *ratio = &g_array_index(side->ratios, EventRatio, i);
        if (table_find_column(table, ratio->name) < 0)
            table_add_column(table, (Column){ratio->name, ratio->heading,
                                             ratio->is_percentage ? COLUMN_PERCENT : COLUMN_REAL});
    }
    add_key_columns(table, side->report->groups);
    add_detail_columns(table, side->report->groups);
    table_add_column(table, (Column){"remark", side->report->remark_heading});
}

static void fill_ratios(const SideBySide *side, const Group *const *row)
{
    for (guint i = 0; i < side->ratios->len; i++) {
        const EventRatio *ratio = &g_array_index(side->ratios, EventRatio, i);
        const Group *above = row[ratio->numerator], *below = row[ratio->denominator];
        if (above && below)
            table_set_real(side->table, ratio->name,
                           sum_value(above->period) / sum_value(below->period) *
                               (ratio->is_percentage ? 100 : 1));
    }
}

/* Time on a CPU may be several events, side by side, so only the others are named. */
static void set_topic(Topic *topic, const SideBySide *side, const Group *const *row,
                      const Group *group)
{
    const Report *report = side->report;
    const Profile *profile = report->analysis->profile;
    const Query *query = &report->view->query;
    for (size_t i = 0; i < report->groups->key_count; i++) {
        const Key *key = report->groups->keys[i];
        if (!key->revises_values)
            topic_set_key(topic, key->name, group->values[i]);
        if (key_details(key)->describe)
            key_details(key)->describe(topic, report->analysis, query, group, group->values[i]);
    }
    EventId event = group->event, blocking;
    if (profile_find_event(profile, BLOCKING_EVENT, &blocking) && row[blocking])
        event = blocking;
    if (event_is_of_spells(profile_event(profile, event)))
        topic_set_fact(topic, "event", profile_event(profile, event)->name);
}

static void add_side_row(const SideBySide *side, const Group *const *row)
{
    const Report *report = side->report;
    Table *table = side->table;
    g_auto(Group) first = {0};
    table_add_row(table);
    for (guint i = 0; i < side->events->len; i++) {
        EventId leader = g_array_index(side->events, EventId, i);
        Group sum = joint_in_row(side, row, leader);
        if (sum.heaviest.count)
            table_set_real(table, event_column(leader).text, joint_percent(side, &sum));
        if (first.heaviest.count)
            group_clear(&sum);
        else
            first = sum;
    }
    g_assert(first.heaviest.count);
    if (side->events->len == 1 && !event_at(side, 0)->shares_only)
        table_set_whole(table, "samples", sum_rounded(first.samples));
    if (side->events->len == 1 && event_is_of_spells(event_at(side, 0)))
        table_set_real(table, "seconds", sum_value(first.period) / 1e9);
    fill_ratios(side, row);
    fill_keys(table, report, &first);
    set_topic(table_topic(table), side, row, &first);
    if (report->remark)
        table_set_text(table, "remark", report->remark(report, row[first.event]));
}

static Table *add_side_by_side(Result *result, const char *title, const Report *report,
                               EventKind kind)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(EventId));
    g_autoptr(GArray) ratios = event_ratios(report->analysis->profile);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    g_auto(Twins) twins = twins_find(report->analysis->profile, report->groups->totals);
    SideBySide side = {report, .twins = twins, .events = events, .ratios = ratios, .rows = rows};
    interner_init(&side.row_ids, sizeof(char *[MOST_KEYS]), sizeof(char *[MOST_KEYS]));
    gather_rows(&side, kind);
    uint32_t hidden = side.row_ids.count - rows->len;
    interner_clear(&side.row_ids);
    if (rows->len == 0)
        return NULL;
    if (report->groups->keys[0] == &key_time)
        g_ptr_array_sort(rows, compare_times);

    side.table = result_add_table(result, event_kind_label(kind), FOR_PEOPLE);
    if (title)
        table_set_title(side.table, "%s", title);
    add_side_columns(&side);
    for (guint i = 0; i < rows->len; i++)
        add_side_row(&side, rows->pdata[i]);
    if (hidden && !view_is_overview(report->view))
        table_add_note(side.table, "%s more row%s; --limit 0 shows all.", text_grouped(hidden).text,
                       text_plural(hidden));
    return side.table;
}

Table *report_add_running(Result *result, const char *title, const Report *report)
{
    return add_side_by_side(result, title, report, EVENT_TIME);
}

Table *report_add_asleep(Result *result, const char *title, const Report *report)
{
    return add_side_by_side(result, title, report, EVENT_WAIT);
}

Table *report_add_holding(Result *result, const char *title, const Report *report)
{
    return add_side_by_side(result, title, report, EVENT_HOLDING);
}

bool report_add(Result *result, Analysis *analysis, const View *view, GError **error)
{
    g_autoptr(Groups) groups = groups_new(analysis, &view->query, error);
    if (!groups)
        return false;
    Report report = {analysis, view, groups,
                     groups->keys[0] == &key_time ? USUAL_SLICES : USUAL_ROWS};
    report_add_for_machines(result, "report", &report);
    if (view_is_for_people(view)) {
        report_add_running(result, NULL, &report);
        report_add_asleep(result, "Off the CPU", &report);
        report_add_holding(result, "In critical sections", &report);
    }
    return true;
}
