/* The few stalls that matter in a function, in words, and its source lines by blame. */
#include "analysis/annotate.h"
#include "analysis/fields/suspect_field.h"
#include "base/text.h"
#include "blame/chain.h"
#include "image/symbols/names.h"

#include <inttypes.h>

enum {
    MOST_STALLS = 5,
    MOST_CALLERS = 4,
    MOST_LINES = 8,
    TEXT_WIDTH = 54, /* what is left of 72 columns */
};

static const double NOTABLE_STALL = 4, NOTABLE_CALLER = 3, NOTABLE_LINE = 1;

typedef struct {
    Analysis *analysis;
    const Query *query;
    const FunctionCost *cost;
    Table *table;
} Story;

/* Something that blame is added up for. It starts with an interner's key. */
typedef struct {
    const void *thing;
    uint64_t detail;
    double blamed;
    double raw;
    uint64_t address;
} Tally;

static Tally *tally_of(Interner *tallies, const void *thing, uint64_t detail)
{
    Tally key;
    memset(&key, 0, sizeof key);
    key.thing = thing;
    key.detail = detail;
    return interner_get(tallies, &key, offsetof(Tally, blamed));
}

static void tallies_init(Interner *tallies)
{
    interner_init(tallies, offsetof(Tally, blamed), sizeof(Tally));
}

static int compare_tallies(const void *left, const void *right)
{
    const Tally *a = left, *b = right;
    return (MAX(a->blamed, a->raw) < MAX(b->blamed, b->raw)) -
           (MAX(a->blamed, a->raw) > MAX(b->blamed, b->raw));
}

static int compare_blame(const void *left, const void *right)
{
    const Tally *a = left, *b = right;
    return (a->blamed < b->blamed) - (a->blamed > b->blamed);
}

/* Ties stay in order of first appearance. */
static GArray *largest_of(const Interner *tallies, guint most)
{
    GArray *sorted = interner_list(tallies, g_array_new(FALSE, FALSE, sizeof(Tally)));
    g_array_sort(sorted, compare_tallies);
    return g_array_set_size(sorted, MIN(sorted->len, most));
}

/* A row that goes on in further rows, so that it is whole in a mail. */
typedef struct {
    Table *table;
    const char *label;
    GString *text;
} Passage;

static void passage_flush(Passage *passage)
{
    if (passage->text->len == 0)
        return;
    table_add_row(passage->table);
    table_set_text(passage->table, "kind", passage->label);
    table_set_text(passage->table, "text", passage->text->str);
    g_string_truncate(passage->text, 0);
    passage->label = NULL;
}

static void passage_add(Passage *passage, const char *piece)
{
    if (passage->text->len + 1 + strlen(piece) > TEXT_WIDTH)
        passage_flush(passage);
    g_string_append_printf(passage->text, "%s%s", passage->text->len ? " " : "", piece);
}

static void add_passage(const Story *story, const char *label, char *const *pieces)
{
    g_autoptr(GString) text = g_string_new(NULL);
    Passage passage = {story->table, label, text};
    for (; *pieces; pieces++)
        passage_add(&passage, *pieces);
    passage_flush(&passage);
}

static const Field *field_of(const Story *story, const Instruction *instruction)
{
    return image_field_at(story->cost->image, story->cost->symbol, instruction);
}

static const char *link_text(const Story *story, const Instruction *instruction)
{
    const Field *field = field_of(story, instruction);
    if (field && (field->expression || field->name))
        return field->expression ?: field->name;
    g_autofree char *text = annotate_instruction(story->query, story->cost, instruction);
    return string_pool_keep(story->analysis->strings, text);
}

/* As hashp->dir is in hashp->dir[]. */
static bool is_spelled_within(const char *link, const char *next)
{
    return g_str_has_prefix(next, link) && next[strlen(link)] && strchr("[-", next[strlen(link)]);
}

