/* A function as people read it: source and instructions, with cold stretches folded. */
#include "base/text.h"
#include "view/annotate/annotate.h"
#include "view/phrases.h"

#include <inttypes.h>

enum {
    CONTEXT = 2,       /* instructions shown on each side of a warm one */
    LONGEST_LINK = 16, /* in instructions; a longer one is told in words */
    LANES = 3,
    SOURCE_COLUMN = 3,
    USUAL_INSTRUCTION = 21, /* in characters; remarks line up after it */
};

static const double WARM_PERCENT = 0.5, LINKED_PERCENT = 2, HOT_PERCENT = 10;

typedef struct {
    bool is_shown;
    const char *lanes[LANES]; /* the piece of a link that is drawn in each, or NULL */
    const Link *far_link;     /* the largest from here that is not drawn */
} Line;

typedef struct {
    const Annotation *annotation;
    Line *lines; /* one for each instruction */
    Table *table;
    SourceLine last_line;
    const char *last_source;
} Listing;

static void show_warm_stretches(Listing *listing, const View *view)
{
    const Annotated *code = listing->annotation->code;
    uint32_t count = listing->annotation->count;
    double least = view_least_percent(view, WARM_PERCENT);
    for (uint32_t i = 0; i < count; i++)
        if (view->full || code[i].blamed_percent >= least || code[i].raw_percent >= least)
            for (uint32_t near = i - MIN(i, CONTEXT); near < MIN(i + CONTEXT + 1, count); near++)
                listing->lines[near].is_shown = true;
    /* A fold takes a line itself, so it is not worth one instruction. */
    for (uint32_t i = 1; i + 1 < count; i++)
        listing->lines[i].is_shown |=
            listing->lines[i - 1].is_shown && listing->lines[i + 1].is_shown;
}

static bool draw_link(Listing *listing, uint32_t sampled, uint32_t blamed)
{
    uint32_t top = MIN(sampled, blamed), bottom = MAX(sampled, blamed);
    for (int lane = LANES - 1; lane >= 0 && bottom - top <= LONGEST_LINK; lane--) {
        uint32_t at = top;
        while (at <= bottom && !listing->lines[at].lanes[lane])
            at++;
        if (at <= bottom)
            continue;
        for (at = top; at <= bottom; at++) {
            listing->lines[at].lanes[lane] = "│ ";
            listing->lines[at].is_shown = true;
        }
        listing->lines[top].lanes[lane] = top == blamed ? "┌>" : "┌─";
        listing->lines[bottom].lanes[lane] = bottom == blamed ? "└>" : "└─";
        return true;
    }
    return false;
}

static void draw_links(Listing *listing)
{
    const FunctionCost *cost = listing->annotation->cost;
    for (guint i = 0; i < cost->links->len; i++) {
        const Link *link = &g_array_index(cost->links, Link, i);
        if (!(raw_percent(cost, link->period) >= LINKED_PERCENT))
            break;
        if (!link->is_stall && raw_percent(cost, link->period) < HOT_PERCENT)
            continue;
        Line *line = &listing->lines[link->sampled->index];
        bool is_drawn = link->blamed_symbol == cost->symbol &&
                        draw_link(listing, link->sampled->index, link->blamed->index);
        if (!is_drawn && !line->far_link)
            line->far_link = link;
    }
}

static char *gutter_of(const Line *line)
{
    GString *gutter = g_string_new(NULL);
    for (int lane = LANES - 1; lane >= 0; lane--)
        g_string_append(gutter, line->lanes[lane] ?: "  ");
    return g_strchomp(g_string_free(gutter, FALSE));
}

static void add_source(Listing *listing, const Annotated *at)
{
    const char *source = annotation_source(listing->annotation, at);
    if (at->line.line == listing->last_line.line &&
        g_strcmp0(at->line.file, listing->last_line.file) == 0 &&
        (at->line.line || g_strcmp0(source, listing->last_source) == 0))
        return;
    listing->last_line = at->line;
    listing->last_source = source;
    g_auto(GStrv) texts = g_strsplit(source && *source ? source : " ", "\n", -1);
    for (char **text = texts; *text; text++) {
        const char *label = text[1] ? "" : annotation_line_label(listing->annotation, at->line);
        text_squeeze(*text);
        if (*label || **text)
            table_add_remark(listing->table, "%s%s%s", label, *label && **text ? "  " : "", *text)
                ->depth = SOURCE_COLUMN;
    }
}

