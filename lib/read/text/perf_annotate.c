/*
 * perf annotate: a listing for each function, in percentages of that function. It comes from
 * --stdio, --stdio2 or the browser, whole or as excerpts.
 */
#include "read/text/perf_annotate_row.h"
#include "read/text/perf_shares.h"
#include "read/text/preamble.h"
#include "read/text/wrap.h"

#include <inttypes.h>

enum {
    MOST_ROW_LINES = 32,
    MOST_HEADING_LINES = 5,
    SIGHT = 100,
    FARTHEST_EXCERPT = 1 << 16, /* bytes from another of the same function */
};

typedef struct {
    Passage *passage;
    AnnotateLayout layout;
    bool is_numbered; /* lines other than instructions start with a number */
    GString *row;
    GHashTable *headings; /* that have been read, and the names of excerpts */
    Disassembly disassembly;
    Shares shares;
    StringId event;
    bool starts_excerpt; /* the row that was found last is of another function */
    struct {
        bool is_headed; /* by perf itself */
        bool has_code;
        double percent;
        uint64_t lowest; /* of the addresses that it shows */
        uint64_t highest;
    } section;
} Reader;

static bool is_stdio_heading(const Line *line)
{
    const char *text = line->text;
    return word_among(word_next(&text), "Percent Samples Period") &&
           take_phrase(&text, "| Source code");
}

/* Whether a listing with figures starts at a line. */
static bool rows_start(Lines *lines, size_t ahead, AnnotateLayout layout)
{
    bool has_unit = false, has_figures = false, has_code = false;
    const Line *line;
    AnnotateRow row;
    for (size_t i = 0; i < SIGHT && (line = lines_peek(lines, ahead + i)); i++) {
        if (!annotate_row_split(line->text, layout, &row)) {
            if (!i || (line->length ? layout == LAYOUT_STDIO2 : !has_unit))
                break;
            continue;
        }
        if ((row.count && !row.code) ||
            (!i && layout == LAYOUT_STDIO2 && !row.code && !row.unit.length))
            break;
        Decimal percent;
        has_unit |= row.unit.length > 0;
        has_figures |= row.count && word_percent(word_first(line->text), &percent);
        has_code |= row.is_sure;
        if (has_code && (has_figures || has_unit))
            return true;
    }
    return false;
}

static size_t next_filled(Lines *lines, size_t ahead)
{
    const Line *line;
    while ((line = lines_peek(lines, ++ahead)) && !line->length)
        continue;
    return ahead;
}

static bool is_title(Lines *lines, size_t ahead, AnnotateLayout layout)
{
    const char *text = lines_peek(lines, ahead)->text;
    Word name, image;
    AnnotateRow row;
    return annotate_title_split(text, &name, &image) && !annotate_row_split(text, layout, &row) &&
           rows_start(lines, next_filled(lines, ahead), layout);
}

/* perf report's browser starts with the same "Samples: 1K of event 'cycles'". */
static size_t event_line_count(Lines *lines, size_t ahead, AnnotateLayout layout)
{
    const char *text = lines_peek(lines, ahead)->text;
    if (layout == LAYOUT_STDIO || !take_phrase(&text, "Samples:"))
        return 0;
    for (size_t i = 1; i < MOST_HEADING_LINES && lines_peek(lines, ahead + i); i++)
        if (is_title(lines, ahead + i, layout) || rows_start(lines, ahead + i, layout))
            return i;
    return 0;
}