static void add_chain(const Story *story, const Instruction *access)
{
    Chain chain = chain_find(story->cost->function, access);
    g_autoptr(GPtrArray) pieces = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    for (uint32_t i = 0; i < chain.count; i++) {
        const char *text = link_text(story, chain.links[i]);
        if (i + 1 == chain.count || !is_spelled_within(text, link_text(story, chain.links[i + 1])))
            g_ptr_array_add(pieces, g_strconcat(pieces->len ? "-> " : "", text, NULL));
    }
    if (chain.alternative == access)
        g_ptr_array_add(pieces, g_strdup("(and round again)"));
    else if (chain.alternative)
        g_ptr_array_add(pieces, g_strdup_printf("(%safter %s)", chain.count > 1 ? "or " : "",
                                                link_text(story, chain.alternative)));
    const Field *field = field_of(story, access);
    if (pieces->len > 1 || (field && field->name && field->expression))
        add_passage(story, "via", (char **)pieces->pdata);
}

/* The sample may have fallen in the function, at the start of its callee, or back in its caller. */
static const char *caller_of(const Story *story, const Count *count)
{
    const Symbol *own = story->cost->symbol, *other = image_other_part(story->cost->image, own);
    Frames stack = callers_of(story->analysis->callers, &count->key, 3, false);
    size_t caller = 0;
    for (size_t i = MIN(stack.depth, 2); i-- > 0;)
        if (stack.frames[i]->symbol == own || (other && stack.frames[i]->symbol == other))
            caller = i + 1;
    const Symbol *sampled = stack.frames[0]->symbol;
    if (caller >= stack.depth ||
        (caller == 0 && (!sampled || stack.frames[0]->address == sampled->address)))
        return NULL;
    return string_pool_keep(story->analysis->strings,
                            frame_name(stack.frames[caller], story->analysis->profile));
}

static void add_callers(const Story *story, const Instruction *instruction, double period)
{
    g_auto(Interner) tallies;
    tallies_init(&tallies);
    for (guint i = 0; i < story->cost->portions->len; i++) {
        const Portion *portion = &g_array_index(story->cost->portions, Portion, i);
        const char *name =
            portion->suspect->instruction == instruction ? caller_of(story, portion->count) : NULL;
        if (name)
            tally_of(&tallies, name, 0)->blamed += portion_period(portion);
    }
    g_autoptr(GArray) callers = largest_of(&tallies, MOST_CALLERS);
    while (callers->len > 0 && percent_of(g_array_index(callers, Tally, callers->len - 1).blamed,
                                          period) < NOTABLE_CALLER)
        g_array_set_size(callers, callers->len - 1);
    g_auto(GStrv) pieces = g_new0(char *, callers->len + 1);
    for (guint i = 0; i < callers->len; i++) {
        const Tally *caller = &g_array_index(callers, Tally, i);
        pieces[i] = g_strdup_printf("%s %s%%%s", (const char *)caller->thing,
                                    text_decimal(percent_of(caller->blamed, period), 0).text,
                                    i + 1 < callers->len ? "," : "");
    }
    add_passage(story, "from", pieces);
}

/* A listing without line numbers shows its source only above the first instruction from it. */
static char *source_of(const Query *query, Image *image, const Function *function,
                       const Instruction *instruction)
{
    if (!image_line_at(image, instruction->address).line && image_status(image) == IMAGE_LISTED)
        while (instruction > function->instructions && !instruction->after_gap &&
               !image_source_at(image, instruction->address))
            instruction--;
    return annotate_source(query, image, instruction->address);
}

/* An inlined accessor's own line says little, so this adds where the function itself calls it. */
static void add_place(const Story *story, const Instruction *instruction)
{
    uint64_t address = instruction->address;
    Image *image = story->cost->image;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(InlineFrame));
    image_plain_inline_frames(image, address, frames);
    const char *label = line_label(story->analysis, image, image_line_at(image, address));
    g_autofree char *source = source_of(story->query, image, story->cost->function, instruction);
    g_autofree char *spaced = g_strconcat(label, *label ? " " : "", NULL);
    add_passage(story, "line", (char *[]){spaced, source, NULL});
    if (frames->len == 0)
        return;
    const InlineFrame *outermost = &g_array_index(frames, InlineFrame, frames->len - 1);
    const char *call = line_label(story->analysis, image, outermost->call);
    g_autofree char *name = name_unqualified(outermost->name);
    g_autofree char *inlined = g_strconcat(name, ",", NULL);
    g_autofree char *where = g_strconcat("inlined", *call ? " at " : "", call, NULL);
    add_passage(story, "in", (char *[]){inlined, where, NULL});
}

