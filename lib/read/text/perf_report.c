/* perf report --stdio: a section for each event or group, with or without counts and call trees. */
#include "read/text/perf_report_section.h"
#include "read/text/preamble.h"
#include "read/text/wrap.h"

#include <inttypes.h>

enum { MOST_ROW_LINES = 32 };

typedef struct {
    Passage *passage;
    ReportSection section;
    GHashTable *seen_events;
    GString *row;
    size_t line_count; /* of the row that was found last */
    ReportRow fields;
    bool in_tree;
    bool is_unfolded; /* the last row has its tree open in perf's browser */
} Reader;

/* "# Samples: 7K of event 'cycles'", and in older versions "# Events: 917 cycles". */
static bool split_event_line(const char *text, Word *samples, Word *events)
{
    take_phrase(&text, "#");
    bool is_old = take_phrase(&text, "Events:");
    if (!is_old && !take_phrase(&text, "Samples:"))
        return false;
    *samples = word_next(&text);
    const char *open = strchr(text, '\''), *close = open ? strchrnul(open + 1, '\'') : NULL;
    *events = open ? word_between(open + 1, close) : word_first(text);
    return g_ascii_isdigit(*samples->start) && (is_old || open);
}

/* Puts the row that starts `ahead` into `row`, and returns how many lines it has, or zero. */
static size_t find_row(Lines *lines, size_t ahead, ReportLayout *layout, bool guess, GString *row,
                       ReportRow *fields)
{
    const Line *line = lines_peek(lines, ahead), *next;
    if (!report_row_starts(line->text, layout->separator) || line_is_branch(line))
        return 0;
    g_string_assign(row, line->text);
    for (size_t count = 1;; count++) {
        g_strdelimit(row->str, (char[]){layout->separator, 0}, '\t');
        bool is_whole = (!guess || report_layout_from_row(row->str, layout)) &&
                        report_row_split(row->str, layout, fields);
        next = count < MOST_ROW_LINES ? lines_peek(lines, ahead + count) : NULL;
        bool may_go_on = next && *next->quoted && *next->text != '#' && !line_is_branch(next) &&
                         !report_row_starts(next->text, layout->separator) &&
                         !line_is_ellipsis(next);
        if (!may_go_on || (is_whole ? !name_continues(row->str, next) : count > 4))
            return is_whole ? count : 0;
        wrap_join(row, next, line->quotes);
    }
}

static Start perf_report_start_at(Lines *lines, size_t ahead)
{
    const char *text = lines_peek(lines, ahead)->text;
    Word samples, events;
    if (split_event_line(text, &samples, &events) || report_is_heading(text))
        return START_HEADING;
    if (report_row_compares(text))
        return START_ROW;
    if (!report_row_starts(text, 0))
        return START_NONE;
    g_autoptr(GString) row = g_string_new(NULL);
    ReportLayout layout = {0};
    ReportRow fields;
    return find_row(lines, ahead, &layout, true, row, &fields) ? START_ROW : START_NONE;
}

static bool is_browser_branch(const Reader *reader, const Line *line)
{
    if (!is_blank(*line->text) || strstr(line->text, "] "))
        return false;
    return reader->is_unfolded ||
           (word_among(word_first(line->text), "+ -") && !line_resembles_row(line));
}

/* The root of a tree that was wrapped off its indentation. */
static bool is_wrapped_root(const Line *line)
{
    return g_str_has_prefix(line->text, "---") &&
           (g_ascii_isalpha(line->text[3]) || line->text[3] == '_');
}

/* "After:", or "without children:". */
static bool is_label(const Line *line)
{
    return g_str_has_suffix(line->text, ":") && !g_str_has_suffix(line->text, "::");
}

