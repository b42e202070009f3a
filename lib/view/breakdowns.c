/* The overview's groups once more, with `time` as a last key. */
#include "view/breakdowns.h"

#include "analysis/holds.h"
#include "view/details.h"
#include "view/phrases.h"

enum { USUAL_ROWS = 10 }; /* for each event; a page gets many times as many */

/* A row that has this much of any one slice is kept, so no stretch lacks a row that has as much. */
static const double NOTABLE_SHARE = 0.005;

typedef struct {
    PageTimeline *timeline;
    Analysis *analysis;
    size_t row_limit;
    SliceSum *totals; /* by event, and then by slice */
} Builder;

/* The groups that differ only in their time. */
typedef struct {
    const char *values[MOST_KEYS];
    uint64_t event;
    const Group *heaviest;
    double period;
    GPtrArray *groups;
} SlicedRow;

static bool has_times(const Builder *builder)
{
    return builder->timeline->count > 1;
}

static Groups *groups_in_time(const Builder *builder, Query query, const char *const *keys,
                              GError **error)
{
    const char *all[MOST_KEYS + 1] = {0};
    size_t count = g_strv_length((char **)keys);
    memcpy(all, keys, count * sizeof *keys);
    all[count] = has_times(builder) ? key_time.name : NULL;
    query.interval = builder->timeline->interval;
    return groups_by(builder->analysis, &query, all, error);
}

static size_t own_key_count(const Builder *builder, const Groups *groups)
{
    return groups->key_count - has_times(builder);
}

static uint32_t slice_of(const Builder *builder, const Groups *groups, const Group *group)
{
    return has_times(builder)
               ? page_timeline_slice_named(builder->timeline, group->values[groups->key_count - 1])
               : 0;
}

static SliceSum *totals_of(const Builder *builder, EventId event)
{
    return &builder->totals[(size_t)event * builder->timeline->count];
}

static int compare_rows(const void *left, const void *right)
{
    const SlicedRow *a = left, *b = right;
    if (a->event != b->event)
        return a->event < b->event ? -1 : 1;
    return (a->period < b->period) - (a->period > b->period);
}

static void row_clear(void *row)
{
    g_ptr_array_unref(((SlicedRow *)row)->groups);
}

/* By event, and then by falling period. */
static GArray *rows_of(const Builder *builder, const Groups *groups)
{
    g_auto(Interner) rows;
    interner_init(&rows, offsetof(SlicedRow, heaviest), sizeof(SlicedRow));
    for (guint i = 0; i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        SlicedRow key = {.event = group->event};
        memcpy(key.values, group->values, own_key_count(builder, groups) * sizeof *key.values);
        SlicedRow *row = interner_get(&rows, &key, offsetof(SlicedRow, heaviest));
        row->heaviest = row->heaviest ?: group;
        row->groups = row->groups ?: g_ptr_array_new();
        row->period += sum_value(group->period);
        g_ptr_array_add(row->groups, (void *)group);
    }
    GArray *list = interner_list(&rows, g_array_new(FALSE, FALSE, sizeof(SlicedRow)));
    g_array_set_clear_func(list, row_clear);
    g_array_sort(list, compare_rows);
    return list;
}

static bool is_ever_notable(const Builder *builder, const Groups *groups, const SlicedRow *row)
{
    for (guint i = 0; i < row->groups->len; i++) {
        const Group *group = row->groups->pdata[i];
        const SliceSum *total = &totals_of(builder, group->event)[slice_of(builder, groups, group)];
        if (sum_value(group->period) >= NOTABLE_SHARE * total->period)
            return true;
    }
    return false;
}

/* A stall is described in words. The details of other keys are figures of the whole recording. */
static Breakdown *start_breakdown(const Builder *builder, const char *name, const Groups *groups)
{
    Breakdown *breakdown = page_timeline_add_breakdown(builder->timeline, name);
    table_add_column(breakdown->table, (Column){"event"});
    for (size_t i = 0; i < own_key_count(builder, groups); i++) {
        table_add_column(breakdown->table, (Column){groups->keys[i]->name});
        for (const Column *detail = key_details(&key_stall)->columns;
             groups->keys[i] == &key_stall && detail->name; detail++)
            table_add_column(breakdown->table, *detail);
    }
    return breakdown;
}

