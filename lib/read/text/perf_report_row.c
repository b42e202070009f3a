#include "read/text/perf_report_row.h"

#include "read/text/wrap.h"

/* A title comes before any other that it starts with. */
static const struct {
    const char *title;
    Field field;
} titles[] = {
    {"Overhead", FIELD_OVERHEAD},
    {"Self", FIELD_OVERHEAD},
    {"Children", FIELD_CHILDREN},
    {"Latency", FIELD_OTHER_PERCENT},
    {"guest sys", FIELD_OTHER_PERCENT},
    {"guest usr", FIELD_OTHER_PERCENT},
    {"sys", FIELD_OTHER_PERCENT},
    {"usr", FIELD_OTHER_PERCENT},
    {"Samples", FIELD_SAMPLES},
    {"Period", FIELD_PERIOD},
    {"Pid:Command", FIELD_THREAD},
    {"Tid:Command", FIELD_THREAD},
    {"Command: Pid", FIELD_THREAD},
    {"Command", FIELD_COMMAND},
    {"CPU", FIELD_CPU},
    {"Shared Object", FIELD_IMAGE},
    {"Symbol size", FIELD_OTHER},
    {"Symbol", FIELD_SYMBOL},
    {"Source:Line", FIELD_SOURCE_LINE},
};

static bool is_figure(Field field)
{
    return field <= FIELD_PERIOD;
}

static const char *after_hash(const char *text)
{
    text = skip_blanks(text);
    return skip_blanks(text + (*text == '#'));
}

bool report_is_heading(const char *text)
{
    text = after_hash(text);
    if (!g_str_has_prefix(text, "Overhead") && !g_str_has_prefix(text, "Children") &&
        !g_str_has_prefix(text, "Baseline"))
        return false;
    text += strlen("Overhead");
    text += strspn(text, " \t\1,;|:");
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (g_str_has_prefix(text, titles[i].title))
            return true;
    return g_str_has_prefix(text, "Source ") || g_str_has_prefix(text, "Delta");
}

/* A cell ends at a tab, a seam or two spaces. */
static Word take_cell(const char **at, const char *end)
{
    const char *start = skip_blanks(*at), *stop = start;
    while (stop < end && *stop != '\t' && *stop != '\n' && !(*stop == ' ' && is_blank(stop[1])))
        stop++;
    *at = stop;
    return word_between(start, MIN(stop, end));
}

static Field take_title(const char **at)
{
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
        if (take_phrase(at, titles[i].title))
            return titles[i].field;
    take_cell(at, *at + strlen(*at));
    return FIELD_OTHER;
}

void report_layout_from_heading(const char *text, ReportLayout *layout)
{
    g_autofree char *copy = g_strdup(after_hash(text));
    char after_first = *skip_blanks(copy + strlen("Overhead"));
    *layout = (ReportLayout){.separator = g_ascii_isalpha(after_first) ? 0 : after_first};
    g_strdelimit(copy, (char[]){layout->separator, 0}, '\t');
    for (const char *at = copy; *skip_blanks(at) && layout->count < MOST_FIELDS;)
        layout->fields[layout->count++] = take_title(&at);
}

bool report_layout_has(const ReportLayout *layout, Field field)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->fields[i] == field)
            return true;
    return false;
}

Field report_layout_first_name(const ReportLayout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        if (!is_figure(layout->fields[i]))
            return layout->fields[i];
    return FIELD_OTHER;
}

/* perf's browser puts a sign before a row, and a poster may point at one. */
static const char *skip_sign(const char *text)
{
    Word first = word_first(text);
    return word_among(first, "+ - * ! -> --> => ==>") ? word_end(first) : text;
}

bool report_row_starts(const char *text, char separator)
{
    Word first = word_first(skip_sign(text));
    const char *end = separator ? memchr(first.start, separator, first.length) : NULL;
    Decimal percent;
    if (end)
        first.length = end - first.start;
    return (word_chop(&first, "%") || separator) && word_percent(first, &percent);
}

/* Where "[.]" or "[k]" stands before the symbol, or NULL. */
static const char *find_marker(const char *text)
{
    for (const char *at = text; (at = strchr(at, '[')); at++)
        if (at[1] && strchr(".kguH", at[1]) && at[2] == ']' && (!at[3] || is_blank(at[3])))
            return at;
    return NULL;
}

static bool is_percent(Word word, Decimal *percent)
{
    *percent = (Decimal){0};
    return word_is(word, "N/A") || word_percent(word, percent);
}

/* An image's name is one word, but for "NAME (deleted)" and "[JIT] tid 12". */
static Word last_name(Word text, Field field)
{
    Word last = word_last(text), before = word_last(word_between(text.start, last.start));
    if (field == FIELD_IMAGE && word_is(before, "tid"))
        return word_between(word_last(word_between(text.start, before.start)).start,
                            word_end(last));
    if (field == FIELD_IMAGE && word_is(last, "(deleted)"))
        return word_between(before.start, word_end(last));
    return last;
}

static size_t count_cells(Word text)
{
    size_t count = 0;
    for (const char *at = text.start; take_cell(&at, word_end(text)).length;)
        count++;
    return count;
}

