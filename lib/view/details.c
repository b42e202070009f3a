#include "view/details.h"

#include "analysis/holds.h"
#include "analysis/keys/line_labels.h"
#include "analysis/line_usage.h"
#include "analysis/lock_usage.h"
#include "analysis/waits.h"
#include "base/text.h"
#include "profile/slices.h"
#include "view/evidence.h"
#include "view/phrases.h"

enum { MOST_OFFSETS = 8, MOST_FIELDS = 4, MOST_FUNCTIONS = 2 };

static const Column level_columns[] = {{"latency", "mean latency", COLUMN_REAL}, {NULL}};

static void fill_level(Table *table, G_GNUC_UNUSED Analysis *analysis,
                       G_GNUC_UNUSED const Query *query, const Group *group)
{
    if (sum_value(group->weight) > 0)
        table_set_real(table, "latency", sum_value(group->weight) / sum_value(group->samples));
}

static const Column stall_columns[] = {
    {"kind"},
    {"confidence", .audience = FOR_MACHINES},
    {"address", .type = COLUMN_ADDRESS, .audience = FOR_MACHINES},
    {"line"},
    {"instruction", .audience = FOR_MACHINES},
    {"field", .audience = FOR_MACHINES},
    {"subject", "waiting on", .audience = FOR_PEOPLE},
    {"cause", .audience = FOR_MACHINES},
    {"evidence", .audience = FOR_MACHINES},
    {NULL},
};

static void fill_stall(Table *table, Analysis *analysis, const Query *query, const Group *group)
{
    const Portion *portion = &group->heaviest;
    const Suspect *suspect = portion->suspect;
    if (!suspect)
        return;
    SourceLine line = portion_line(analysis, query->raw ? &(Portion){portion->count} : portion);
    table_set_text(table, "kind",
                   table->audience == FOR_PEOPLE ? suspect_label(analysis, suspect)
                                                 : instruction_kind_name(suspect->kind));
    table_set_text(table, "confidence",
                   confidence_name(analysis_judge(analysis, suspect).confidence));
    Cause cause = analysis_cause(analysis, suspect);
    table_set_text(table, "cause", cause_name(cause.kind));
    table_set_text(table, "evidence", cause_evidence(analysis, &cause));
    table_set_whole(table, "address", suspect->instruction->address);
    table_set_text(table, "line",
                   table->audience == FOR_PEOPLE && !query->raw
                       ? portion_own_line(analysis, portion)
                       : line_label(analysis, portion_site(analysis, portion)->image, line));
    table_set_text(table, "instruction", portion_instruction(analysis, query, portion));
    table_set_text(table, "field", field_name(portion_field(analysis, portion)));
    table_set_text(table, "subject", portion_subject(analysis, query, portion));
}

void details_set_wait_lengths(Table *table, const Group *group)
{
    WaitLengths lengths = wait_lengths(group);
    table_set_real(table, "longest", lengths.longest / 1e6);
    table_set_real(table, "p99", lengths.p99 / 1e6);
}

void details_set_function(Topic *topic, const char *name)
{
    static const char *const stand_ins[] = {"", UNSAMPLED_NAME, UNTIL_RELEASE_NAME, FREE_LOCK_NAME,
                                            NULL};
    if (name && !g_strv_contains(stand_ins, name))
        topic_set_fact(topic, "function", name);
}

void details_set_time(Topic *topic, double from, double until)
{
    g_autofree char *range =
        g_strdup_printf("%ss,%ss", text_decimal(from, 3).text, text_decimal(until, 3).text);
    topic_set_fact(topic, "time", range);
}

static const Column lock_columns[] = {
    {"likely"},
    {"family"},
    {"locks", .type = COLUMN_COUNT},
    {"skew", .type = COLUMN_REAL},
    {"hottest"},
    {"callers"},
    {"longest", "longest ms", COLUMN_REAL},
    {"p99", "p99 ms", COLUMN_REAL},
    {NULL},
};

/* People are not shown what the lock's label already says. */
static void fill_lock(Table *table, Analysis *analysis, const Query *query, const Group *group)
{
    LockUsage usage = lock_usage(analysis, group);
    bool is_brief = table->audience == FOR_PEOPLE;
    bool label_says_it = is_brief && !usage.row->is_named;
    table_set_text(table, "likely", usage.row->likely);
    details_set_wait_lengths(table, group);
    if (!label_says_it)
        table_set_text(table, "family", usage.row->family->name);
    if (usage.members > 0)
        table_set_whole(table, "locks", usage.members);
    if (!is_brief || usage.members > 1)
        table_set_real(table, "skew", usage.skew);
    if (!is_brief || g_strcmp0(usage.hottest, usage.row->label) != 0)
        table_set_text(table, "hottest", usage.hottest);
    if (is_brief && ((label_says_it && !usage.row->takers) || query_has_key(query, &key_caller)))
        return;
    g_autoptr(Shares) callers = lock_callers(analysis, group);
    g_autofree char *text = shares_text(callers);
    table_set_text(table, "callers", text);
}

static const Column reason_columns[] = {
    {"where"}, {"longest", "longest ms", COLUMN_REAL}, {"p99", "p99 ms", COLUMN_REAL}, {NULL}};

