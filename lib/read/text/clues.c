#include "read/text/clues.h"

#include "read/text/wrap.h"

#define NO_PROFILE "no profile found: "

/* Phrases are in lower case, between bars. A later cause is likelier than an earlier one. */
static const struct {
    const char *phrases;
    const char *cause;
} causes[] = {
    {"message-id: |subject: |received: ",
     NO_PROFILE "this is a mail without the output of opreport, opannotate or perf in its text"},
    {"content-type: text/html|<html",
     NO_PROFILE "HTML cannot be read; save the profile as plain text"},
    {"content-transfer-encoding: base64",
     NO_PROFILE "a part of this mail is in base64, which cannot be read; save it as a file"},
    {"pgbench|sysbench|requests completed|tps|qps|nopm|transactions:|per "
     "sec|ops/s|requests/s|s/op|throughput|"
     "performance counter stats",
     NO_PROFILE "this looks like the output of a benchmark, which hotlock-diff compares"},
    {" [.] | [k] ", NO_PROFILE
     "the columns of this row of perf's are not known; paste the table with its heading"},
};

static bool has_phrase(const char *text, const char *phrases)
{
    for (size_t length; *phrases; phrases += length + (phrases[length] == '|')) {
        length = strcspn(phrases, "|");
        const char *found = memmem(text, strlen(text), phrases, length);
        /* "https" says nothing of tps. */
        if (found && (length > 3 || found == text || !g_ascii_isalpha(found[-1])))
            return true;
    }
    return false;
}

void clue_observe(Clue *clue, const Line *line)
{
    enum { LONGEST_LOOK = 256 };
    g_autofree char *text = g_ascii_strdown(line->text, MIN(line->length, LONGEST_LOOK));
    for (size_t i = clue->rank; i < G_N_ELEMENTS(causes); i++)
        if (has_phrase(text, causes[i].phrases))
            *clue = (Clue){causes[i].cause, i + 1, line->number};
}

bool line_is_mail_header(const Line *line, bool after_header)
{
    if (is_blank(*line->text))
        return after_header;
    Word name = word_first(line->text);
    if (!word_chop(&name, ":") || !g_ascii_isalpha(*name.start) || word_has_any(name, ":;(/"))
        return false;
    return after_header || (g_ascii_isupper(*name.start) && word_has_any(name, "-")) ||
           word_among(name, "Received From To Cc Subject Date References");
}

/* As perf prints them: "12.34". */
static bool is_share(Word word)
{
    Decimal percent;
    return word_percent(word, &percent) && percent.rounding > 0.001 && percent.rounding < 0.01;
}

/* "1234.567890:", as perf script prints a sample's. */
static bool is_time(Word word)
{
    Decimal time;
    return word_chop(&word, ":") && word_decimal(word, &time) && time.rounding < 1e-6;
}

/* Takes the next word, other than quoting that has ended up within the line. */
static Word next_unquoted(const char **text)
{
    Word word;
    while (word_among(word = word_next(text), "> >>"))
        continue;
    return word;
}

static bool ends_in(Word word, const char *suffix)
{
    return word_chop(&word, suffix);
}

/* What has been seen since the last marker of a row. */
typedef struct {
    bool name;
    bool frames;
} SeenInRow;

/* Whether two words are something that a row has only once, such as a time or its first count. */
static bool is_row_marker(SeenInRow *seen, Word word, Word after)
{
    uint64_t number;
    if (is_time(word))
        return true;
    if (ends_in(word, ".00") && ends_in(after, "%")) /* an old perf top */
        return seen->name;
    if (is_share(word))
        return word_is(after, ":") || g_str_has_prefix(after.start, "│");
    if (word_count(word, &number)) /* a row has figures for each event, with no name between */
        return is_precise_percent(after)
                   ? seen->name
                   : seen->frames && (!after.length || word_has_any(after, ";"));
    if (g_ascii_isalpha(*word.start) || *word.start == '_')
        seen->name = !word_is(word, "total:");
    seen->frames |= word_has_any((Word){word.start, word.length - 1}, ";");
    return false;
}

bool holds_several_rows(const char *text)
{
    const char *end = word_end(name_unmarked(word_of(text)));
    SeenInRow seen = {.name = true};
    bool has_symbol = false, has_operands = false, has_row = false;
    for (Word word = next_unquoted(&text), after; word.length && word.start < end; word = after) {
        after = next_unquoted(&text);
        /* perf's figures come before a symbol or an instruction, never after one. */
        if (has_symbol && ends_in(word, "%") &&
            (is_share(word) || (after.length && strstr(text, "] "))))
            return true;
        if (has_operands && !ends_in(word, "%") && is_share(word) && after.length)
            return true;
        has_symbol |= word_among(word, "[.] [k]");
        has_operands |=
            memmem(word.start, word.length, "%r", 2) || g_str_has_prefix(word.start, "[x");
        if (!is_row_marker(&seen, word, after))
            continue;
        if (has_row)
            return true;
        has_row = true;
        seen = (SeenInRow){0};
    }
    return false;
}