static SliceSum *start_row(const Builder *builder, Breakdown *breakdown, const Groups *groups,
                           const SlicedRow *row)
{
    SliceSum *sums = breakdown_add_row(breakdown, builder->timeline);
    table_set_text(breakdown->table, "event",
                   profile_event(builder->analysis->profile, (EventId)row->event)->name);
    for (size_t i = 0; i < own_key_count(builder, groups); i++)
        table_set_text(breakdown->table, groups->keys[i]->name,
                       *row->values[i] ? row->values[i] : key_details(groups->keys[i])->unknown);
    return sums;
}

static void add_row(const Builder *builder, Breakdown *breakdown, const Query *query,
                    const Groups *groups, const SlicedRow *row)
{
    SliceSum *sums = start_row(builder, breakdown, groups, row);
    if (table_find_column(breakdown->table, key_stall.name) >= 0)
        key_details(&key_stall)->fill(breakdown->table, builder->analysis, query, row->heaviest);
    for (guint i = 0; i < row->groups->len; i++) {
        const Group *group = row->groups->pdata[i];
        slice_sum_add(&sums[slice_of(builder, groups, group)],
                      (SliceSum){sum_value(group->samples), sum_value(group->period)});
    }
}

static bool add_breakdown(const Builder *builder, const char *name, const Query *query,
                          const char *const *keys, size_t limit, GError **error)
{
    g_autoptr(Groups) groups = groups_in_time(builder, *query, keys, error);
    if (!groups)
        return false;
    g_autoptr(GArray) rows = rows_of(builder, groups);
    Breakdown *breakdown = start_breakdown(builder, name, groups);
    for (size_t i = 0, rank = 0; i < rows->len; i++) {
        const SlicedRow *row = &g_array_index(rows, SlicedRow, i);
        rank = i > 0 && row[-1].event == row->event ? rank + 1 : 0;
        if (rank < limit || is_ever_notable(builder, groups, row))
            add_row(builder, breakdown, query, groups, row);
    }
    if (table_row_count(breakdown->table) < rows->len)
        table_add_note(breakdown->table, "Rows with less than 0.5%% may be missing.");
    return true;
}

/* What percentages refer to, for the events that the query chooses. */
static bool count_totals(const Builder *builder, const Query *query, GError **error)
{
    g_autoptr(Groups) groups = groups_in_time(builder, *query, (const char *[]){NULL}, error);
    for (guint i = 0; groups && i < groups->groups->len; i++) {
        const Group *group = groups_at(groups, i);
        totals_of(builder, group->event)[slice_of(builder, groups, group)] =
            (SliceSum){sum_value(group->samples), sum_value(group->period)};
    }
    return groups;
}

static void add_totals(const Builder *builder)
{
    const Profile *profile = builder->analysis->profile;
    Breakdown *totals = page_timeline_add_breakdown(builder->timeline, "totals");
    table_add_columns(totals->table, (const Column[]){{"event"}, {"kind"}}, 2);
    for (EventId id = 0; id < profile->events->len; id++) {
        const Event *event = profile_event(profile, id);
        memcpy(breakdown_add_row(totals, builder->timeline), totals_of(builder, id),
               builder->timeline->count * sizeof(SliceSum));
        table_set_text(totals->table, "event", event->name);
        table_set_text(totals->table, "kind", event_kind_label(event->kind));
    }
}

/* What a holder did, with one share for a holder of whom nothing is known. */
static GArray *list_doings(const Shares *doings)
{
    GArray *list = shares_list(doings);
    if (list->len == 0)
        g_array_append_vals(list, &(Share){"", 100}, 1);
    return list;
}