static void add_stall(const Story *story, const Instruction *instruction, double period)
{
    const FunctionCost *cost = story->cost;
    const Suspect *suspect = cost->costs[function_index(cost->function, instruction)].suspect;
    g_autofree char *text = annotate_instruction(story->query, cost, instruction);
    table_add_row(story->table)->tone = TONE_HOT;
    table_set_real(story->table, "blamed_percent", blamed_percent(cost, period));
    table_set_text(story->table, "kind", suspect_kind_label(story->analysis, suspect));
    table_set_printf(story->table, "text", "%s at %" PRIx64,
                     field_label(field_of(story, instruction)) ?: text, instruction->address);
    add_place(story, instruction);
    add_chain(story, instruction);
    add_callers(story, instruction, period);
    g_auto(GStrv) words = g_strsplit(suspect->doubt ?: "", " ", -1);
    add_passage(story, "doubt", words);
}

void annotate_add_stalls(Table *table, Analysis *analysis, const Query *query,
                         const FunctionCost *cost)
{
    static const Column columns[] = {
        {"blamed_percent", "", COLUMN_PERCENT}, {"kind", ""}, {"text", ""}};
    table->layout = LAYOUT_LISTING;
    table_add_columns(table, columns, G_N_ELEMENTS(columns));
    g_auto(Interner) tallies;
    tallies_init(&tallies);
    for (uint32_t i = 0; i < cost->function->count; i++) {
        double period = sum_value(cost->costs[i].blamed_period);
        if (blamed_percent(cost, period) >= NOTABLE_STALL &&
            cost->costs[i].suspect->kind != KIND_OTHER)
            tally_of(&tallies, &cost->function->instructions[i], 0)->blamed = period;
    }
    g_autoptr(GArray) stalls = largest_of(&tallies, MOST_STALLS);
    for (guint i = 0; i < stalls->len; i++) {
        const Tally *stall = &g_array_index(stalls, Tally, i);
        table_add_remark(table, "%s", "");
        add_stall(&(Story){analysis, query, cost, table}, stall->thing, stall->blamed);
    }
    if (stalls->len == 0)
        table_add_note(table, "No stall takes as much as %.0f%% of it.", NOTABLE_STALL);
}

static void tally_lines(Interner *tallies, Analysis *analysis, const FunctionCost *cost)
{
    for (uint32_t i = 0; i < cost->function->count; i++) {
        const InstructionCost *own = &cost->costs[i];
        uint64_t address = cost->function->instructions[i].address;
        SourceLine line =
            own->suspect || own->raw.period ? image_line_at(cost->image, address) : (SourceLine){0};
        if (!line.file)
            continue;
        Tally *tally = tally_of(tallies, string_pool_keep(analysis->strings, line.file), line.line);
        tally->blamed += blamed_percent(cost, sum_value(own->blamed_period));
        tally->raw += raw_percent(cost, (double)own->raw.period);
        tally->address = address;
    }
}

void annotate_add_lines(Result *result, Analysis *analysis, const Query *query,
                        const FunctionCost *cost)
{
    static const Column columns[] = {
        {"blamed_percent", "blamed", COLUMN_PERCENT},
        {"percent", "raw", COLUMN_PERCENT},
        {"line"},
        {"source"},
    };
    g_auto(Interner) tallies;
    tallies_init(&tallies);
    tally_lines(&tallies, analysis, cost);
    g_autoptr(GArray) lines = largest_of(&tallies, MOST_LINES);
    g_array_sort(lines, compare_blame);
    Table *table = NULL;
    for (guint i = 0; i < lines->len; i++) {
        const Tally *line = &g_array_index(lines, Tally, i);
        if (!(line->blamed >= NOTABLE_LINE || line->raw >= NOTABLE_LINE))
            continue;
        if (!table) {
            table = result_add_table(result, "source", FOR_PEOPLE);
            table->layout = LAYOUT_LISTING;
            table_add_columns(table, columns, G_N_ELEMENTS(columns));
        }
        g_autofree char *source = annotate_source(query, cost->image, line->address);
        table_add_row(table);
        table_set_real(table, "blamed_percent", line->blamed);
        table_set_real(table, "percent", line->raw);
        table_set_text(table, "line",
                       line_label(analysis, cost->image, (SourceLine){line->thing, line->detail}));
        table_set_text(table, "source", *source ? source : NULL);
    }
}
