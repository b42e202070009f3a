/* A struct's layout, with the time that is blamed on each of its members. */
#include "analysis/type_usage.h"
#include "base/text.h"
#include "view/annotate/annotate.h"

#include <inttypes.h>

enum { REMARK_COLUMN = 2 };

static const double HOT_PERCENT = 10;

/* A member, or without a name a hole. */
typedef struct {
    Member member;
    MemberUse use;
} Piece;

static GArray *list_pieces(const TypeUsage *usage)
{
    const TypeLayout *layout = usage->layout;
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(Piece));
    uint64_t end = 0;
    for (size_t i = 0; i <= layout->member_count; i++) {
        const Member *member = i < layout->member_count ? &layout->members[i] : NULL;
        uint64_t start = member ? member->offset : layout->size;
        if (start > end)
            g_array_append_vals(pieces,
                                &(Piece){{NULL, member ? "hole" : "padding", end, start - end}}, 1);
        if (member) {
            g_array_append_vals(pieces, &(Piece){*member, usage->members[i]}, 1);
            end = MAX(end, start + member->size);
        }
    }
    return pieces;
}

static void add_amounts(Table *table, const TypeUsage *usage, MemberUse use)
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

static void add_for_machines(Table *table, const TypeUsage *usage, const GArray *pieces,
                             unsigned line_size)
{
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);
        add_amounts(table, usage, piece->use);
        table_set_text(table, "member", piece->member.name);
        table_set_text(table, "member_type", piece->member.type);
        table_set_whole(table, "offset", piece->member.offset);
        table_set_whole(table, "size", piece->member.size);
        table_set_whole(table, "cacheline", piece->member.offset / line_size);
    }
    if (use_period(usage->shared) > 0)
        add_amounts(table, usage, usage->shared);
}

static void add_boundary(Table *table, const TypeUsage *usage, uint64_t line, unsigned line_size)
{
    const TypeLayout *layout = usage->layout;
    uint64_t start = line * line_size;
    size_t first = start ? members_up_to(layout, start - 1) : 0;
    const Member *before = first ? &layout->members[first - 1] : NULL;
    double period = 0;
    for (size_t i = first, end = members_up_to(layout, start + line_size - 1); i < end; i++)
        period += use_period(usage->members[i]);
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

static void add_piece(Table *table, const TypeUsage *usage, const Member *piece, MemberUse use)
{
    double whole = use_period(usage->whole), share = percent_of(use_period(use), whole);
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

static void add_notes(Table *table, const TypeUsage *usage, unsigned line_size)
{
    double shared = use_period(usage->shared);
    if (shared > 0)
        table_add_note(table, "%s%% is on bytes that several members share.",
                       text_decimal(percent_of(shared, use_period(usage->whole)), 1).text);
    table_add_note(table,
                   "Shares are of the time blamed on this type. Cache lines are of %u bytes, "
                   "as if it started on one.",
                   line_size);
    if (usage->unnamed > 0)
        table_add_note(table,
                       "Of the time blamed on all accesses, %s%% is on memory of unknown type.",
                       text_decimal(percent_of(usage->unnamed, usage->accesses), 0).text);
}

static void add_for_people(Result *result, const TypeUsage *usage, const GArray *pieces,
                           unsigned line_size)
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
    for (guint i = 0; i < pieces->len; i++) {
        const Piece *piece = &g_array_index(pieces, Piece, i);
        uint64_t line = piece->member.offset / line_size;
        if (i == 0 || line != piece[-1].member.offset / line_size)
            add_boundary(table, usage, line, line_size);
        add_piece(table, usage, &piece->member, piece->use);
    }
    add_notes(table, usage, line_size);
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

bool layout_add(Result *result, Analysis *analysis, const View *view, GError **error)
{
    g_autoptr(GArray) usages = type_usage(analysis, &view->query, view->type, error);
    if (!usages)
        return false;
    Table *table = start_table_for_machines(result);
    for (guint i = 0; i < usages->len; i++) {
        const TypeUsage *usage = &g_array_index(usages, TypeUsage, i);
        g_autoptr(GArray) pieces = list_pieces(usage);
        add_for_machines(table, usage, pieces, query_line_size(&view->query));
        if (view_is_for_people(view))
            add_for_people(result, usage, pieces, query_line_size(&view->query));
    }
    return true;
}
