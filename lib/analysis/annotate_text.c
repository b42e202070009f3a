/* A function as people read it: source and instructions, with cold stretches folded. */
#include "analysis/annotate.h"
#include "analysis/fields/suspect_field.h"
#include "base/text.h"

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
    Analysis *analysis;
    const Query *query;
    const FunctionCost *cost;
    Line *lines; /* one for each instruction */
    Table *table;
    SourceLine last_line;
    const char *last_source;
} Page;

static double blamed_at(const Page *page, uint32_t index)
{
    return blamed_percent(page->cost, sum_value(page->cost->costs[index].blamed_period));
}

static double raw_at(const Page *page, uint32_t index)
{
    return raw_percent(page->cost, (double)page->cost->costs[index].raw.period);
}

static void show_warm_stretches(Page *page)
{
    uint32_t count = page->cost->function->count;
    double least = query_least_percent(page->query, WARM_PERCENT);
    for (uint32_t i = 0; i < count; i++)
        if (page->query->full || blamed_at(page, i) >= least || raw_at(page, i) >= least)
            for (uint32_t near = i - MIN(i, CONTEXT); near < MIN(i + CONTEXT + 1, count); near++)
                page->lines[near].is_shown = true;
    /* A fold takes a line itself, so it is not worth one instruction. */
    for (uint32_t i = 1; i + 1 < count; i++)
        page->lines[i].is_shown |= page->lines[i - 1].is_shown && page->lines[i + 1].is_shown;
}

static bool draw_link(Page *page, uint32_t sampled, uint32_t blamed)
{
    uint32_t top = MIN(sampled, blamed), bottom = MAX(sampled, blamed);
    for (int lane = LANES - 1; lane >= 0 && bottom - top <= LONGEST_LINK; lane--) {
        uint32_t at = top;
        while (at <= bottom && !page->lines[at].lanes[lane])
            at++;
        if (at <= bottom)
            continue;
        for (at = top; at <= bottom; at++) {
            page->lines[at].lanes[lane] = "│ ";
            page->lines[at].is_shown = true;
        }
        page->lines[top].lanes[lane] = top == blamed ? "┌>" : "┌─";
        page->lines[bottom].lanes[lane] = bottom == blamed ? "└>" : "└─";
        return true;
    }
    return false;
}

static int compare_links(const void *left, const void *right)
{
    const Link *a = left, *b = right;
    if (a->period != b->period)
        return a->period > b->period ? -1 : 1;
    if (a->sampled != b->sampled)
        return a->sampled < b->sampled ? -1 : 1;
    return (a->blamed->address > b->blamed->address) - (a->blamed->address < b->blamed->address);
}