static Start start_in_any_layout(Lines *lines, size_t ahead, AnnotateLayout *layout)
{
    *layout = LAYOUT_STDIO;
    if (is_stdio_heading(lines_peek(lines, ahead)))
        return START_HEADING;
    for (; *layout < LAYOUT_COUNT; ++*layout) {
        if (event_line_count(lines, ahead, *layout))
            return START_HEADING;
        if (is_title(lines, ahead, *layout) || rows_start(lines, ahead, *layout))
            return START_ROW;
    }
    /* A heading without rows that can be read is taken, to be refused. */
    *layout = LAYOUT_BROWSER;
    const Line *line = lines_peek(lines, ahead), *next = lines_peek(lines, ahead + 1);
    bool is_heading =
        g_str_has_prefix(line->text, "Samples:") &&
        (strstr(line->text, "[percent: ") || (next && strstr(next->text, "[Percent: ")));
    return is_heading ? START_HEADING : START_NONE;
}

static Start perf_annotate_start_at(Lines *lines, size_t ahead)
{
    AnnotateLayout layout;
    return start_in_any_layout(lines, ahead, &layout);
}

/* With --print-line, an older perf names the source line above a hot instruction. */
static bool is_source_position(const Line *line)
{
    Word word = word_first(line->text);
    const char *colon = memrchr(word.start, ':', word.length);
    uint64_t number;
    return colon && !*word_end(word) && word.start > line->text &&
           word_count(word_between(colon + 1, word_end(word)), &number);
}

static bool is_listed(const Reader *reader, const Line *line)
{
    AnnotateRow row;
    if (is_stdio_heading(line))
        return reader->layout == LAYOUT_STDIO;
    return annotate_row_split(line->text, reader->layout, &row) ||
           (reader->layout == LAYOUT_STDIO && is_source_position(line)) ||
           (line->length > 20 && strspn(line->text, "-") == line->length);
}

/* Puts the current row into reader->row, and takes its lines. */
static void take_row(Reader *reader)
{
    Lines *lines = reader->passage->lines;
    bool heading = is_stdio_heading(lines_peek(lines, 0));
    GString *row = g_string_assign(reader->row, lines_peek(lines, 0)->text);
    lines_skip(lines, 1);
    const Line *next;
    AnnotateRow split;
    for (size_t i = 1; i < MOST_ROW_LINES && (next = lines_peek(lines, 0)); i++) {
        if (!next->length || is_listed(reader, next) || is_title(lines, 0, reader->layout) ||
            event_line_count(lines, 0, reader->layout) ||
            !(heading || (annotate_row_split(row->str, reader->layout, &split) &&
                          listed_text_continues(row->str, split.text, next))))
            break;
        wrap_join(row, next, reader->passage->quotes);
        lines_skip(lines, 1);
    }
}

/* The heading and the first lines of a section tell whether it was there before. */
static char *section_identity(Lines *lines, size_t ahead)
{
    const Line *heading = lines_peek(lines, ahead), *line;
    const char *counts = strstr(heading->text, " (");
    int length = counts ? counts - heading->text : (int)heading->length;
    AnnotateRow row;
    uint64_t address;
    Word name;
    for (size_t i = 1; i < 16 && (line = lines_peek(lines, ahead + i)); i++)
        if (annotate_row_split(line->text, LAYOUT_STDIO, &row) &&
            annotate_row_names(&row, &address, &name))
            return g_strdup_printf("%.*s%s", length, heading->text, row.text);
    return g_strdup_printf("%" PRIu64, heading->number);
}

/* With --print-line, a summary of the hot lines comes before each heading. */
static bool is_summary(const Line *line)
{
    const char *text = line->text;
    Decimal percent;
    if (take_phrase(&text, "Sorted summary for file") || take_phrase(&text, "Nothing higher than"))
        return true;
    if (!word_percent(word_first(text), &percent))
        return false;
    while (word_percent(word_first(text), &percent))
        word_next(&text);
    Word place = word_next(&text);
    return place.length > 1 && !*text && word_has_any(place, ":[+");
}

static bool was_listed(const Reader *reader, Word name)
{
    g_autofree char *key = g_strndup(name.start, name.length);
    return g_hash_table_contains(reader->headings, key);
}

/* What the rows from a line up to the next interruption show. */
typedef struct {
    Word name;
    double percent;
    bool has_address;
    uint64_t address; /* the first */
} Excerpt;

