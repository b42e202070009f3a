/* A struct's layout, with the time that is blamed on each of its members. */
#include "analysis/costs.h"
#include "analysis/fields/suspect_field.h"
#include "analysis/near.h"
#include "analysis/views.h"
#include "base/error.h"
#include "base/text.h"

#include <inttypes.h>

enum { MOST_OVERLAPS = 256, REMARK_COLUMN = 2 };

static const double HOT_PERCENT = 10;

typedef struct {
    double samples;
    double read;    /* period */
    double written; /* period, of stores and of what both reads and writes */
} Use;

/* One type under one event. */
typedef struct {
    const TypeLayout *layout;
    const char *image;
    const Event *event;
    double event_period;
    unsigned line_size;
    Use *uses; /* one for each member, and a last for accesses that fit no single one */
    Use whole;
    double unnamed; /* the period of accesses of which no type is known */
    double accesses;
} Usage;

static double use_period(Use use)
{
    return use.read + use.written;
}

static void use_add(Use *use, const Portion *portion)
{
    use->samples += (double)portion->count->amount.samples * portion->suspect->share;
    *(portion->suspect->instruction->memory.writes ? &use->written : &use->read) +=
        portion_period(portion);
}

static size_t members_up_to(const TypeLayout *layout, uint64_t offset)
{
    size_t low = 0, high = layout->member_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (layout->members[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_named_by(const Member *member, const Field *field)
{
    const char *dot = strrchr(member->name, '.'), *name = dot ? dot + 1 : member->name;
    for (const char *at = field->name; at && (at = strchr(at, '.')); at++)
        if (g_str_has_prefix(at + 1, name) && strchr(".[", at[1 + strlen(name)]))
            return true;
    return false;
}

/* Bit fields and the members of a union share their bytes, so there the name decides. */
static size_t member_at(const TypeLayout *layout, uint64_t offset, const Field *field)
{
    size_t end = members_up_to(layout, offset), found = layout->member_count, holding = 0;
    for (size_t i = end; i-- > end - MIN(end, MOST_OVERLAPS);) {
        const Member *member = &layout->members[i];
        if (offset - member->offset >= member->size && i + 1 < layout->member_count)
            continue;
        if (is_named_by(member, field))
            return i;
        found = holding++ ? layout->member_count : i;
    }
    /* A bit field may be read by way of a wider word, which starts before it. */
    for (size_t i = end; holding != 1 && i < MIN(layout->member_count, end + MOST_OVERLAPS); i++)
        if (layout->members[i].offset < offset + sizeof(uint64_t) &&
            is_named_by(&layout->members[i], field))
            return i;
    return found;
}

static void add_portion(Usage *usage, Analysis *analysis, const Portion *portion)
{
    if (portion->suspect->kind == KIND_OTHER ||
        !instruction_accesses_memory(portion->suspect->instruction))
        return;
    const Field *field = portion_field(analysis, portion);
    usage->accesses += portion_period(portion);
    usage->unnamed += field ? 0 : portion_period(portion);
    for (size_t i = 0; field && i < field->holder_count; i++) {
        const Holder *holder = &field->holders[i];
        if (holder->size == usage->layout->size && g_str_equal(holder->type, usage->layout->name)) {
            use_add(&usage->uses[member_at(usage->layout, holder->offset, field)], portion);
            use_add(&usage->whole, portion);
            return;
        }
    }
}

/* Calls for each member, and with no name for each hole, in order. */
typedef void PieceVisitor(Table *table, const Usage *usage, const Member *piece, Use use,
                          uint64_t previous);

static void visit_pieces(Table *table, const Usage *usage, PieceVisitor *visit)
{
    const TypeLayout *layout = usage->layout;
    uint64_t end = 0, previous = UINT64_MAX;
    for (size_t i = 0; i <= layout->member_count; i++) {
        const Member *member = i < layout->member_count ? &layout->members[i] : NULL;
        uint64_t start = member ? member->offset : layout->size;
        if (start > end) {
            visit(table, usage, &(Member){NULL, member ? "hole" : "padding", end, start - end},
                  (Use){0}, previous);
            previous = end;
        }
        if (member) {
            visit(table, usage, member, usage->uses[i], previous);
            end = MAX(end, start + member->size);
            previous = start;
        }
    }
}

static void add_amounts(Table *table, const Usage *usage, Use use)
{
    table_add_row(table);
    table_set_text(table, "event", usage->event->name);
    table_set_text(table, "type", usage->layout->name);
    if (!usage->event->shares_only)
        table_set_real(table, "blamed", use.samples);
    table_set_real(table, "percent", percent_of(use_period(use), usage->event_period));
    table_set_real(table, "read_percent", percent_of(use.read, usage->event_period));
    table_set_real(table, "written_percent", percent_of(use.written, usage->event_period));
}

static void add_for_machines(Table *table, const Usage *usage, const Member *piece, Use use,
                             G_GNUC_UNUSED uint64_t previous)
{
    add_amounts(table, usage, use);
    table_set_text(table, "member", piece->name);
    table_set_text(table, "member_type", piece->type);
    table_set_whole(table, "offset", piece->offset);
    table_set_whole(table, "size", piece->size);
    table_set_whole(table, "cacheline", piece->offset / usage->line_size);
}

static void add_boundary(Table *table, const Usage *usage, uint64_t line)
{
    const TypeLayout *layout = usage->layout;
    uint64_t start = line * usage->line_size;
    size_t first = start ? members_up_to(layout, start - 1) : 0;
    const Member *before = first ? &layout->members[first - 1] : NULL;
    double period = 0;
    for (size_t i = first, end = members_up_to(layout, start + usage->line_size - 1); i < end; i++)
        period += use_period(usage->uses[i]);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "── cache line %" PRIu64, line);
    if (period > 0)
        g_string_append_printf(text, ": %s%%",
                               text_decimal(percent_of(period, use_period(usage->whole)), 1).text);
    if (before && before->offset + before->size > start)
        g_string_append_printf(text, " (starts within %s)", before->name);
    RowStyle *style = table_add_remark(table, "%s ──", text->str);
    style->depth = REMARK_COLUMN;
    style->tone = TONE_FAINT;
}

static double unless_zero(double percent)
{
    return percent > 0 ? percent : NAN;
}

static void add_for_people(Table *table, const Usage *usage, const Member *piece, Use use,
                           uint64_t previous)
{
    double whole = use_period(usage->whole), share = percent_of(use_period(use), whole);
    uint64_t line = piece->offset / usage->line_size;
    if (previous == UINT64_MAX || line != previous / usage->line_size)
        add_boundary(table, usage, line);
    table_add_row(table)->tone = !piece->name           ? TONE_FAINT
                                 : share >= HOT_PERCENT ? TONE_HOT
                                                        : TONE_PLAIN;
    table_set_real(table, "read", unless_zero(percent_of(use.read, whole)));
    table_set_real(table, "written", unless_zero(percent_of(use.written, whole)));
    table_set_whole(table, "offset", piece->offset);
    table_set_whole(table, "size", piece->size);
    if (piece->name) {
        table_set_text(table, "member", piece->name);
        table_set_text(table, "type", piece->type);
    } else {
        table_set_printf(table, "member", "(%s)", piece->type);
    }
}

static void add_notes(Table *table, const Usage *usage)
{
    double shared = use_period(usage->uses[usage->layout->member_count]);
    if (shared > 0)
        table_add_note(table, "%s%% is on bytes that several members share.",
                       text_decimal(percent_of(shared, use_period(usage->whole)), 1).text);
    table_add_note(table,
                   "Shares are of the time blamed on this type. Cache lines are of %u bytes, "
                   "as if it started on one.",
                   usage->line_size);
    if (usage->unnamed > 0)
        table_add_note(table,
                       "Of the time blamed on all accesses, %s%% is on memory of unknown type.",
                       text_decimal(percent_of(usage->unnamed, usage->accesses), 0).text);
}

static void add_table_for_people(Result *result, const Usage *usage)
{
    static const Column columns[] = {
        {"read", .type = COLUMN_PERCENT},
        {"written", .type = COLUMN_PERCENT},
        {"offset", .type = COLUMN_ID},
        {"size", .type = COLUMN_ID},
        {"member"},
        {"type"},
    };
    Table *table = result_add_table(result, "members", FOR_PEOPLE);
    table->layout = LAYOUT_LISTING;
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    table_set_title(table, "%s in %s, %s byte%s: %s%% of %s", usage->layout->name, usage->image,
                    text_grouped(usage->layout->size).text, text_plural(usage->layout->size),
                    text_decimal(percent_of(use_period(usage->whole), usage->event_period), 2).text,
                    *usage->event->name ? usage->event->name : "the samples");
    visit_pieces(table, usage, add_for_people);
    add_notes(table, usage);
}

static Table *start_table_for_machines(Result *result)
{
    static const Column columns[] = {
        {"event"},
        {"type"},
        {"member"},
        {"member_type"},
        {"offset", .type = COLUMN_ID},
        {"size", .type = COLUMN_ID},
        {"cacheline", .type = COLUMN_ID},
        {"blamed", .type = COLUMN_REAL},
        {"percent", .type = COLUMN_PERCENT},
        {"read_percent", .type = COLUMN_PERCENT},
        {"written_percent", .type = COLUMN_PERCENT},
    };
    Table *table = result_add_table(result, "layout", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    return table;
}

static const char *without_keyword(const char *name)
{
    static const char *const keywords[] = {"struct ", "union ", "class "};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_has_prefix(name, keywords[i]))
            return name + strlen(keywords[i]);
    return name;
}

/* The image of the hottest function is asked first. */
static bool find_layout(Usage *usage, Analysis *analysis, const Costs *costs, const char *name,
                        GError **error)
{
    g_autoptr(GHashTable) asked = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        if (!g_hash_table_add(asked, cost->image))
            continue;
        usage->image = profile_module(analysis->profile, cost->module)->name;
        if ((usage->layout = image_type_layout(cost->image, name)))
            return true;
        image_type_names(cost->image, names);
    }
    const char *input = analysis->profile->origin.name;
    if (names->len == 0)
        return failure(error,
                       "%s: no sampled binary describes its types; build with -g, or install "
                       "the debug symbols",
                       input);
    g_autofree char *near = near_names(name, names);
    return failure(error, "%s: no sampled binary has a struct, union or class named '%s'%s%s",
                   input, name, *near ? "; near matches: " : "", near);
}

static void measure(Usage *usage, Analysis *analysis, const Costs *costs, EventId event)
{
    usage->event = profile_event(analysis->profile, event);
    usage->event_period = (double)costs->totals[event].period;
    for (guint i = 0; i < costs->functions->len; i++) {
        const FunctionCost *cost = costs->functions->pdata[i];
        for (guint p = 0; cost->event == event && p < cost->portions->len; p++)
            add_portion(usage, analysis, &g_array_index(cost->portions, Portion, p));
    }
}

bool layout_add(Result *result, Analysis *analysis, const Query *query, GError **error)
{
    g_autoptr(Costs) costs = costs_new(analysis, query, error);
    Usage blank = {.line_size = query_line_size(query)};
    if (!costs || !find_layout(&blank, analysis, costs, without_keyword(query->type), error))
        return false;
    Table *table = start_table_for_machines(result);
    for (EventId event = 0; event < analysis->profile->events->len; event++) {
        if (!costs->totals[event].period)
            continue;
        g_autofree Use *uses = g_new0(Use, blank.layout->member_count + 1);
        Usage usage = blank;
        usage.uses = uses;
        measure(&usage, analysis, costs, event);
        visit_pieces(table, &usage, add_for_machines);
        if (use_period(uses[usage.layout->member_count]) > 0)
            add_amounts(table, &usage, uses[usage.layout->member_count]);
        if (query->wants & WANT_PEOPLE)
            add_table_for_people(result, &usage);
    }
    return true;
}