/* By the padding if it is still there; else the first field takes any words that are left over. */
static bool split_names(Word text, const Field *fields, size_t count, Word *names)
{
    if (count_cells(text) == count) {
        const char *at = text.start;
        for (size_t i = 0; i < count; i++)
            names[fields[i]] = take_cell(&at, word_end(text));
        return true;
    }
    for (size_t i = count; i--;) {
        Word name = names[fields[i]] = i ? last_name(text, fields[i]) : text;
        if (!name.length)
            return false;
        text = word_between(text.start, name.start);
    }
    return count > 0;
}

/* With -v, an address and a letter for its symbol table come before the symbol. */
static Word without_address(Word text)
{
    Word letter = word_last(text), address = word_last(word_between(text.start, letter.start));
    return letter.length == 1 && address.length > 2 && g_str_has_prefix(address.start, "0x")
               ? word_between(text.start, address.start)
               : text;
}

/* Rows are run together when a paragraph is refilled. */
static bool holds_percent(Word symbol)
{
    Decimal percent;
    const char *at = symbol.start;
    for (Word word; symbol.length && (word = word_next(&at)).length && at <= word_end(symbol);)
        if (word_chop(&word, "%") && word_percent(word, &percent))
            return true;
    return false;
}

static bool split_around_symbol(Word text, const Field *fields, size_t count, Word *names)
{
    size_t symbol = 0;
    while (symbol < count && fields[symbol] != FIELD_SYMBOL)
        symbol++;
    if (symbol == count)
        return split_names(text, fields, count, names);
    const char *marker = find_marker(text.start);
    if (!marker ||
        !split_names(without_address(word_between(text.start, marker)), fields, symbol, names))
        return false;
    Word rest = word_between(marker + 3, word_end(text));
    const char *gap = memmem(rest.start, rest.length, "  ", 2);
    if (gap && (symbol + 1 == count || fields[count - 1] == FIELD_OTHER)) {
        names[FIELD_SYMBOL] = word_between(rest.start, gap);
        return true;
    }
    return split_names(rest, fields + symbol, count - symbol, names);
}

/* A figure where a name should be: the row has other columns than the layout. */
static bool is_fraction(Word word)
{
    Decimal number;
    return word_chop(&word, "%") ? word_decimal(word, &number)
                                 : word_decimal(word, &number) && number.rounding < 1e-3;
}

bool report_row_compares(const char *text)
{
    const char *marker = find_marker(text);
    Decimal number;
    for (Word word; marker && (word = word_next(&text)).start < marker;) {
        bool is_percent = word_chop(&word, "%");
        if (!word_decimal(word, &number))
            return false;
        if (is_percent ? strchr("+-", *word.start) != NULL : number.rounding < 1e-6)
            return true;
    }
    return false;
}

static bool take_figure(const char **at, Field field, size_t event, ReportRow *row)
{
    Word word = word_next(at);
    Decimal other;
    if (field == FIELD_SAMPLES || field == FIELD_PERIOD)
        return word_count(word,
                          field == FIELD_SAMPLES ? &row->samples[event] : &row->periods[event]);
    return is_percent(word, field == FIELD_OVERHEAD ? &row->percents[event] : &other);
}

static size_t count_percents(const char *text)
{
    size_t count = 0;
    for (Decimal percent; is_percent(word_next(&text), &percent);)
        count++;
    return count;
}

bool report_row_split(const char *text, const ReportLayout *layout, ReportRow *row)
{
    size_t field = 0, percent_fields = 0;
    while (percent_fields < layout->count && layout->fields[percent_fields] < FIELD_SAMPLES)
        percent_fields++;
    Word sign = word_first(text);
    text = skip_sign(text);
    *row = (ReportRow){.sign = word_among(sign, "+ -") ? *sign.start : 0,
                       .events = layout->events ? layout->events
                                                : count_percents(text) / MAX(percent_fields, 1)};
    is_percent(word_first(text), &row->first);
    if (!row->events || row->events > MOST_GROUP_EVENTS)
        return false;
    for (; field < layout->count && is_figure(layout->fields[field]); field++)
        for (size_t event = 0; event < row->events; event++)
            if (!take_figure(&text, layout->fields[field], event, row))
                return false;
    if (field < layout->count && layout->fields[field] != FIELD_OTHER &&
        is_fraction(word_first(text)))
        return false;
    return split_around_symbol(name_unmarked(word_between(text, text + strlen(text))),
                               layout->fields + field, layout->count - field, row->names) &&
           !holds_percent(row->names[FIELD_SYMBOL]);
}

bool report_layout_from_row(const char *text, ReportLayout *layout)
{
    const char *marker = find_marker(text);
    size_t percents = count_percents(text = skip_sign(text));
    if (!marker || !percents || percents > 2 || !*skip_blanks(marker + 3))
        return false;
    *layout = (ReportLayout){.events = 1};
    if (percents == 2)
        layout->fields[layout->count++] = FIELD_CHILDREN;
    layout->fields[layout->count++] = FIELD_OVERHEAD;
    while (percents--)
        word_next(&text);
    uint64_t number;
    for (Field field = FIELD_SAMPLES;
         field <= FIELD_PERIOD && word_count(word_first(text), &number); field++) {
        layout->fields[layout->count++] = field;
        word_next(&text);
    }
    Word names = without_address(word_between(text, marker));
    if (last_name(names, FIELD_IMAGE).length < names.length)
        layout->fields[layout->count++] = FIELD_COMMAND;
    if (names.length)
        layout->fields[layout->count++] = FIELD_IMAGE;
    layout->fields[layout->count++] = FIELD_SYMBOL;
    return true;
}