static void draw_links(Page *page)
{
    const FunctionCost *cost = page->cost;
    const Instruction *first = cost->function->instructions;
    g_array_sort(cost->links, compare_links);
    for (guint i = 0; i < cost->links->len; i++) {
        const Link *link = &g_array_index(cost->links, Link, i);
        if (!(raw_percent(cost, link->period) >= LINKED_PERCENT))
            break;
        if (!link->is_stall && raw_percent(cost, link->period) < HOT_PERCENT)
            continue;
        Line *line = &page->lines[link->sampled - first];
        bool is_drawn = link->blamed_symbol == cost->symbol &&
                        draw_link(page, link->sampled - first, link->blamed - first);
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

static char *squeeze_spaces(char *text)
{
    char *end = text;
    for (const char *at = text; *at; at++)
        if (!g_ascii_isspace(*at) || (end > text && end[-1] != ' '))
            *end++ = g_ascii_isspace(*at) ? ' ' : *at;
    *end = '\0';
    return g_strchomp(text);
}

char *annotate_source(const Query *query, Image *image, uint64_t address)
{
    const char *source = query_source(query, image, address) ?: "", *last = strrchr(source, '\n');
    return squeeze_spaces(g_strdup(last ?: source));
}

char *annotate_instruction(const Query *query, const FunctionCost *cost,
                           const Instruction *instruction)
{
    char *text = image_format_instruction(cost->image, instruction, query->syntax);
    char *reference = strstr(text, " <");
    if (reference && instruction->flow != FLOW_CALL &&
        instruction->target - cost->symbol->address < cost->symbol->size)
        *reference = '\0';
    return squeeze_spaces(text);
}

static void add_source(Page *page, uint64_t address)
{
    SourceLine line = image_line_at(page->cost->image, address);
    const char *source = query_source(page->query, page->cost->image, address);
    if (line.line == page->last_line.line && g_strcmp0(line.file, page->last_line.file) == 0 &&
        (line.line || g_strcmp0(source, page->last_source) == 0))
        return;
    page->last_line = line;
    page->last_source = source;
    g_auto(GStrv) texts = g_strsplit(source && *source ? source : " ", "\n", -1);
    for (char **text = texts; *text; text++) {
        const char *label = text[1] ? "" : line_label(page->analysis, page->cost->image, line);
        squeeze_spaces(*text);
        if (*label || **text)
            table_add_remark(page->table, "%s%s%s", label, *label && **text ? "  " : "", *text)
                ->depth = SOURCE_COLUMN;
    }
}

static void append_stall(GString *remark, const Page *page, const Suspect *suspect)
{
    const char *field =
        field_label(image_field_at(page->cost->image, suspect->symbol, suspect->instruction));
    if (field)
        g_string_append_printf(remark, "  %s", field);
    if (!field || suspect->confidence == CONFIDENCE_LOW)
        g_string_append_printf(remark, "  %s", suspect_kind_label(page->analysis, suspect));
}

/* A column of their own would take the remarks' width from every instruction. */
static void set_instruction(const Page *page, uint32_t index, const char *text)
{
    const Suspect *suspect = page->cost->costs[index].suspect;
    const Link *far = page->lines[index].far_link;
    g_autoptr(GString) remark = g_string_new(NULL);
    if (suspect && suspect->kind != KIND_OTHER && blamed_at(page, index) >= WARM_PERCENT)
        append_stall(remark, page, suspect);
    if (far)
        g_string_append_printf(remark, "  waited for %" PRIx64, far->blamed->address);
    if (far && far->blamed_symbol != page->cost->symbol)
        g_string_append_printf(remark, " in %s", far->blamed_symbol->name);
    table_set_printf(page->table, "instruction", "%-*s%s", remark->len ? USUAL_INSTRUCTION : 0,
                     text, remark->str);
}

static void add_instruction(Page *page, uint32_t index)
{
    const Instruction *instruction = &page->cost->function->instructions[index];
    if (instruction->after_gap && index > 0)
        table_add_remark(page->table, "[the listing has a gap]")->depth = SOURCE_COLUMN;
    add_source(page, instruction->address);
    double blamed = blamed_at(page, index), raw = raw_at(page, index);
    g_autofree char *gutter = gutter_of(&page->lines[index]);
    g_autofree char *text = annotate_instruction(page->query, page->cost, instruction);
    table_add_row(page->table)->tone = blamed >= HOT_PERCENT ? TONE_HOT : TONE_PLAIN;
    table_set_real(page->table, "blamed_percent", blamed > 0 ? blamed : NAN);
    table_set_real(page->table, "percent", raw > 0 ? raw : NAN);
    table_set_text(page->table, "link", gutter);
    table_set_whole(page->table, "address", instruction->address);
    set_instruction(page, index, text);
}

/* Returns where the fold ends. */
static uint32_t add_fold(Page *page, uint32_t first)
{
    uint32_t end = first;
    double blamed = 0;
    for (; end < page->cost->function->count && !page->lines[end].is_shown; end++)
        blamed += blamed_at(page, end);
    RowStyle *style = table_add_remark(page->table, "... %s instruction%s, %s%%",
                                       text_grouped(end - first).text, text_plural(end - first),
                                       text_decimal(isnan(blamed) ? 0 : blamed, 1).text);
    style->depth = SOURCE_COLUMN;
    style->tone = TONE_FAINT;
    page->last_line = (SourceLine){0};
    return end;
}

static void set_title(Table *table, const Analysis *analysis, const Costs *costs,
                      const FunctionCost *cost)
{
    const Event *event = profile_event(analysis->profile, cost->event);
    const char *image = profile_module(analysis->profile, cost->module)->name;
    double share = percent_of((double)(cost->raw.period + cost->unplaced),
                              (double)costs->totals[cost->event].period);
    table_set_title(table, "%s at %" PRIx64 "%s%s: %s%% of %s", *cost->name ? cost->name : "Code",
                    cost->symbol->address, *image ? " in " : "", image,
                    text_decimal(isnan(share) ? 0 : share, 2).text,
                    *event->name ? event->name : "the samples");
}

void annotate_add_for_people(Result *result, Analysis *analysis, const Query *query,
                             const Costs *costs, const FunctionCost *cost)
{
    static const Column columns[] = {
        {"blamed_percent", "blamed", COLUMN_PERCENT},
        {"percent", "raw", COLUMN_PERCENT},
        {"link", ""},
        {"address", "", COLUMN_ADDRESS},
        {"instruction", ""},
    };
    Table *stalls = result_add_table(result, "explanation", FOR_PEOPLE);
    set_title(stalls, analysis, costs, cost);
    annotate_add_stalls(stalls, analysis, query, cost);
    annotate_add_lines(result, analysis, query, cost);

    g_autofree Line *lines = g_new0(Line, cost->function->count);
    Page page = {analysis, query, cost, lines, result_add_table(result, "listing", FOR_PEOPLE)};
    page.table->layout = LAYOUT_LISTING;
    table_add_columns(page.table, columns, G_N_ELEMENTS(columns));
    show_warm_stretches(&page);
    draw_links(&page);
    for (uint32_t index = 0; index < cost->function->count;) {
        if (lines[index].is_shown)
            add_instruction(&page, index++);
        else
            index = add_fold(&page, index);
    }
}
