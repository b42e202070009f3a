/* Folded stacks, as flame graph tools write them: "outer;inner;leaf 123". */
#include "read/text/passage.h"
#include "read/text/wrap.h"

enum { MOST_ROW_LINES = 64, SHORTEST_WRAPPED = 40 };

typedef struct {
    Passage *passage;
    EventId event;
    ModuleId module;
    GString *joined;
    GArray *frames;
    /* The row that was found last. */
    Word stack;
    uint64_t count;
    size_t line_count;
} Reader;

static bool split_row(Word text, Word *stack, uint64_t *count)
{
    Word number = word_last(text);
    *stack = word_between(text.start, number.start);
    if (!word_count(number, count) || !stack->length || *stack->start == '#')
        return false;
    /* Two counts are a difference of two profiles, and "clients: 8" is no stack. */
    Word last = word_last(*stack);
    Decimal figure;
    if (last.start > stack->start && word_decimal(last, &figure))
        return false;
    return word_has_any(*stack, ";") || !(word_decimal(word_first(stack->start), &figure) ||
                                          word_chop(&last, ":") || word_is(last, "="));
}

static bool has_spaces_only_after_semicolons(Word text)
{
    for (size_t i = 1; i < text.length; i++)
        if (is_blank(text.start[i]) && text.start[i - 1] != ';')
            return false;
    return true;
}

/* The last semicolon that is part of no name, as in Rust's "[u8; 4]" or Java's "LMain;::run". */
static const char *last_separator(Word stack)
{
    const char *at;
    for (; (at = memrchr(stack.start, ';', stack.length)); stack.length = at - stack.start) {
        size_t digits = at[1] == ' ' ? strspn(at + 2, "0123456789_NM") : 0;
        if (!(digits && at[2 + digits] == ']') && !g_str_has_prefix(at, ";::"))
            break;
    }
    return at;
}

/* Prose has a space after a semicolon, and others. */
static bool has_frames(Word text)
{
    const char *semicolon = last_separator(text);
    if (!semicolon || semicolon == text.start || semicolon + 1 == word_end(text) ||
        is_blank(semicolon[-1]))
        return false;
    for (; semicolon; semicolon = last_separator(word_between(text.start, semicolon)))
        if (is_blank(semicolon[1]))
            return has_spaces_only_after_semicolons(text);
    return true;
}

/* "void Main.run(int, int)" or "[vdso] (tgid:7 range:0x1-0x2)", but not "a remark (aside)". */
static bool ends_as_a_name(Word stack)
{
    const char *open = memrchr(stack.start, '(', stack.length);
    return open && open > stack.start && word_end(stack)[-1] == ')' &&
           (!is_blank(open[-1]) || *stack.start == '[');
}

static bool could_be_name(Word stack)
{
    Word first = word_first(stack.start);
    return first.length == stack.length || word_has_any(first, "(<") ||
           memmem(stack.start, stack.length, "::", 2) || ends_as_a_name(stack);
}

static bool has_count_in_reach(Lines *lines, size_t ahead)
{
    const Line *line;
    uint64_t count;
    for (size_t i = 1; i < MOST_ROW_LINES && (line = lines_peek(lines, ahead + i)) && *line->quoted;
         i++)
        if (line->length && g_ascii_isdigit(line->text[line->length - 1]) &&
            word_count(word_last((Word){line->text, line->length}), &count))
            return true;
    return false;
}

/* Returns the number of lines that the row has, or zero. `joined` holds a wrapped one. */
static size_t find_row(Lines *lines, size_t ahead, GString *joined, Word *stack, uint64_t *count)
{
    const Line *line = lines_peek(lines, ahead), *next;
    if (!line)
        return 0;
    Word text = {line->text, line->length};
    if (split_row(text, stack, count))
        return 1;
    if (line->length < SHORTEST_WRAPPED || !(has_frames(text) || could_be_name(text)) ||
        !has_count_in_reach(lines, ahead))
        return 0;
    g_string_assign(joined, line->text);
    for (size_t i = 1; i < MOST_ROW_LINES && (next = lines_peek(lines, ahead + i)); i++) {
        /* Only a count, or the rest of a signature, can have been wrapped. */
        if (!*next->quoted || joined->len > LONGEST_LINE / MOST_ROW_LINES ||
            !(word_count(word_of(skip_blanks(next->text)), count) ||
              name_continues(joined->str, next)))
            break;
        wrap_join(joined, next, line->quotes);
        if (split_row((Word){joined->str, joined->len}, stack, count))
            return i + 1;
    }
    return 0;
}