static bool is_tree_line(const Reader *reader, size_t ahead)
{
    Lines *lines = reader->passage->lines;
    const Line *line = lines_peek(lines, ahead), *next = lines_peek(lines, ahead + 1);
    if (line_is_branch(line) ||
        (!ahead && (is_browser_branch(reader, line) || is_wrapped_root(line))))
        return reader->section.entries->len;
    /* A piece of a C++ name. One that starts with ">" passes for quoted, and so for a gap. */
    if (reader->in_tree && word_has_any(word_of(line->text), "<>") && !line_resembles_row(line) &&
        (!ahead || lines_peek(lines, ahead - 1)->quotes != line->quotes))
        return true;
    return !ahead && reader->in_tree && !line_resembles_row(line) && !is_label(line) &&
           !line_is_ellipsis(line) &&
           (indent_of(line->text) >= 8 ||
            (next && (!next->length || indent_of(next->text) >= 8 || !strchr(line->text, ' '))));
}

static bool has_prose_before(Lines *lines, size_t ahead)
{
    for (size_t i = 0; i < ahead; i++)
        if (lines_peek(lines, i)->length && !line_resembles_row(lines_peek(lines, i)))
            return true;
    return false;
}

static char *joined_names(const ReportRow *fields)
{
    GString *joined = g_string_new(NULL);
    for (Field field = FIELD_COMMAND; field < FIELD_KINDS; field++) {
        if (fields->names[field].length)
            g_string_append_len(joined, fields->names[field].start, fields->names[field].length);
        g_string_append_c(joined, '\t');
    }
    return g_string_free(joined, FALSE);
}

/* perf sorts and merges its rows, so rows that are larger or come again are of another table. */
static bool starts_over(const Reader *reader, size_t ahead)
{
    const ReportSection *section = &reader->section;
    Lines *lines = reader->passage->lines;
    bool may_sort_by_self =
        section->has_heading && report_layout_has(&section->layout, FIELD_CHILDREN);
    if (reader->fields.first.value > section->last_first && !may_sort_by_self)
        return true;
    if (!has_prose_before(lines, ahead))
        return false;
    g_autoptr(GString) row = g_string_new(NULL);
    ReportLayout layout = section->layout;
    ReportRow fields;
    for (size_t count = 1; count && lines_peek(lines, ahead); ahead += count) {
        count = find_row(lines, ahead, &layout, false, row, &fields);
        g_autofree char *names = count ? joined_names(&fields) : NULL;
        if (names && g_hash_table_contains(section->seen_names, names))
            return true;
    }
    return false;
}

/* A label of one word, such as "patched:", is a title and no remark. */
static bool has_title_before(Lines *lines, size_t ahead)
{
    while (ahead && !lines_peek(lines, ahead - 1)->length)
        ahead--;
    const Line *line = ahead ? lines_peek(lines, ahead - 1) : NULL;
    return line && is_label(line) && !*word_end(word_first(line->text));
}

/* Whether a row that is set apart from those before it starts another table. */
static bool starts_table(Reader *reader, size_t ahead)
{
    Lines *lines = reader->passage->lines;
    if (!reader->section.entries->len ||
        (ahead ? line_resembles_row(lines_peek(lines, 0)) : !reader->in_tree))
        return false;
    if (reader->line_count)
        return ahead && (has_title_before(lines, ahead) || starts_over(reader, ahead));
    ReportLayout own = {0};
    return find_row(lines, ahead, &own, true, reader->row, &reader->fields) &&
           (has_prose_before(lines, ahead) ||
            report_layout_has(&own, FIELD_CHILDREN) !=
                report_layout_has(&reader->section.layout, FIELD_CHILDREN));
}

static bool is_table_line(void *data, size_t ahead)
{
    Reader *reader = data;
    ReportSection *section = &reader->section;
    Lines *lines = reader->passage->lines;
    const char *text = lines_peek(lines, ahead)->text;
    Word samples, events;
    reader->line_count = 0;
    if (split_event_line(text, &samples, &events))
        return !has_prose_before(lines, ahead) && (section->events || !section->entries->len) &&
               !g_hash_table_contains(reader->seen_events, passage_text(reader->passage, events));
    if (report_is_heading(text))
        return !section->entries->len;
    if (*skip_blanks(text) == '#')
        return !has_prose_before(lines, ahead);
    if (report_row_compares(text))
        return !section->entries->len || !has_prose_before(lines, ahead);
    reader->line_count = find_row(lines, ahead, &section->layout, !section->has_layout, reader->row,
                                  &reader->fields);
    if (starts_table(reader, ahead)) {
        reader->passage->next_table = lines_peek(lines, ahead)->number;
        return false;
    }
    return reader->line_count || is_tree_line(reader, ahead);
}