static void append_stall(GString *remark, const Listing *listing, const Annotated *at)
{
    const char *field = field_label(at->field);
    if (field)
        g_string_append_printf(remark, "  %s", field);
    const Suspect *suspect = at->cost->suspect;
    const char *label = suspect_label(listing->annotation->analysis, suspect);
    if (!field || !g_str_equal(label, instruction_kind_name(suspect->kind)))
        g_string_append_printf(remark, "  %s", label);
}

/* A column of their own would take the remarks' width from every instruction. */
static void set_instruction(const Listing *listing, const Annotated *at, const Link *far)
{
    g_autoptr(GString) remark = g_string_new(NULL);
    if (annotated_is_stall(at) && at->blamed_percent >= WARM_PERCENT)
        append_stall(remark, listing, at);
    if (far)
        g_string_append_printf(remark, "  waited for %" PRIx64, far->blamed->address);
    if (far && far->blamed_symbol != listing->annotation->cost->symbol)
        g_string_append_printf(remark, " in %s", far->blamed_symbol->name);
    table_set_printf(listing->table, "instruction", "%-*s%s", remark->len ? USUAL_INSTRUCTION : 0,
                     at->brief_text, remark->str);
}

/* An instruction leads to the function that it calls, or to the place that it jumps to. */
static void set_topic(Topic *topic, const Annotation *annotation, const Annotated *at)
{
    uint64_t target = at->instruction->target;
    const Symbol *symbol = target ? image_symbol_at(annotation->cost->image, target) : NULL;
    topic_set_fact(topic, "address", text_hex(at->instruction->address).text);
    if (at->blamed_percent > 0)
        topic_set_fact(topic, "blamed", text_decimal(at->blamed_percent, 4).text);
    if (symbol == annotation->cost->symbol)
        topic_set_fact(topic, "target", text_hex(target).text);
    else if (symbol)
        topic_set_fact(topic, "callee", *symbol->name ? symbol->name : NULL);
}

static void add_instruction(Listing *listing, uint32_t index)
{
    const Annotated *at = &listing->annotation->code[index];
    if (at->instruction->after_gap && index > 0)
        table_add_remark(listing->table, "[the listing has a gap]")->depth = SOURCE_COLUMN;
    add_source(listing, at);
    double blamed = at->blamed_percent, raw = at->raw_percent;
    g_autofree char *gutter = gutter_of(&listing->lines[index]);
    table_add_row(listing->table)->tone = blamed >= HOT_PERCENT ? TONE_HOT : TONE_PLAIN;
    table_set_real(listing->table, "blamed_percent", blamed > 0 ? blamed : NAN);
    table_set_real(listing->table, "percent", raw > 0 ? raw : NAN);
    table_set_text(listing->table, "link", gutter);
    set_topic(table_topic(listing->table), listing->annotation, at);
    table_set_whole(listing->table, "address", at->instruction->address);
    set_instruction(listing, at, listing->lines[index].far_link);
}

/* Returns where the fold ends. */
static uint32_t add_fold(Listing *listing, uint32_t first)
{
    uint32_t end = first;
    double blamed = 0;
    for (; end < listing->annotation->count && !listing->lines[end].is_shown; end++)
        blamed += listing->annotation->code[end].blamed_percent;
    RowStyle *style = table_add_remark(listing->table, "... %s instruction%s, %s%%",
                                       text_grouped(end - first).text, text_plural(end - first),
                                       text_decimal(isnan(blamed) ? 0 : blamed, 1).text);
    style->depth = SOURCE_COLUMN;
    style->tone = TONE_FAINT;
    topic_set_fact(&style->topic, "target",
                   text_hex(listing->annotation->code[first].instruction->address).text);
    listing->last_line = (SourceLine){0};
    return end;
}

void listing_add(Result *result, const Annotation *annotation, const View *view)
{
    static const Column columns[] = {
        {"blamed_percent", "blamed", COLUMN_PERCENT},
        {"percent", "raw", COLUMN_PERCENT},
        {"link", ""},
        {"address", "", COLUMN_ADDRESS},
        {"instruction", ""},
    };
    g_autofree Line *lines = g_new0(Line, annotation->count);
    Listing listing = {annotation, lines, result_add_table(result, "listing", FOR_PEOPLE)};
    listing.table->layout = LAYOUT_LISTING;
    table_add_columns(listing.table, columns, G_N_ELEMENTS(columns));
    show_warm_stretches(&listing, view);
    draw_links(&listing);
    for (uint32_t index = 0; index < annotation->count;) {
        if (lines[index].is_shown)
            add_instruction(&listing, index++);
        else
            index = add_fold(&listing, index);
    }
}
