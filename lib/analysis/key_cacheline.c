/* The key that says which cache line a sample touched, and how threads use that line. */
#include "analysis/filter.h"
#include "analysis/keys.h"
#include "analysis/shares.h"
#include "base/text.h"
#include "fields/fields.h"
#include "locks/answers.h"
#include "locks/data_names.h"

enum { MOST_OFFSETS = 8, MOST_FIELDS = 4 };

typedef struct {
    uint64_t offset;
    uint64_t tid;
} Visitor;

static const CacheLine *line_of(Analysis *analysis, const Query *query, const SampleKey *sample)
{
    return locks_line(analysis->locks, sample, query_line_size(query));
}

static const char *cacheline_value(Analysis *analysis, const Query *query, const Portion *portion)
{
    const CacheLine *line = line_of(analysis, query, &portion->count->key);
    return line ? line->label : NULL;
}

static const Access *access_of(const Analysis *analysis, const Portion *portion)
{
    return profile_access(analysis->profile, portion->count->key.access);
}

/* A static's own type knows best. Otherwise the instruction may know what it touches. */
static void add_field(Analysis *analysis, const Portion *portion, Shares *fields)
{
    const Access *access = access_of(analysis, portion);
    const Suspect *suspect = portion->suspect;
    if (data_variable(analysis->images, access)) {
        g_autofree char *place = data_place(analysis->profile, analysis->images, access);
        shares_add(fields, place, portion_period(portion));
    } else if (suspect && instruction_accesses_memory(suspect->instruction)) {
        const Field *field =
            image_field_at(portion_image(analysis, portion), suspect->symbol, suspect->instruction);
        shares_add(fields, field ? field->name : NULL, portion_period(portion));
    }
}

static int compare_offsets(const void *left, const void *right)
{
    const Visitor *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* "0, 8 (2)" has one thread at offset 0, and two at offset 8. */
static char *list_offsets(const Interner *visitors)
{
    g_autoptr(GArray) list = interner_list(visitors, g_array_new(FALSE, FALSE, sizeof(Visitor)));
    g_array_sort(list, compare_offsets);
    const Visitor *sorted = (const Visitor *)(void *)list->data;
    GString *text = g_string_new(NULL);
    for (uint32_t first = 0, end = 1, shown = 0; first < visitors->count; end++) {
        if (end < visitors->count && sorted[end].offset == sorted[first].offset)
            continue;
        if (shown++ == MOST_OFFSETS)
            return g_string_free(g_string_append(text, ", ..."), FALSE);
        g_string_append_printf(text, "%s%u", first ? ", " : "", (unsigned)sorted[first].offset);
        if (end - first > 1)
            g_string_append_printf(text, " (%u)", end - first);
        first = end;
    }
    return g_string_free(text, FALSE);
}

static void describe_users(Analysis *analysis, const Query *query, const Group *group, Table *table)
{
    g_auto(Interner) visitors;
    g_auto(Interner) threads;
    interner_init(&visitors, sizeof(Visitor), sizeof(Visitor));
    interner_init(&threads, sizeof(uint64_t), sizeof(uint64_t));
    double samples[2] = {0};
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = &g_array_index(group->portions, Portion, i);
        const Access *access = access_of(analysis, portion);
        Visitor visitor = {
            access->address % query_line_size(query),
            (uint32_t)profile_thread(analysis->profile, portion->count->key.thread)->tid};
        interner_add(&visitors, &visitor, sizeof visitor);
        interner_add(&threads, &visitor.tid, sizeof visitor.tid);
        samples[(access->flags & ACCESS_WRITE) != 0] +=
            (double)portion->count->amount.samples * portion_share(portion);
    }
    g_autofree char *offsets = list_offsets(&visitors);
    table_set_whole(table, "threads", threads.count);
    table_set_whole(table, "reads", (uint64_t)fmin(samples[0] + 0.5, 0x1p63));
    table_set_whole(table, "writes", (uint64_t)fmin(samples[1] + 0.5, 0x1p63));
    table_set_text(table, "offsets", offsets);
}

static void describe_cacheline(Analysis *analysis, const Query *query, const Group *group,
                               G_GNUC_UNUSED const char *value, Table *table)
{
    const CacheLine *line = line_of(analysis, query, &group->heaviest.count->key);
    bool is_open = line->sharing == SHARING_UNKNOWN && table->audience == FOR_PEOPLE;
    table_set_text(table, "sharing", is_open ? "?" : sharing_name(line->sharing));
    table_set_whole(table, "address", line->start.address);
    describe_users(analysis, query, group, table);
    g_autoptr(Shares) fields = shares_new();
    g_autoptr(Shares) functions = shares_new();
    for (guint i = 0; i < group->portions->len; i++) {
        const Portion *portion = &g_array_index(group->portions, Portion, i);
        add_field(analysis, portion, fields);
        shares_add(functions, images_site(analysis->images, portion->count->key.location)->name,
                   portion_period(portion));
    }
    g_autofree char *field_names = shares_names(fields, MOST_FIELDS);
    g_autofree char *function_names = shares_names(functions, 2);
    table_set_text(table, "fields", field_names);
    table_set_text(table, "functions", function_names);
}

static void comment_on_lines(Result *result, Analysis *analysis, const Query *query)
{
    const Profile *profile = analysis->profile;
    g_auto(Selection) selection = {0};
    double all = 0, usable = 0;
    bool lacks_mappings = false;
    selection_init(&selection, analysis, &query->filters, NULL);
    for (guint i = 0; i < selection.counts->len; i++) {
        const Count *count = selection.counts->pdata[i];
        const CacheLine *line = line_of(analysis, query, &count->key);
        EventKind kind = profile_event(profile, count->key.event)->kind;
        if (line || (kind != EVENT_WAIT && kind != EVENT_NOT_MEMORY))
            all += (double)count->amount.samples;
        usable += line ? (double)count->amount.samples : 0;
        lacks_mappings |= line && line->may_be_shared;
    }
    if (usable == 0)
        return;
    g_autofree char *text = g_strdup_printf(
        "%s%% of the samples have a usable address; sharing is inferred from them, for lines of %u "
        "bytes",
        text_decimal(percent_of(usable, all), 1).text, query_line_size(query));
    result_summarise(result, "%s", text);
    if (!(query->wants & WANT_PEOPLE))
        diagnose(result->diagnostics, SEVERITY_WARNING, "%s: %s", profile->origin.name, text);
    if (lacks_mappings)
        diagnose(result->diagnostics, SEVERITY_WARNING,
                 "%s: several processes use one address, and it is unknown whether they share that "
                 "memory; record with -d",
                 profile->origin.name);
}

const Key key_cacheline = {
    "cacheline",
    .needs = KEEP_ACCESS | KEEP_DATA | KEEP_PID | KEEP_TID,
    .counting = COUNTS_BLAMED,
    .value = cacheline_value,
    .advice = "record with -d --user-regs, or with perf mem record",
    .details =
        (const Column[]){
            {"sharing"},
            {"threads", .type = COLUMN_COUNT},
            {"reads", .type = COLUMN_COUNT},
            {"writes", .type = COLUMN_COUNT},
            {"offsets", "offsets (threads)"},
            {"fields"},
            {"functions"},
            {"address", .type = COLUMN_ADDRESS, .audience = FOR_MACHINES},
            {NULL},
        },
    .describe = describe_cacheline,
    .needs_portions = true,
    .prepare = analysis_find_locks,
    .comment = comment_on_lines,
};
