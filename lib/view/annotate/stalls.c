/* The few stalls that matter in a function, in words, and its source lines by blame. */
#include "base/text.h"
#include "image/symbols/names.h"
#include "view/annotate/annotate.h"
#include "view/evidence.h"
#include "view/phrases.h"

#include <inttypes.h>

enum {
    MOST_STALLS = 5,
    MOST_CALLERS = 4,
    MOST_LINES = 8,
    TEXT_WIDTH = 54, /* what is left of 72 columns */
};

static const double NOTABLE_STALL = 4, NOTABLE_CALLER = 3, NOTABLE_LINE = 1;

GArray *stalls_notable(const Annotation *annotation)
{
    return stalls_find(annotation, NOTABLE_STALL, MOST_STALLS);
}

const char *stall_subject(const Stall *stall)
{
    return field_label(stall->at->field) ?: stall->at->brief_text;
}

static GPtrArray *pieces_new(void)
{
    return g_ptr_array_new_null_terminated(1, g_free, TRUE);
}

static char **pieces_finish(GPtrArray *pieces)
{
    return (char **)g_ptr_array_free(pieces, FALSE);
}

static char **line_pieces(const Annotation *annotation, const Stall *stall)
{
    const char *label = annotation_line_label(annotation, stall->line);
    GPtrArray *pieces = pieces_new();
    if (*label)
        g_ptr_array_add(pieces, g_strconcat(label, " ", NULL));
    if (*stall->source)
        g_ptr_array_add(pieces, g_strdup(stall->source));
    return pieces_finish(pieces);
}

/* An inlined accessor's own line says little, so this adds where the function itself calls it. */
static char **inlined_pieces(const Annotation *annotation, const Stall *stall)
{
    GPtrArray *pieces = pieces_new();
    if (stall->library_function) {
        g_autofree char *name = name_brief(stall->library_function);
        g_ptr_array_add(pieces, g_strconcat(name, ",", NULL));
        g_ptr_array_add(
            pieces, g_strconcat("at ", annotation_line_label(annotation, stall->at->line), NULL));
    } else if (stall->inlined.name) {
        const char *call = annotation_line_label(annotation, stall->inlined.call);
        g_autofree char *name = name_unqualified(stall->inlined.name);
        g_ptr_array_add(pieces, g_strconcat(name, ",", NULL));
        g_ptr_array_add(pieces, g_strconcat("inlined", *call ? " at " : "", call, NULL));
    }
    return pieces_finish(pieces);
}

static const char *link_text(const Annotation *annotation, const Instruction *instruction)
{
    const Annotated *at = annotation_at(annotation, instruction);
    return (at->field ? at->field->expression ?: at->field->name : NULL) ?: at->brief_text;
}

/* As hashp->dir is in hashp->dir[]. */
static bool is_spelled_within(const char *link, const char *next)
{
    return g_str_has_prefix(next, link) && next[strlen(link)] && strchr("[-", next[strlen(link)]);
}

static char **chain_pieces(const Annotation *annotation, const Stall *stall)
{
    const Chain *chain = &stall->chain;
    GPtrArray *pieces = pieces_new();
    for (uint32_t i = 0; i < chain->count; i++) {
        const char *text = link_text(annotation, chain->links[i]);
        if (i + 1 == chain->count ||
            !is_spelled_within(text, link_text(annotation, chain->links[i + 1])))
            g_ptr_array_add(pieces, g_strconcat(pieces->len ? "-> " : "", text, NULL));
    }
    if (chain->alternative == stall->at->instruction)
        g_ptr_array_add(pieces, g_strdup("(and round again)"));
    else if (chain->alternative)
        g_ptr_array_add(pieces, g_strdup_printf("(%safter %s)", chain->count > 1 ? "or " : "",
                                                link_text(annotation, chain->alternative)));
    const Field *field = stall->at->field;
    bool repeats_subject = pieces->len == 1 && !(field && field->name && field->expression);
    if (repeats_subject)
        g_ptr_array_set_size(pieces, 0);
    return pieces_finish(pieces);
}

static char **caller_pieces(const Stall *stall)
{
    g_autoptr(GArray) list = shares_list(stall->callers);
    const Share *callers = (const Share *)(void *)list->data;
    guint count = 0;
    while (count < MIN(list->len, MOST_CALLERS) && callers[count].percent >= NOTABLE_CALLER)
        count++;
    char **pieces = g_new0(char *, count + 1);
    for (guint i = 0; i < count; i++)
        pieces[i] =
            g_strdup_printf("%s %s%%%s", callers[i].name, text_decimal(callers[i].percent, 0).text,
                            i + 1 < count ? "," : "");
    return pieces;
}

/* That a whole recording has no addresses is said once, and not of every stall. */
static char **cause_pieces(Analysis *analysis, const Suspect *suspect)
{
    Cause cause = analysis_cause(analysis, suspect);
    if (cause.ground == GROUND_NONE || cause.ground == GROUND_NO_REGISTERS)
        return g_new0(char *, 1);
    g_autofree char *text = g_strconcat(cause.kind ? cause_name(cause.kind) : "unknown", ": ",
                                        cause_evidence(analysis, &cause), NULL);
    return g_strsplit(text, " ", -1);
}