/* A holder has a row for each thing that it did. */
static void add_holder(const Builder *builder, Breakdown *holders, const Query *query,
                       const Groups *groups, const SlicedRow *row)
{
    const Hold *hold = portion_hold(builder->analysis, group_portion(row->heaviest, 0));
    size_t first = table_row_count(holders->table);
    g_auto(Interner) doings; /* in the order of their rows */
    interner_init(&doings, sizeof(char *), sizeof(char *));
    for (guint i = 0; i < row->groups->len; i++) {
        const Group *group = row->groups->pdata[i];
        g_autoptr(Shares) shares = holder_doings(builder->analysis, query, group);
        g_autoptr(GArray) list = list_doings(shares);
        for (guint k = 0; k < list->len; k++) {
            const Share *share = &g_array_index(list, Share, k);
            const char *doing = string_pool_keep(builder->analysis->strings, share->name);
            size_t place = first + interner_add(&doings, &doing, sizeof doing);
            if (place == table_row_count(holders->table)) {
                start_row(builder, holders, groups, row);
                table_set_text(holders->table, "blocked",
                               hold->flags & HOLD_UNTIL ? "until" : "by");
                table_set_text(holders->table, "doing", doing);
            }
            SliceSum *sums = breakdown_row(holders, builder->timeline, place);
            sums[slice_of(builder, groups, group)].period +=
                sum_value(group->period) * share->percent / 100;
        }
    }
}

/* No filter applies: those on threads and code are about the waiters, and would hide holders. */
static bool add_holders(const Builder *builder, Query query, GError **error)
{
    const Profile *profile = builder->analysis->profile;
    EventId blocking;
    if (!profile_has_holders(profile) || !profile_find_event(profile, BLOCKING_EVENT, &blocking))
        return true;
    query.filters = (Filters){.events = (char *[]){BLOCKING_EVENT, NULL}};
    g_autoptr(Groups) groups =
        groups_in_time(builder, query, (const char *[]){"lock", "holder", NULL}, error);
    if (!groups)
        return false;
    g_autoptr(GArray) rows = rows_of(builder, groups);
    Breakdown *holders = start_breakdown(builder, "holders", groups);
    table_add_columns(holders->table, (const Column[]){{"blocked"}, {"doing"}}, 2);
    for (guint i = 0; i < rows->len; i++)
        add_holder(builder, holders, &query, groups, &g_array_index(rows, SlicedRow, i));
    query.filters.only_stalls = true;
    return add_breakdown(builder, "holder_stalls", &query,
                         (const char *[]){"lock", "holder", "stall", NULL}, SIZE_MAX, error);
}

static bool has_chosen_waits(const Builder *builder)
{
    const Profile *profile = builder->analysis->profile;
    for (EventId id = 0; id < profile->events->len; id++)
        for (uint32_t slice = 0; slice < builder->timeline->count; slice++)
            if (profile_event(profile, id)->kind == EVENT_WAIT &&
                totals_of(builder, id)[slice].period > 0)
                return true;
    return false;
}

/* Without times the page shows the overview's own tables of these. */
static bool add_for_stretches(const Builder *builder, const Query *query, GError **error)
{
    if (!has_times(builder))
        return true;
    return add_breakdown(builder, "functions", query, (const char *[]){"image", "symbol", NULL},
                         builder->row_limit, error) &&
           (!has_chosen_waits(builder) ||
            add_breakdown(builder, "waits", query, (const char *[]){"reason", NULL}, SIZE_MAX,
                          error));
}

static bool add_stalls(const Builder *builder, Query query, GError **error)
{
    bool has_causes = profile_has_data_addresses(builder->analysis->profile);
    query.filters.only_stalls = true;
    return (!(has_causes || has_times(builder)) ||
            add_breakdown(builder, "stalls", &query, (const char *[]){"stall", NULL},
                          builder->row_limit, error)) &&
           (!has_causes || add_breakdown(builder, "causes", &query, (const char *[]){"cause", NULL},
                                         SIZE_MAX, error));
}

bool breakdowns_add(PageTimeline *timeline, Analysis *analysis, const View *view, GError **error)
{
    const Query *query = &view->query;
    g_autofree SliceSum *totals =
        g_new0(SliceSum, (size_t)analysis->profile->events->len * timeline->count);
    Builder builder = {timeline, analysis, view_row_limit(view, USUAL_ROWS), totals};
    Query whole = query_of_threads(query);
    whole.filters.events = query->filters.events;
    if (!count_totals(&builder, &whole, error))
        return false;
    add_totals(&builder);
    return add_for_stretches(&builder, query, error) && add_stalls(&builder, *query, error) &&
           add_breakdown(&builder, "locks", query, (const char *[]){"lock", "caller", NULL},
                         SIZE_MAX, error) &&
           add_holders(&builder, *query, error);
}
