#include "read/text/perf_script_row.h"

enum { PERIOD_WIDTH = 10, MOST_LEADING_WORDS = 16 };

/* Whether a word ends a field of that width, which starts after a space. */
static bool fills_field(const char *line, Word word, size_t width)
{
    const char *start = word.start;
    while (start > line && start[-1] == ' ')
        start--;
    return (size_t)(word_end(word) - start) >= width;
}

bool script_is_address(const char *line, Word word)
{
    uint64_t address;
    return word_hex(word, &address) && fills_field(line, word, ADDRESS_WIDTH);
}

Word script_chop_image(Word *text)
{
    int depth = 0;
    for (const char *at = word_end(*text); at-- > text->start && (depth || *at == ')');) {
        depth += (*at == ')') - (*at == '(');
        if (!depth && (at == text->start || is_blank(at[-1]))) {
            Word image = {at + 1, word_end(*text) - at - 2};
            *text = word_between(text->start, at);
            return image;
        }
        if (!depth)
            break;
    }
    return (Word){text->start, 0};
}

static void chop_offset(Word *name)
{
    const char *at = word_end(*name);
    while (at > name->start && g_ascii_isxdigit(at[-1]))
        at--;
    if (at - name->start > 3 && memcmp(at - 3, "+0x", 3) == 0)
        name->length = at - 3 - name->start;
}

ScriptFrame script_frame(Word address, const char *end)
{
    ScriptFrame frame = {address, word_between(word_end(address), end)};
    frame.image = script_chop_image(&frame.symbol);
    chop_offset(&frame.symbol);
    chop_offset(&frame.image);
    return frame;
}

/* The sampled address comes last, after a tracepoint's text or a data address. */
static ScriptFrame find_frame(const char *line, const char *text)
{
    Word first = word_first(text), address = {text, 0};
    uint64_t number;
    if (word_hex(first, &number) && (first.length >= 4 || memchr(text, '\n', first.start - text)))
        address = first;
    for (Word word; (word = word_next(&text)).length;)
        if (script_is_address(line, word))
            address = word;
    return address.length ? script_frame(address, text) : (ScriptFrame){address};
}

static bool parse_id(Word word, int32_t *id)
{
    uint64_t number;
    if (word_is(word, "-1"))
        *id = UNKNOWN_ID;
    else if (word_count(word, &number) && number <= INT32_MAX)
        *id = number;
    else
        return false;
    return true;
}

static bool parse_thread(Word word, ScriptSample *sample)
{
    const char *slash = memchr(word.start, '/', word.length);
    if (!slash)
        return parse_id(word, &sample->tid);
    return parse_id(word_between(word.start, slash), &sample->pid) &&
           parse_id(word_between(slash + 1, word_end(word)), &sample->tid);
}

static bool parse_cpu(Word word, int32_t *cpu)
{
    return word.length >= 5 && *word.start == '[' && word_chop(&word, "]") &&
           (word_is(word, "[-01") || parse_id(word_between(word.start + 1, word_end(word)), cpu));
}

static bool parse_time(Word word, uint64_t *time)
{
    uint64_t seconds, fraction;
    if (!word_chop(&word, ":") || word.length < 8 || word.length > 20)
        return false;
    size_t whole = strspn(word.start, "0123456789");
    Word decimals = word_between(word.start + whole + 1, word_end(word));
    if ((word.start[whole] != '.' && word.start[whole] != ',') || whole > 10 ||
        (decimals.length != 6 && decimals.length != 9) ||
        !word_count((Word){word.start, whole}, &seconds) || !word_count(decimals, &fraction))
        return false;
    *time = seconds * 1000000000 + fraction * (decimals.length == 6 ? 1000 : 1);
    return true;
}

/* Reads the fields before the time or the event from the right, since a command can have spaces. */
static void parse_task(const char *line, const char *end, ScriptSample *sample)
{
    Word rest = word_between(line, end), last = word_last(rest);
    if (!sample->has_time && fills_field(line, last, PERIOD_WIDTH + (last.start > rest.start)) &&
        word_count(last, &sample->period))
        last = word_last(rest = word_between(line, last.start));
    if (parse_cpu(last, &sample->cpu)) {
        sample->is_marked = true;
        last = word_last(rest = word_between(line, last.start));
    }
    sample->comm = parse_thread(last, sample) ? word_between(line, last.start) : rest;
}

static bool is_event(Word word)
{
    return word.length > 1 && word_end(word)[-1] == ':' && g_ascii_isalpha(*word.start);
}

/* A command may have a colon too, so the event is the last word with one, or follows a number. */
static bool is_first_after_task(const char *line, Word word)
{
    Word before = word_last(word_between(line, word.start));
    if (!before.length && word_end(word) - line == ADDRESS_WIDTH) /* the width of a command too */
        return false;
    if (!is_event(word))
        return script_is_address(line, word);
    return !strstr(word_end(word), ": ") ||
           (before.length && g_ascii_isdigit(word_end(before)[-1]));
}

void script_parse(const char *line, ScriptSample *sample)
{
    *sample = (ScriptSample){.pid = UNKNOWN_ID, .tid = UNKNOWN_ID, .cpu = UNKNOWN_ID, .period = 1};
    const char *at = line, *task_end = NULL;
    for (size_t i = 0; i < MOST_LEADING_WORDS && !task_end; i++) {
        Word word = word_next(&at);
        sample->has_time = sample->is_marked = parse_time(word, &sample->time);
        if (sample->has_time)
            task_end = word.start;
        else if (!word.length || is_first_after_task(line, word))
            task_end = at = word.start;
    }
    Word word = word_first(at);
    if (sample->has_time && !script_is_address(line, word) && word_count(word, &sample->period))
        word = word_first(at = word_end(word));
    if (is_event(word)) {
        sample->event = (Word){word.start, word.length - 1};
        at = word_end(word);
    }
    parse_task(line, task_end ? task_end : line, sample);
    sample->frame = find_frame(line, at);
}
