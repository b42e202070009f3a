/*
 * The table of perf top up to Linux 3.1: "7000.00 70.0% spin_wait  [kernel.kallsyms]". Its counts
 * decay with time, so only the percentages are kept. Later versions print as perf report does.
 */
#include "read/text/preamble.h"
#include "read/text/wrap.h"

typedef struct {
    Decimal percent;
    Word symbol;
    Word image;
} Row;

static bool split_row(const char *text, Row *row)
{
    Decimal samples;
    if (!word_decimal(word_next(&text), &samples) || samples.rounding > 0.1)
        return false;
    /* The first versions wrote "7000.00 - 70.0% - ffffffff81001000 : spin_wait". */
    take_phrase(&text, "-");
    Word percent = word_next(&text);
    if (!word_chop(&percent, "%") || !word_percent(percent, &row->percent))
        return false;
    take_phrase(&text, "-");
    uint64_t address;
    if (word_first(text).length >= 8 && word_hex(word_first(text), &address))
        word_next(&text);
    take_phrase(&text, ":");
    row->symbol = name_unmarked(word_of(skip_blanks(text)));
    row->image = word_last(row->symbol);
    Word rest = word_between(text, row->image.start);
    if (rest.length && (strchr("[/", *row->image.start) || !word_has_any(rest, " (")))
        row->symbol = rest;
    else
        row->image.length = 0;
    return row->symbol.length;
}

static Start perf_top_start_at(Lines *lines, size_t ahead)
{
    const char *text = lines_peek(lines, ahead)->text;
    Row row;
    if (take_phrase(&text, "samples pcnt"))
        return START_HEADING;
    return split_row(text, &row) && row.image.length && strchr("[/", *row.image.start) &&
                   !word_has_any(row.symbol, " ")
               ? START_ROW
               : START_NONE;
}

typedef struct {
    Passage *passage;
    Row row;
    double last_percent;
} Reader;

static bool is_row(void *data, size_t ahead)
{
    Reader *reader = data;
    const Line *line = lines_peek(reader->passage->lines, ahead);
    if (!split_row(line->text, &reader->row))
        return false;
    if (reader->row.percent.value > reader->last_percent)
        reader->passage->next_table = line->number;
    return !reader->passage->next_table;
}

/* The last column of the current line, if mail has wrapped it onto the next; else NULL. */
static const char *wrapped_image(Lines *lines)
{
    const Line *next = lines_peek(lines, 1);
    if (!next || !next->length || line_is_ellipsis(next))
        return NULL;
    Word word = word_first(next->text);
    return !*word_end(word) &&
                   (strchr("[/", *word.start) || word_is(word, "DSO") || strstr(word.start, ".so"))
               ? next->text
               : NULL;
}

static void read_perf_top(Passage *passage)
{
    Reader reader = {.passage = passage, .last_percent = 100};
    EventId event = passage_event(passage, word_of(preamble_top_event(passage->preamble)), true);
    if (perf_top_start_at(passage->lines, 0) == START_HEADING)
        lines_skip(passage->lines, 1 + (wrapped_image(passage->lines) != NULL));
    while (passage_resume(passage, is_row, &reader)) {
        const char *wrapped = reader.row.image.length ? NULL : wrapped_image(passage->lines);
        if (wrapped)
            reader.row.image = word_first(wrapped);
        Location location = {.module = passage_module(passage, reader.row.image),
                             .symbol = passage_string(passage, reader.row.symbol)};
        reader.last_percent = reader.row.percent.value;
        passage_add(passage, passage_key(passage, event, &location),
                    (Amount){.period = count_nearest(reader.last_percent / 100 * WHOLE_SHARE)});
        passage_count_row(passage, lines_peek(passage->lines, 0)->text);
        lines_skip(passage->lines, 1 + (wrapped != NULL));
    }
    passage_elide(passage, event,
                  (Amount){.period = WHOLE_SHARE - MIN(passage->sum.period, WHOLE_SHARE)});
}

const TextFormat perf_top_format = {"perf top", perf_top_start_at, read_perf_top};