static Excerpt survey(const Reader *reader, size_t ahead)
{
    Excerpt excerpt = {0};
    AnnotateRow row;
    uint64_t start;
    bool has_code = false;
    for (const Line *line; (line = lines_peek(reader->passage->lines, ahead)) &&
                           annotate_row_split(line->text, reader->layout, &row);
         ahead++) {
        if (!has_code)
            annotate_row_names(&row, &start, &excerpt.name);
        has_code |= row.is_sure;
        if (row.count && reader->shares.unit == IN_PERCENT)
            excerpt.percent += row.figures[0].value;
        if (row.code && row.has_address && !excerpt.has_address &&
            (row.count || reader->layout != LAYOUT_STDIO || is_surely_instruction(row.text))) {
            excerpt.has_address = true;
            excerpt.address = row.address;
        }
    }
    return excerpt;
}

static bool overlaps(const Reader *reader, Excerpt next)
{
    return next.has_address && reader->section.lowest <= reader->section.highest &&
           next.address <= reader->section.highest &&
           (reader->layout != LAYOUT_STDIO || next.address >= reader->section.lowest);
}

/*
 * Rows after an interruption go on with the function, or are of another one. They are another table
 * if they may be the same function again, as in a before and an after.
 */
static bool is_of_this_table(Reader *reader, Excerpt next)
{
    uint64_t last = reader->section.highest;
    bool is_far = reader->layout == LAYOUT_STDIO && next.has_address &&
                  !reader->section.is_headed &&
                  MAX(next.address, last) - MIN(next.address, last) > FARTHEST_EXCERPT;
    reader->starts_excerpt = next.name.length || is_far;
    if (reader->starts_excerpt)
        return !next.name.length || !was_listed(reader, next.name);
    return !overlaps(reader, next) &&
           (next.percent == 0 || reader->section.percent + next.percent <= 101);
}

static bool is_row(void *data, size_t ahead)
{
    Reader *reader = data;
    Lines *lines = reader->passage->lines;
    const Line *line = lines_peek(lines, ahead);
    size_t title = ahead + event_line_count(lines, ahead, reader->layout);
    bool is_ours = true;
    Word name, image;
    reader->starts_excerpt = false;
    if (is_stdio_heading(line)) {
        g_autofree char *identity = section_identity(lines, ahead);
        is_ours = is_listed(reader, line) && !g_hash_table_contains(reader->headings, identity);
    } else if (is_title(lines, title, reader->layout)) {
        annotate_title_split(lines_peek(lines, title)->text, &name, &image);
        is_ours = !was_listed(reader, name) &&
                  !(reader->layout == LAYOUT_STDIO &&
                    overlaps(reader, survey(reader, next_filled(lines, title))));
    } else if (title == ahead && !is_listed(reader, line)) {
        return reader->layout == LAYOUT_STDIO && is_summary(line);
    } else if (ahead && reader->section.has_code) {
        is_ours = is_of_this_table(reader, survey(reader, title));
    }
    if (!is_ours)
        reader->passage->next_table = line->number;
    return is_ours;
}

static void begin_section(Reader *reader, uint64_t samples, bool is_headed)
{
    GArray *sections = reader->shares.sections;
    if (sections->len && !reader->section.has_code)
        g_array_set_size(sections, sections->len - 1);
    ShareSection section = {reader->shares.figures->len, samples, reader->event};
    g_array_append_val(sections, section);
    reader->section = (typeof(reader->section)){.is_headed = is_headed, .lowest = UINT64_MAX};
    reader->disassembly.is_open = false;
    reader->disassembly.title = 0;
}

static void set_unit(Reader *reader, Word unit)
{
    reader->shares.unit = word_is(unit, "Samples")  ? IN_SAMPLES
                          : word_is(unit, "Period") ? IN_PERIOD
                                                    : IN_PERCENT;
}

