/* A struct's layout, with the time that is blamed on each of its members. */
#include "analysis/type_usage.h"
#include "base/text.h"
#include "view/annotate/annotate.h"

#include <inttypes.h>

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

static void set_threads(Table *table, const TypeUsage *usage, MemberThreads threads)
{
    if (!usage->has_threads)
        return;
    table_set_whole(table, "readers", threads.readers);
    table_set_whole(table, "writers", threads.writers);
    if (!threads.addresses)
        return;
    table_set_whole(table, "addresses", threads.addresses);
    table_set_whole(table, "address_readers", threads.address_readers);
    table_set_whole(table, "address_writers", threads.address_writers);
    table_set_whole(table, "neighbours", threads.neighbours);
}

static void add_thread_columns(Table *table, bool with_addresses)
{
    static const Column columns[] = {
        {"readers", .type = COLUMN_COUNT},
        {"writers", .type = COLUMN_COUNT},
        {"addresses", .type = COLUMN_COUNT},
        {"address_readers", "read one", COLUMN_COUNT},
        {"address_writers", "write one", COLUMN_COUNT},
        {"neighbours", .type = COLUMN_COUNT},
    };
    table_add_columns(table, columns, with_addresses ? G_N_ELEMENTS(columns) : 2);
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
    table_set_real(table, "perhaps_percent", percent_of(use.perhaps, usage->event_period));
    set_threads(table, usage, use.threads);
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
    if (use_period(usage->shared) > 0 || usage->shared.perhaps > 0)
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
    style->depth = (uint16_t)table_find_column(table, "offset");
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
    if (use.perhaps > 0)
        table_set_real(table, "perhaps",
                       percent_of(use.perhaps, whole > 0 ? whole : usage->whole.perhaps));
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
    if (usage->whole.perhaps > 0)
        table_add_note(table,
                       "Not counted: %s%% of the event is on kinds of struct that this one "
                       "contains, through pointers that do not say what they point into. "
                       "\"perhaps\" is what a member would gain if all of that were its own.",
                       text_decimal(percent_of(usage->whole.perhaps, usage->event_period), 2).text);
    if (usage->unnamed > 0)
        table_add_note(
            table,
            "Of the time blamed on all accesses, %s%% is in no known struct or variable. That "
            "includes any through a pointer to a member that is a plain number.",
            text_decimal(percent_of(usage->unnamed, usage->accesses), 0).text);
}

static void add_for_people(Result *result, const TypeUsage *usage, const GArray *pieces,
                           unsigned line_size)
{
    static const Column shares[] = {
        {"read", .type = COLUMN_PERCENT},
        {"written", .type = COLUMN_PERCENT},
    };
    static const Column columns[] = {
        {"offset", .type = COLUMN_ID},
        {"size", .type = COLUMN_ID},
        {"member"},
        {"type"},
    };
    Table *table = result_add_table(result, "members", FOR_PEOPLE);
    table->layout = LAYOUT_LISTING;
    table_add_columns(table, shares, G_N_ELEMENTS(shares));
    if (usage->whole.perhaps > 0)
        table_add_column(table, (Column){"perhaps", .type = COLUMN_PERCENT});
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

static void add_thread_notes(Table *table, const TypeUsage *usage)
{
    if (usage->addressed == 0) {
        table_add_note(table, "These samples have no data addresses, so it cannot be told whether "
                              "threads touch the same object; record with -d --user-regs, or with "
                              "perf mem record.");
        return;
    }
    table_add_note(table,
                   "%s%% of this time has data addresses. \"read one\" and \"write one\" are the "
                   "most threads at one address; padding cannot part those. \"neighbours\" write "
                   "only elsewhere in the same cache line, and padding would part them. Threads "
                   "that read many addresses of one member may gain from a dense array of it.",
                   text_decimal(percent_of(usage->addressed, use_period(usage->whole)), 0).text);
    if (usage->may_miss_sharing)
        table_add_note(table, "It cannot be told whether processes share these objects, since "
                              "their mappings are unknown; record with -d.");
}

static void add_threads(Result *result, const TypeUsage *usage)
{
    Table *table = result_add_table(result, "threads", FOR_PEOPLE);
    table_set_title(table, "Threads sampled on %s", usage->layout->name);
    add_thread_columns(table, usage->addressed > 0);
    table_add_column(table, (Column){"member"});
    for (size_t i = 0; i < usage->layout->member_count; i++) {
        MemberThreads threads = usage->members[i].threads;
        if (!threads.readers && !threads.writers)
            continue;
        table_add_row(table)->tone = threads.neighbours ? TONE_HOT : TONE_PLAIN;
        set_threads(table, usage, threads);
        table_set_text(table, "member", usage->layout->members[i].name);
    }
    add_thread_notes(table, usage);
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
        {"perhaps_percent", .type = COLUMN_PERCENT},
    };
    Table *table = result_add_table(result, "layout", FOR_MACHINES);
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    add_thread_columns(table, true);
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
        if (view_is_for_people(view) && usage->has_threads)
            add_threads(result, usage);
    }
    return true;
}
