/* The overview's account of locks: by family, the hottest ones, and time off the CPU. */
#include "analysis/keys.h"
#include "analysis/report.h"
#include "analysis/shares.h"
#include "analysis/views.h"
#include "base/text.h"
#include "locks/answers.h"

enum { USUAL_FAMILIES = 8, USUAL_LOCKS = 10, USUAL_WAITS = 10 };

typedef struct {
    const char *name;
    double samples;
    double period;
    double phases[PHASE_COUNT];
    Shares *callers;
} FamilySum;

typedef struct {
    Result *result;
    Analysis *analysis;
    const Query *query;
    Groups *locks;
} Section;

static void family_sum_clear(void *data)
{
    shares_free(((FamilySum *)data)->callers);
}

static int compare_families(const void *left, const void *right)
{
    const FamilySum *a = left, *b = right;
    return (b->period > a->period) - (b->period < a->period) ?: strcmp(a->name, b->name);
}

static void add_portion(const Section *section, GArray *families, Interner *ids,
                        const Portion *portion)
{
    Locks *locks = section->analysis->locks;
    const char *name =
        locks_identify(locks, &portion->count->key, portion->suspect).row->family->name;
    uint32_t id = interner_add(ids, &(uint64_t){(uintptr_t)name}, sizeof(uint64_t));
    if (id == families->len)
        g_array_append_vals(families, &(FamilySum){name, .callers = shares_new()}, 1);
    FamilySum *family = &g_array_index(families, FamilySum, id);
    Activity activity = locks_activity(locks, &portion->count->key, portion->suspect);
    family->samples += (double)portion->count->amount.samples * portion_share(portion);
    family->period += portion_period(portion);
    family->phases[activity.phase] += portion_period(portion);
    shares_add(family->callers, activity.caller, portion_period(portion));
}

/* Largest first. */
static GArray *sum_families(const Section *section, EventId event)
{
    GArray *families = g_array_new(FALSE, FALSE, sizeof(FamilySum));
    g_array_set_clear_func(families, family_sum_clear);
    g_auto(Interner) ids;
    interner_init(&ids, sizeof(uint64_t), sizeof(uint64_t));
    for (guint i = 0; i < section->locks->groups->len; i++) {
        const Group *group = groups_at(section->locks, i);
        for (guint k = 0; group->event == event && k < group->portions->len; k++)
            add_portion(section, families, &ids, &g_array_index(group->portions, Portion, k));
    }
    g_array_sort(families, compare_families);
    return families;
}