/* "Percent | Source code & Disassembly of IMAGE for EVENT (12 samples, percent: local period)" */
static void read_stdio_heading(Reader *reader)
{
    Passage *passage = reader->passage;
    g_hash_table_add(reader->headings, section_identity(passage->lines, 0));
    take_row(reader);
    const char *text = g_strdelimit(reader->row->str, "\n", ' '), *end = text + reader->row->len;
    set_unit(reader, word_next(&text));
    reader->shares.is_global = strstr(text, "percent: global");
    take_phrase(&text, "| Source code & Disassembly of");
    uint64_t samples = 0;
    const char *counts = g_strrstr(text, " ("), *event = strstr(text, " for ");
    if (counts && word_count(word_first(counts + 2), &samples))
        end = counts;
    reader->disassembly.image = passage_string(passage, word_between(text, event ? event : end));
    reader->event = passage_string(passage, word_between(event ? event + 5 : end, end));
    begin_section(reader, samples, true);
}

/* Its count of samples is of the function or of the whole recording, so it is of no use. */
static void read_event_line(Reader *reader, size_t count)
{
    Passage *passage = reader->passage;
    GString *text = g_string_truncate(reader->row, 0);
    for (; count--; lines_skip(passage->lines, 1))
        g_string_append_printf(text, " %s", lines_peek(passage->lines, 0)->text);
    const char *open = strchr(text->str, '\'');
    reader->event =
        open ? passage_string(passage, word_between(open + 1, strchrnul(open + 1, '\''))) : 0;
    reader->shares.is_global = strstr(text->str, "percent: global");
    begin_section(reader, 0, true);
}

static void name_excerpt(Reader *reader, Word name)
{
    g_hash_table_add(reader->headings, g_strndup(name.start, name.length));
    reader->disassembly.title = passage_string(reader->passage, name);
}

static void read_title(Reader *reader, const char *text)
{
    Word name, image;
    annotate_title_split(text, &name, &image);
    begin_section(reader, 0, image.length);
    name_excerpt(reader, name);
    if (image.length)
        reader->disassembly.image = passage_string(reader->passage, image);
    reader->shares.is_global |= strstr(text, "[Percent: global") != NULL;
    lines_skip(reader->passage->lines, 1);
}

static void read_function_heading(Reader *reader, const AnnotateRow *row, uint64_t start, Word name)
{
    Disassembly *disassembly = &reader->disassembly;
    reader->is_numbered = after_line_number(row->text) != row->text;
    g_string_truncate(disassembly->source, 0);
    if (reader->section.has_code && !reader->section.is_headed)
        begin_section(reader, 0, false);
    if (!reader->section.has_code && !disassembly->title)
        name_excerpt(reader, name);
    if (reader->layout == LAYOUT_STDIO)
        disassembly_begin_function(disassembly, name, start);
}

/* Returns whether the row added an instruction. */
static bool read_text(Reader *reader, const AnnotateRow *row)
{
    Disassembly *disassembly = &reader->disassembly;
    uint64_t start;
    Word name = word_of(skip_blanks(row->text));
    if (annotate_row_names(row, &start, &name)) {
        read_function_heading(reader, row, start, name);
        return false;
    }
    /* perf's numbers count lines of objdump's output too, so they are not those of the source. */
    const char *text =
        reader->is_numbered && !row->count ? after_line_number(row->text) : row->text;
    if (reader->layout == LAYOUT_STDIO)
        return disassembly_take(disassembly, text, row->count);
    if (row->code)
        disassembly_take_code(disassembly, row->code, row->has_address ? &row->address : NULL,
                              row->back_target);
    else if (!reader->section.has_code && !disassembly->title && word_chop(&name, "():"))
        name_excerpt(reader, name);
    else
        disassembly_take_source(disassembly, skip_blanks(text));
    return row->code;
}