static int32_t parse_id(Word word)
{
    uint64_t id;
    return word_count(word, &id) && id <= INT32_MAX ? (int32_t)id : UNKNOWN_ID;
}

static ThreadId row_thread(Passage *passage, const Word *names)
{
    Thread thread = {UNKNOWN_ID, UNKNOWN_ID, passage_string(passage, names[FIELD_COMMAND])};
    Word both = names[FIELD_THREAD];
    const char *colon = both.length ? memchr(both.start, ':', both.length) : NULL;
    if (colon) {
        Word left = word_between(both.start, colon),
             right = word_between(colon + 1, word_end(both));
        bool id_first = parse_id(left) != UNKNOWN_ID;
        thread.tid = parse_id(id_first ? left : right); /* whatever the title says */
        thread.comm = passage_string(passage, id_first ? right : left);
    }
    return profile_add_thread(passage->profile, thread);
}

static void read_row(Reader *reader)
{
    Passage *passage = reader->passage;
    ReportSection *section = &reader->section;
    const ReportRow *fields = &reader->fields;
    reader->is_unfolded = fields->sign == '-';
    section->last_first = fields->first.value;
    section->first_sum += fields->first.value;
    section->shows_children |=
        fields->sign || section->first_sum > 101 ||
        (fields->first.value > 0 && fields->first.value == fields->percents[0].value);
    section->rules_out_children |= fields->percents[0].value > fields->first.value;
    section->has_layout = true;
    section->layout.events = fields->events;
    Location location = {.module = passage_module(passage, fields->names[FIELD_IMAGE]),
                         .symbol = passage_string(passage, fields->names[FIELD_SYMBOL])};
    passage_source_line(passage, fields->names[FIELD_SOURCE_LINE], &location);
    SampleKey key = passage_key(passage, 0, &location);
    key.thread = row_thread(passage, fields->names);
    key.cpu = parse_id(fields->names[FIELD_CPU]);
    for (size_t i = 0; i < fields->events; i++) {
        ReportEntry entry = {key, fields->percents[i], {fields->samples[i], fields->periods[i]}};
        g_array_append_val(section->entries, entry);
    }
    g_hash_table_add(section->seen_names, joined_names(fields));
    forest_add_tree(section->forest, location.symbol, fields->percents[0]);
    passage_count_row(passage, reader->row->str);
    lines_skip(passage->lines, reader->line_count);
}

static void begin_section(Reader *reader)
{
    reader->section =
        (ReportSection){.entries = g_array_new(FALSE, FALSE, sizeof(ReportEntry)),
                        .seen_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        .forest = forest_new(reader->passage)};
}

/* Two percentages without a heading may as well be of two events, or of two runs. */
static void check_guessed_children(Passage *passage, const ReportSection *section)
{
    if (section->has_heading || !section->entries->len ||
        !report_layout_has(&section->layout, FIELD_CHILDREN))
        return;
    if (section->shows_children && !section->rules_out_children)
        passage_diagnose(
            passage, SEVERITY_WARNING,
            "the table has no heading; its percentages are taken to be Children and Self");
    else
        passage_fail(passage, passage->line,
                     "the table has two columns of percentages, and no heading of perf's to say "
                     "whether they are Children and Self, two events or two runs");
}

static void end_section(Reader *reader)
{
    ReportSection *section = &reader->section;
    check_guessed_children(reader->passage, section);
    report_section_add(reader->passage, section);
    forest_free(section->forest);
    g_hash_table_unref(section->seen_names);
    g_array_unref(section->entries);
}