static Table *add_family_table(Result *result, Audience audience)
{
    static const Column columns[] = {
        {"event", .audience = FOR_MACHINES},
        {"percent", "share", COLUMN_PERCENT},
        {"acquiring", .type = COLUMN_PERCENT},
        {"spinning", .type = COLUMN_PERCENT},
        {"releasing", .type = COLUMN_PERCENT},
        {"family"},
        {"samples", .type = COLUMN_REAL, .audience = FOR_MACHINES},
        {"period", .type = COLUMN_COUNT, .audience = FOR_MACHINES},
        {"callers"},
    };
    Table *table =
        result_add_table(result, audience == FOR_PEOPLE ? "locks" : "lock_families", audience);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

/* Returns the event's share that is lock time, the families without a row included. */
static double add_families(const Section *section, Table *table, EventId id)
{
    const Event *event = profile_event(section->analysis->profile, id);
    g_autoptr(GArray) families = sum_families(section, id);
    double whole = (double)section->locks->totals[id].period, period = 0;
    for (guint i = 0; i < families->len; i++) {
        const FamilySum *family = &g_array_index(families, FamilySum, i);
        period += family->period;
        if (i >= query_row_limit(section->query, USUAL_FAMILIES))
            continue;
        g_autofree char *callers = shares_text(family->callers);
        table_add_row(table);
        table_set_text(table, "event", event->name);
        table_set_text(table, "family", family->name);
        table_set_real(table, "percent", percent_of(family->period, whole));
        for (int phase = PHASE_ACQUIRING; phase < PHASE_COUNT; phase++)
            if (family->phases[phase] > 0 || table->audience != FOR_PEOPLE)
                table_set_real(table, phase_name(phase), percent_of(family->phases[phase], whole));
        table_set_text(table, "callers", callers);
        if (!event->shares_only) {
            table_set_real(table, "samples", family->samples);
            table_set_whole(table, "period", (uint64_t)fmin(family->period + 0.5, 0x1p63));
        }
    }
    return percent_of(period, whole);
}

/* The first event of time that has lock time, or failing that any other but waits. Else NULL. */
static const Group *main_group(const Section *section)
{
    const Group *found = NULL;
    for (guint i = 0; i < section->locks->groups->len; i++) {
        const Group *group = groups_at(section->locks, i);
        EventKind kind = profile_event(section->analysis->profile, group->event)->kind;
        if (kind == EVENT_TIME)
            return group;
        found = found ?: kind == EVENT_WAIT ? NULL : group;
    }
    return found;
}

static Table *last_table(const Result *result)
{
    return result->tables->pdata[result->tables->len - 1];
}

static void add_for_people(const Section *section)
{
    const Profile *profile = section->analysis->profile;
    const Group *first = main_group(section);
    if (first) {
        Table *table = add_family_table(section->result, FOR_PEOPLE);
        double percent = add_families(section, table, first->event);
        const char *event =
            profile->events->len > 1 ? profile_event(profile, first->event)->name : NULL;
        table_set_title(table, "Locks: %s%% of all samples%s%s", text_decimal(percent, 1).text,
                        event ? " of " : "", event ?: "");
    }
    if (section->locks->groups->len == 0)
        return;
    /* With neither callers nor addresses, the locks would only repeat the families. */
    if (profile->origin.has_stacks || profile->accesses.count > 1) {
        Report report = {section->analysis, section->query, section->locks,
                         query_row_limit(section->query, USUAL_LOCKS)};
        report_add_for_people(section->result, "Hottest locks", &report);
        if (g_str_equal(last_table(section->result)->name, "asleep"))
            table_set_title(last_table(section->result), "Asleep on locks");
    }
    const char *advice = lock_advice(section->analysis);
    if (advice)
        table_add_note(last_table(section->result), "%c%s.", g_ascii_toupper(*advice), advice + 1);
}

static void add_for_machines(const Section *section)
{
    Table *table = add_family_table(section->result, FOR_MACHINES);
    for (guint i = 0; i < section->locks->groups->len; i++) {
        const Group *group = groups_at(section->locks, i);
        if (i == 0 || group[-1].event != group->event)
            add_families(section, table, group->event);
    }
    report_add_for_machines(section->result, "locks",
                            &(Report){section->analysis, section->query, section->locks,
                                      query_row_limit(section->query, USUAL_LOCKS)});
}

static bool has_waits(const Section *section)
{
    const Profile *profile = section->analysis->profile;
    for (EventId id = 0; id < profile->events->len; id++)
        if (profile_event(profile, id)->kind == EVENT_WAIT && section->locks->totals[id].period)
            return true;
    return false;
}

static bool add_waits(const Section *section, GError **error)
{
    const Profile *profile = section->analysis->profile;
    bool lacks_stacks = waits_lack_stacks(profile);
    const char *const by_thread[] = {"comm", "tid", "reason", NULL}, *const by_reason[] = {"reason",
                                                                                           NULL};
    g_autoptr(Groups) waits =
        groups_by(section->analysis, section->query,
                  lacks_stacks && profile->kept & KEEP_TID ? by_thread : by_reason, error);
    if (!waits)
        return false;
    Report report = {section->analysis, section->query, waits,
                     query_row_limit(section->query, USUAL_WAITS)};
    if (!(section->query->wants & WANT_PEOPLE)) {
        report_add_for_machines(section->result, "waits", &report);
    } else if (waits->groups->len > 0) {
        report_add_for_people(section->result, "Off the CPU", &report);
        if (lacks_stacks)
            table_add_note(last_table(section->result), "No reasons are known: " WAIT_ADVICE ".");
    }
    return true;
}

bool overview_add_locks(Result *result, Analysis *analysis, const Query *query, Groups *locks,
                        GError **error)
{
    Section section = {result, analysis, query, locks};
    (query->wants & WANT_PEOPLE ? add_for_people : add_for_machines)(&section);
    return !has_waits(&section) || add_waits(&section, error);
}