static bool read_row(Reader *reader, const char *text)
{
    const Disassembly *disassembly = &reader->disassembly;
    AnnotateRow row;
    if (!annotate_row_split(text, reader->layout, &row))
        return true;
    if (row.unit.length)
        set_unit(reader, row.unit);
    if (!read_text(reader, &row))
        return !row.count || row.figures[0].value == 0;
    reader->section.has_code = true;
    if (row.has_address) {
        reader->section.lowest = MIN(reader->section.lowest, row.address);
        reader->section.highest = MAX(reader->section.highest, row.address);
    }
    for (guint i = 0; i < row.count; i++) {
        ShareFigure figure = {disassembly->functions->len - 1, disassembly->instructions->len - 1,
                              i, row.figures[i]};
        /* Without a bar, a whole number before an offset counts the jumps to it. */
        if (reader->layout == LAYOUT_STDIO2 && reader->shares.unit == IN_PERCENT &&
            figure.value.rounding > 0.1)
            break;
        if (reader->shares.unit == IN_PERCENT && figure.value.value > 100.5)
            return false;
        if (figure.value.value > 0)
            g_array_append_val(reader->shares.figures, figure);
        reader->section.percent += i ? 0 : figure.value.value;
    }
    passage_count_row(reader->passage, text);
    return true;
}

static void read_line(Reader *reader)
{
    Passage *passage = reader->passage;
    const Line *line = lines_peek(passage->lines, 0);
    uint64_t number = line->number;
    size_t event_lines = event_line_count(passage->lines, 0, reader->layout);
    if (is_stdio_heading(line)) {
        read_stdio_heading(reader);
    } else if (event_lines) {
        read_event_line(reader, event_lines);
    } else if (is_title(passage->lines, 0, reader->layout)) {
        read_title(reader, line->text);
    } else {
        if (reader->starts_excerpt)
            begin_section(reader, 0, false);
        if (is_source_position(line))
            passage_source_line(passage, word_first(line->text), &reader->disassembly.position);
        take_row(reader);
        if (!read_row(reader, reader->row->str))
            passage_unreadable(passage, number, reader->row->str);
    }
}

static void read_rows(Reader *reader)
{
    Lines *lines = reader->passage->lines;
    for (const Line *line; (line = lines_peek(lines, 0));) {
        /* --stdio2 has nothing to show for a blank line of source. */
        if (reader->layout == LAYOUT_STDIO2 && reader->section.is_headed && !line->length) {
            const Line *filled = lines_peek(lines, next_filled(lines, 0));
            line = filled ? filled : line;
        }
        uint64_t expected = line->number;
        if (!passage_resume(reader->passage, is_row, reader))
            break;
        reader->disassembly.at_gap |= lines_peek(lines, 0)->number != expected;
        read_line(reader);
    }
}

static void read_perf_annotate(Passage *passage)
{
    g_autoptr(GString) row = g_string_new(NULL);
    g_autoptr(GArray) sections = g_array_new(FALSE, FALSE, sizeof(ShareSection));
    g_autoptr(GArray) figures = g_array_new(FALSE, FALSE, sizeof(ShareFigure));
    g_autoptr(GHashTable) headings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {.passage = passage,
                     .row = row,
                     .headings = headings,
                     .shares = {.sections = sections, .figures = figures}};
    start_in_any_layout(passage->lines, 0, &reader.layout);
    disassembly_init(&reader.disassembly, passage);
    reader.disassembly.needs_names = true;
    preamble_describe_recording(passage);
    begin_section(&reader, 0, false);
    read_rows(&reader);
    if (!passage->rows)
        passage_fail(passage, passage->line,
                     "this listing has no instructions with figures that can be read; paste the "
                     "output of perf annotate --stdio");
    disassembly_finish(&reader.disassembly);
    shares_add_to_profile(&reader.shares, &reader.disassembly);
    disassembly_clear(&reader.disassembly);
}

const TextFormat perf_annotate_format = {"perf annotate", perf_annotate_start_at,
                                         read_perf_annotate};