/* Takes a comment, with the lines that were wrapped off it if another comment follows them. */
static const char *take_comment(Reader *reader)
{
    Lines *lines = reader->passage->lines;
    size_t count = 1;
    const Line *next;
    while (count < 8 && (next = lines_peek(lines, count)) && next->length &&
           *skip_blanks(next->text) != '#' && !report_is_heading(next->text) &&
           !g_ascii_isdigit(*skip_blanks(next->text)))
        count++;
    if (!next || *skip_blanks(next->text) != '#')
        count = 1;
    g_string_assign(reader->row, lines_peek(lines, 0)->text);
    for (size_t i = 1; i < count; i++)
        wrap_join(reader->row, lines_peek(lines, i), reader->passage->quotes);
    lines_skip(lines, count);
    return reader->row->str;
}

static void refuse_comparison(Passage *passage, uint64_t line)
{
    passage_fail(passage, line,
                 "this table is of differences, as from perf diff, not of samples; give "
                 "hotlock-diff the two profiles themselves");
}

static void read_heading(Reader *reader, const char *text, uint64_t line)
{
    ReportSection *section = &reader->section;
    report_layout_from_heading(text, &section->layout);
    section->has_layout = section->has_heading = true;
    if (strstr(text, " / "))
        passage_fail(reader->passage, line,
                     "perf report --hierarchy cannot be read; run it without");
    else if (strstr(text, "Target S"))
        passage_fail(reader->passage, line, "this table is of branches, not of samples");
    else if (strstr(text, "Baseline"))
        refuse_comparison(reader->passage, line);
    else if (!report_layout_has(&section->layout, FIELD_OVERHEAD))
        passage_fail(reader->passage, line, "this table has neither an Overhead nor a Self column");
}

/* perf writes 36,500 as "36K". */
static Total rounded_samples(Word samples)
{
    double unit = word_chop(&samples, "K") ? 1e3 : word_chop(&samples, "M") ? 1e6 : 0;
    uint64_t count;
    if (!word_count(samples, &count))
        return (Total){0};
    return (Total){.low = (count - 0.5) * unit, .high = (count + 1.0) * unit};
}

static void read_comment(Reader *reader)
{
    Passage *passage = reader->passage;
    uint64_t line = lines_peek(passage->lines, 0)->number;
    const char *text = take_comment(reader), *period = strstr(text, "Event count (approx.):");
    Word samples, events;
    if (split_event_line(text, &samples, &events)) {
        end_section(reader);
        begin_section(reader);
        reader->section.events = passage_text(passage, events);
        g_hash_table_add(reader->seen_events, (char *)reader->section.events);
        word_count(samples, &reader->section.samples);
        reader->section.rounded = rounded_samples(samples);
    } else if (report_is_heading(text)) {
        read_heading(reader, text, line);
    }
    if (period)
        word_count(word_first(strchr(period, ':') + 1), &reader->section.period);
}

static void read_line(Reader *reader)
{
    const Line *line = lines_peek(reader->passage->lines, 0);
    Word samples, events;
    bool is_comment = *skip_blanks(line->text) == '#' || report_is_heading(line->text) ||
                      split_event_line(line->text, &samples, &events);
    reader->in_tree = !is_comment && !reader->line_count;
    if (is_comment) {
        read_comment(reader);
    } else if (reader->line_count) {
        read_row(reader);
    } else if (report_row_compares(line->text)) {
        refuse_comparison(reader->passage, line->number);
    } else {
        reader->section.shows_children = true;
        reader->section.has_partial_trees |=
            is_browser_branch(reader, line) || is_wrapped_root(line);
        if (!report_layout_has(&reader->section.layout, FIELD_CHILDREN))
            forest_add_line(reader->section.forest, line);
        lines_skip(reader->passage->lines, 1);
    }
}

static void read_perf_report(Passage *passage)
{
    g_autoptr(GString) row = g_string_new(NULL);
    g_autoptr(GHashTable) seen_events = g_hash_table_new(NULL, NULL);
    Reader reader = {.passage = passage, .row = row, .seen_events = seen_events};
    preamble_describe_recording(passage);
    begin_section(&reader);
    while (passage_resume(passage, is_table_line, &reader))
        read_line(&reader);
    end_section(&reader);
    if (!passage->rows)
        passage_fail(passage, passage->line, "this perf report table has no rows that can be read");
}

const TextFormat perf_report_format = {"perf report", perf_report_start_at, read_perf_report};