static void fact_clear(void *fact)
{
    g_strfreev(((StallFact *)fact)->pieces);
}

GArray *stall_facts(const Annotation *annotation, const Stall *stall)
{
    const Suspect *suspect = stall->at->cost->suspect;
    StallFact all[] = {
        {"line", line_pieces(annotation, stall)},
        {"in", inlined_pieces(annotation, stall)},
        {"via", chain_pieces(annotation, stall)},
        {"from", caller_pieces(stall)},
        {"cause", cause_pieces(annotation->analysis, suspect)},
        {"doubt", g_strsplit(analysis_judge(annotation->analysis, suspect).doubt ?: "", " ", -1)},
    };
    GArray *facts = g_array_new(FALSE, FALSE, sizeof(StallFact));
    g_array_set_clear_func(facts, fact_clear);
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        if (*all[i].pieces)
            g_array_append_val(facts, all[i]);
        else
            fact_clear(&all[i]);
    return facts;
}

/* A long fact goes on in further rows, so that it is whole in a mail. */
static void add_fact(Table *table, const StallFact *fact)
{
    for (char **piece = fact->pieces; *piece;) {
        table_add_row(table);
        table_set_text(table, "kind", piece == fact->pieces ? fact->label : NULL);
        g_autoptr(GString) line = g_string_new(*piece++);
        while (*piece && line->len + 1 + strlen(*piece) <= TEXT_WIDTH)
            g_string_append_printf(line, " %s", *piece++);
        table_set_text(table, "text", line->str);
    }
}

static void add_stall(Table *table, const Annotation *annotation, const Stall *stall)
{
    const Annotated *at = stall->at;
    table_add_remark(table, "%s", "");
    table_add_row(table)->tone = TONE_HOT;
    table_set_real(table, "blamed_percent", at->blamed_percent);
    table_set_text(table, "kind", suspect_kind_label(annotation->analysis, at->cost->suspect));
    table_set_printf(table, "text", "%s at %" PRIx64, stall_subject(stall),
                     at->instruction->address);
    topic_set_fact(table_topic(table), "target", text_hex(at->instruction->address).text);
    g_autoptr(GArray) facts = stall_facts(annotation, stall);
    for (guint i = 0; i < facts->len; i++)
        add_fact(table, &g_array_index(facts, StallFact, i));
}

static int compare_blame(const void *left, const void *right)
{
    const LineCost *a = left, *b = right;
    return (a->blamed_percent < b->blamed_percent) - (a->blamed_percent > b->blamed_percent);
}

static void add_lines(Result *result, const Annotation *annotation)
{
    static const Column columns[] = {
        {"blamed_percent", "blamed", COLUMN_PERCENT},
        {"percent", "raw", COLUMN_PERCENT},
        {"line"},
        {"source"},
    };
    g_autoptr(GArray) lines = annotation_lines(annotation);
    g_array_sort(g_array_set_size(lines, MIN(lines->len, MOST_LINES)), compare_blame);
    Table *table = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const LineCost *line = &g_array_index(lines, LineCost, i);
        if (!(line->blamed_percent >= NOTABLE_LINE || line->raw_percent >= NOTABLE_LINE))
            continue;
        if (!table) {
            table = result_add_table(result, "source", FOR_PEOPLE);
            table->layout = LAYOUT_LISTING;
            table_add_columns(table, columns, G_N_ELEMENTS(columns));
        }
        const char *source = annotation_source_line(annotation, line->last);
        table_add_row(table);
        table_set_real(table, "blamed_percent", line->blamed_percent);
        table_set_real(table, "percent", line->raw_percent);
        table_set_text(table, "line", annotation_line_label(annotation, line->last->line));
        table_set_text(table, "source", *source ? source : NULL);
        topic_set_fact(table_topic(table), "target",
                       text_hex(line->last->instruction->address).text);
    }
}

static void set_title(Table *table, const Annotation *annotation)
{
    const char *name = annotation->cost->name, *event = annotation->event->name;
    table_set_title(table, "%s at %" PRIx64 "%s%s: %s%% of %s", *name ? name : "Code",
                    annotation->cost->symbol->address, *annotation->image ? " in " : "",
                    annotation->image,
                    text_decimal(isnan(annotation->percent) ? 0 : annotation->percent, 2).text,
                    *event ? event : "the samples");
}

void stalls_add(Result *result, const Annotation *annotation)
{
    static const Column columns[] = {
        {"blamed_percent", "", COLUMN_PERCENT}, {"kind", ""}, {"text", ""}};
    Table *table = result_add_table(result, "explanation", FOR_PEOPLE);
    table->layout = LAYOUT_LISTING;
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    set_title(table, annotation);
    g_autoptr(GArray) stalls = stalls_notable(annotation);
    for (guint i = 0; i < stalls->len; i++)
        add_stall(table, annotation, &g_array_index(stalls, Stall, i));
    if (stalls->len == 0)
        table_add_note(table, "No stall takes as much as %.0f%% of it.", NOTABLE_STALL);
    else if (analysis_cause(annotation->analysis, g_array_index(stalls, Stall, 0).at->cost->suspect)
                 .ground == GROUND_NO_REGISTERS)
        table_add_note(table, "To learn why an access is slow, record with hotlock-record.");
    add_lines(result, annotation);
}