static Start folded_start_at(Lines *lines, size_t ahead)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    Word stack;
    uint64_t count;
    if (!find_row(lines, ahead, joined, &stack, &count))
        return START_NONE;
    return has_frames(stack) ? START_ROW : could_be_name(stack) ? START_PERHAPS : START_NONE;
}

/* One line such as "with 16", set apart from rows that are not, was the end of a paragraph. */
static bool follows_paragraph(const Reader *reader, size_t ahead)
{
    const Passage *passage = reader->passage;
    const Line *next = lines_peek(passage->lines, ahead + reader->line_count);
    return passage->is_doubtful && passage->rows == 1 && passage->line > 1 && next && next->length;
}

static bool is_row(void *data, size_t ahead)
{
    Reader *reader = data;
    Lines *lines = reader->passage->lines;
    reader->line_count = find_row(lines, ahead, reader->joined, &reader->stack, &reader->count);
    if (!reader->line_count)
        return false;
    bool set_apart = false, has_prose = false;
    for (size_t i = 0; i < ahead; i++) {
        const Line *line = lines_peek(lines, i);
        set_apart |= !line->length || line->text[line->length - 1] == ':'; /* "patched:" */
        has_prose |= line->length && *line->text != '#' && !line_is_ellipsis(line) &&
                     line->quotes == reader->passage->quotes;
    }
    if (set_apart && has_prose)
        return false;
    if (set_apart && follows_paragraph(reader, ahead))
        return false;
    if (has_frames(reader->stack) || could_be_name(reader->stack))
        return true;
    /* Plain words and a number are a sentence, unless rows are on both sides. */
    return !ahead && lines_peek(lines, reader->line_count) &&
           folded_start_at(lines, reader->line_count) != START_NONE;
}

/* "cd src;make -j 8" and "next(); // 2" are no stacks, so one with spaces needs rows before it. */
static bool is_surely_stack(Word stack, uint64_t rows_before)
{
    return has_frames(stack) && (!word_has_any(stack, " =") ||
                                 (rows_before && !has_spaces_only_after_semicolons(stack)));
}

static void add_row(Reader *reader)
{
    Passage *passage = reader->passage;
    Profile *profile = passage->profile;
    size_t wanted = passage_wanted_frames(passage);
    g_array_set_size(reader->frames, 0);
    for (Word rest = reader->stack; reader->frames->len < wanted;) {
        const char *semicolon = last_separator(rest);
        Word name = word_between(semicolon ? semicolon + 1 : rest.start, word_end(rest));
        Location location = {.module = reader->module, .symbol = passage_string(passage, name)};
        LocationId frame = profile_add_location(profile, &location);
        g_array_append_val(reader->frames, frame);
        if (!semicolon)
            break;
        rest.length = semicolon - rest.start;
        profile->origin.has_stacks = true;
    }
    const LocationId *frames = (const LocationId *)reader->frames->data;
    SampleKey key = {.event = reader->event, .cpu = UNKNOWN_ID, .location = frames[0]};
    key.stack = profile_add_stack(profile, (Stack){frames + 1, reader->frames->len - 1});
    passage_add(passage, key, passage_amount(passage, reader->count, 1));
}

static void read_folded(Passage *passage)
{
    g_autoptr(GString) joined = g_string_new(NULL);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(LocationId));
    Reader reader = {
        .passage = passage,
        .event = passage_event(passage, word_of(""), false),
        .module = passage_module(passage, word_of("")),
        .joined = joined,
        .frames = frames,
    };
    passage->is_doubtful = passage->profile->origin.is_folded = true;
    while (passage_resume(passage, is_row, &reader)) {
        passage->is_doubtful &= !is_surely_stack(reader.stack, passage->rows);
        passage_count_row(passage, reader.stack.start);
        add_row(&reader);
        lines_skip(passage->lines, reader.line_count);
    }
    if (passage->is_doubtful && !passage->profile->origin.has_stacks)
        passage_diagnose(passage, SEVERITY_WARNING,
                         "each line is taken to be a function and its samples; if these are the "
                         "results of a benchmark, use hotlock-diff");
    const Line *cut = lines_peek(passage->lines, 0);
    if (cut && cut->quotes == passage->quotes && has_frames(word_first(cut->text)))
        passage_unreadable(passage, cut->number, cut->text);
}

const TextFormat folded_format = {"folded stacks", folded_start_at, read_folded};