static void fill_reason(Table *table, Analysis *analysis, const Query *query, const Group *group)
{
    details_set_wait_lengths(table, group);
    if (query_fixes_key(query, &key_lock) || query_has_key(query, &key_caller))
        return;
    g_autoptr(Shares) places = wait_places(analysis, group);
    g_autofree char *text = shares_text(places);
    table_set_text(table, "where", text);
}

static const Column holder_columns[] = {{"inferred", .type = COLUMN_PERCENT}, {"doing"}, {NULL}};

static void fill_holder(Table *table, Analysis *analysis, const Query *query, const Group *group)
{
    double inferred = holder_inferred(analysis, group);
    if (inferred > 0 || table->audience != FOR_PEOPLE)
        table_set_real(table, "inferred", inferred);
    g_autoptr(Shares) doings = holder_doings(analysis, query, group);
    g_autofree char *text = shares_text(doings);
    table_set_text(table, "doing", text);
}

static const Column line_columns[] = {
    {"sharing"},
    {"threads", .type = COLUMN_COUNT},
    {"reads", .type = COLUMN_COUNT},
    {"writes", .type = COLUMN_COUNT},
    {"offsets", "offsets (threads)"},
    {"fields"},
    {"functions"},
    {"address", .type = COLUMN_ADDRESS, .audience = FOR_MACHINES},
    {NULL},
};

/* "0, 8 (2)" has one thread at offset 0, and two at offset 8. */
static char *list_offsets(const uint32_t *threads_at, unsigned size)
{
    GString *text = g_string_new(NULL);
    for (unsigned offset = 0, shown = 0; offset < size; offset++) {
        if (!threads_at[offset])
            continue;
        if (shown++ == MOST_OFFSETS)
            return g_string_free(g_string_append(text, ", ..."), FALSE);
        g_string_append_printf(text, "%s%u", text->len ? ", " : "", offset);
        if (threads_at[offset] > 1)
            g_string_append_printf(text, " (%u)", threads_at[offset]);
    }
    return g_string_free(text, FALSE);
}

static void fill_line(Table *table, Analysis *analysis, const Query *query, const Group *group)
{
    g_auto(LineUsage) usage = line_usage(analysis, query, group);
    g_autofree char *offsets = list_offsets(usage.threads_at, query_line_size(query));
    g_autofree char *fields = shares_names(usage.fields, MOST_FIELDS);
    g_autofree char *functions = shares_names(usage.functions, MOST_FUNCTIONS);
    bool is_open = usage.line->sharing == SHARING_UNKNOWN && table->audience == FOR_PEOPLE;
    table_set_text(table, "sharing", is_open ? "?" : sharing_name(usage.line->sharing));
    table_set_whole(table, "threads", usage.threads);
    table_set_whole(table, "reads", sum_rounded((Sum){.split = usage.reads}));
    table_set_whole(table, "writes", sum_rounded((Sum){.split = usage.writes}));
    table_set_text(table, "offsets", offsets);
    table_set_text(table, "fields", fields);
    table_set_text(table, "functions", functions);
    table_set_whole(table, "address", usage.line->start.address);
}

static void describe_function(Topic *topic, G_GNUC_UNUSED Analysis *analysis,
                              G_GNUC_UNUSED const Query *query, G_GNUC_UNUSED const Group *group,
                              const char *value)
{
    details_set_function(topic, value);
}

static void describe_instruction(Topic *topic, Analysis *analysis, G_GNUC_UNUSED const Query *query,
                                 const Group *group, G_GNUC_UNUSED const char *value)
{
    const Suspect *suspect = group->heaviest.suspect;
    const Site *site = portion_site(analysis, &group->heaviest);
    details_set_function(
        topic, !suspect || suspect->symbol == site->symbol ? site->name : suspect->symbol->name);
    if (suspect)
        topic_set_fact(topic, "target", text_hex(suspect->instruction->address).text);
}

static void describe_slice(Topic *topic, Analysis *analysis, const Query *query,
                           G_GNUC_UNUSED const Group *group, const char *value)
{
    const Origin *origin = &analysis->profile->origin;
    double start = g_ascii_strtod(value, NULL);
    if (origin->interval)
        details_set_time(topic, start, start + shown_interval(origin, query->interval) / 1e3);
}

const KeyDetails *key_details(const Key *key)
{
    static const KeyDetails all[] = {
        {&key_symbol, "[unknown]", .describe = describe_function},
        {&key_line, "[no line]", .describe = describe_instruction},
        {&key_field, "[no field]", .describe = describe_instruction},
        {&key_cause, "[unknown]"},
        {&key_caller, "[no caller]", .describe = describe_function},
        {&key_level, "[unknown]", level_columns, fill_level},
        {&key_stall, "[unknown]", stall_columns, fill_stall, describe_instruction},
        {&key_lock, NULL, lock_columns, fill_lock},
        {&key_partition, "[unknown]"},
        {&key_reason, NULL, reason_columns, fill_reason},
        {&key_holder, "[unknown]", holder_columns, fill_holder, describe_function},
        {&key_cacheline, NULL, line_columns, fill_line},
        {&key_time, .describe = describe_slice},
        {NULL},
    };
    const KeyDetails *details = all;
    while (details->key && details->key != key)
        details++;
    return details;
}
