#include "read/text/passage.h"

#include "base/text.h"
#include "events/events.h"
#include "read/text/clues.h"
#include "read/text/wrap.h"

#include <inttypes.h>

enum {
    LONGEST_INTERRUPTION = 40, /* lines */
    MOST_KEYED_ROWS = 1 << 16,
    MOST_CHECKED_ROWS = 64, /* those that are tested for being several rows run together */
    MOST_LISTED_LOSSES = 10,
    LONGEST_EXCERPT = 60,
};

Passage *passage_new(const Passage *context, const char *name, Keep keep)
{
    const Line *first = lines_peek(context->lines, 0);
    Passage *passage = g_new(Passage, 1);
    *passage = (Passage){
        .lines = context->lines,
        .preamble = context->preamble,
        .start_at = context->start_at,
        .timing = context->timing,
        .profile = profile_new(keep),
        .line = first->number,
        .quotes = first->quotes,
        .row_keys = g_ptr_array_new_with_free_func(g_free),
        .scratch = g_string_new(NULL),
        .modules = g_hash_table_new(NULL, NULL),
    };
    passage->profile->origin.name = string_pool_keep(passage->profile->strings, name);
    passage->profile->origin.start = context->timing.start;
    passage->profile->origin.interval = context->timing.interval;
    return passage;
}

void passage_free(Passage *passage)
{
    if (!passage)
        return;
    g_hash_table_unref(passage->modules);
    g_string_free(passage->scratch, TRUE);
    g_clear_error(&passage->error);
    g_ptr_array_unref(passage->row_keys);
    profile_free(passage->profile);
    g_free(passage);
}

/* What lies between the current line and the next row. */
typedef struct {
    bool ends_in_row;
    bool is_solid; /* nothing sets its lines apart from the table */
    size_t length;
} Interruption;

static bool is_of_next_table(const Passage *passage, const Line *line)
{
    return passage->next_table && line->number >= passage->next_table;
}

static Interruption find_row(Passage *passage, RowTest *is_row, void *reader)
{
    Interruption gap = {.is_solid = true};
    const Line *line;
    for (; gap.length <= LONGEST_INTERRUPTION && (line = lines_peek(passage->lines, gap.length));
         gap.length++) {
        bool is_ours = line->length && line->quotes == passage->quotes;
        gap.ends_in_row = is_ours && !is_of_next_table(passage, line) && is_row(reader, gap.length);
        if (gap.ends_in_row || is_of_next_table(passage, line))
            break;
        gap.is_solid &= is_ours;
        if (line->length && passage->start_at(passage->lines, gap.length) >=
                                (gap.is_solid ? START_HEADING : START_ROW))
            break;
    }
    return gap;
}

static bool is_decoration(const Line *line)
{
    return line_is_ellipsis(line) || strspn(line->text, " \t-=^~_*`") == line->length;
}

/* Takes what is left of a row at the very end of a passage. */
static bool skip_broken_row(Passage *passage)
{
    const Line *line = lines_peek(passage->lines, 0);
    uint64_t count;
    if (!line || line->quotes != passage->quotes ||
        !(line_resembles_row(line) ||
          word_count(word_between(line->text, line->text + line->length), &count)) ||
        passage->start_at(passage->lines, 0) >= (passage->is_doubtful ? START_ROW : START_HEADING))
        return false;
    passage_unreadable(passage, line->number, line->text);
    lines_skip(passage->lines, 1);
    return true;
}

bool passage_resume(Passage *passage, RowTest *is_row, void *reader)
{
    if (passage->error)
        return false;
    Interruption gap;
    while (!(gap = find_row(passage, is_row, reader)).ends_in_row) {
        size_t skipped = 0;
        while (skipped < gap.length && skip_broken_row(passage))
            skipped++;
        if (!skipped)
            return false;
    }
    for (; gap.length; gap.length--, lines_skip(passage->lines, 1)) {
        const Line *line = lines_peek(passage->lines, 0);
        if (!is_decoration(line) && (gap.is_solid || line_resembles_row(line)))
            passage_unreadable(passage, line->number, line->text);
    }
    return true;
}

void passage_count_row(Passage *passage, const char *text)
{
    if (passage->rows < MOST_CHECKED_ROWS && holds_several_rows(text))
        passage_fail(passage, passage->line, ROWS_RUN_TOGETHER);
    if (passage->rows++ >= MOST_KEYED_ROWS)
        return;
    /* Mail changes the spacing and punctuation of a row, but leaves these alone. */
    GString *key = g_string_truncate(passage->scratch, 0);
    for (; *text; text++)
        if (g_ascii_isalnum(*text))
            g_string_append_c(key, *text);
    g_ptr_array_add(passage->row_keys, g_strdup(key->str));
}

void passage_diagnose(Passage *passage, Severity severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    diagnose(passage->profile->diagnostics, severity, "%s: %s", passage->profile->origin.name,
             text);
}

void passage_unreadable(Passage *passage, uint64_t line, const char *text)
{
    bool is_several = holds_several_rows(text);
    if (is_several && !passage->run_together)
        passage->run_together = line;
    if (passage->unreadable++ >= MOST_LISTED_LOSSES)
        return;
    const char *whole = passage_text(passage, word_of(skip_blanks(text)));
    passage_diagnose(passage, SEVERITY_LOSS, "line %" PRIu64 ": cannot read this row%s%s%.*s%s",
                     line, is_several ? ", which seems to have lost a line break" : "",
                     *whole ? ": " : "", LONGEST_EXCERPT, whole,
                     strlen(whole) > LONGEST_EXCERPT ? "..." : "");
}

void passage_finish(Passage *passage)
{
    if (passage->run_together && 2 * passage->unreadable >= passage->rows) {
        g_clear_error(&passage->error);
        passage_fail(passage, passage->run_together, ROWS_RUN_TOGETHER);
    }
    if (passage->unreadable <= MOST_LISTED_LOSSES)
        return;
    uint64_t more = passage->unreadable - MOST_LISTED_LOSSES;
    passage_diagnose(passage, SEVERITY_LOSS, "%s more row%s could not be read",
                     text_grouped(more).text, text_plural(more));
}

void passage_fail(Passage *passage, uint64_t line, const char *format, ...)
{
    if (passage->error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    error_set(&passage->error, ERROR_FAILED, "%s: line %" PRIu64 ": %s",
              passage->profile->origin.name, line, text);
}

StringId passage_string(Passage *passage, Word text)
{
    if (!text.length)
        return 0;
    char *kept = g_string_set_size(passage->scratch, text.length)->str;
    memcpy(kept, text.start, text.length);
    for (char *seam = kept; (seam = strchr(seam, '\n'));)
        *seam = ' ';
    return string_pool_id(passage->profile->strings, kept);
}

const char *passage_text(Passage *passage, Word text)
{
    return profile_string(passage->profile, passage_string(passage, text));
}

static ModuleId add_module(Profile *profile, const char *written)
{
    /* The process and the range of an anonymous mapping differ from run to run. */
    const char *range = strstr(written, " (tgid:");
    g_autofree char *bare = g_strndup(written, range ? (size_t)(range - written) : strlen(written));
    Module module = {.kind = MODULE_LINKED, .name = bare};
    if (strcmp(bare, "[unknown]") == 0)
        return 0;
    if ((range && strcmp(bare, "anon") == 0) || strcmp(bare, "//anon") == 0) {
        module.name = "[anon]";
    } else if (*bare != '[' && strchr(bare, '/')) {
        module.name = strrchr(bare, '/') + 1;
        module.path = bare;
    }
    return profile_add_module(profile, &module);
}

ModuleId passage_module(Passage *passage, Word image)
{
    StringId written = passage_string(passage, image);
    void *known;
    if (g_hash_table_lookup_extended(passage->modules, GUINT_TO_POINTER(written), NULL, &known))
        return GPOINTER_TO_UINT(known);
    ModuleId module = add_module(passage->profile, profile_string(passage->profile, written));
    g_hash_table_insert(passage->modules, GUINT_TO_POINTER(written), GUINT_TO_POINTER(module));
    return module;
}

EventId passage_event(Passage *passage, Word name, bool shares_only)
{
    Profile *profile = passage->profile;
    if (profile->events->len >= MOST_COLUMNS) {
        passage_fail(passage, passage->line, "more than the limit of %d events", MOST_COLUMNS);
        return 0;
    }
    Event event = {0};
    EventSpec spec = {.name = passage_text(passage, name), .cpu_id = profile->origin.cpu_id};
    if (name.length)
        event_identify(&spec, profile->strings, &event);
    event.shares_only = shares_only;
    event.in_nanoseconds &= !shares_only;
    return profile_add_event(profile, &event);
}

EventId passage_group_event(Passage *passage, const char *group, size_t index, bool shares_only)
{
    const char *brace = strchr(group, '{'), *start = brace ? brace + 1 : group;
    for (size_t i = 0; i < index && start; i++)
        if ((start = strstr(start, ", ")))
            start += 2;
    g_autofree char *unnamed = start ? NULL : g_strdup_printf("column%zu", index + 1);
    start = start ? start : unnamed;
    const char *end = strstr(start, ", ");
    return passage_event(passage, word_between(start, end ? end : strchrnul(start, '}')),
                         shares_only);
}

size_t passage_wanted_frames(const Passage *passage)
{
    Keep kept = passage->profile->kept;
    /* One past the limit lets the profile mark the stack as cut short. */
    return 1 + (kept & KEEP_STACK ? MOST_FRAMES + 1 : kept & KEEP_CALLER ? CALLER_DEPTH : 0);
}

bool passage_source_line(Passage *passage, Word text, Location *location)
{
    const char *colon = text.length ? memrchr(text.start, ':', text.length) : NULL;
    uint64_t line;
    if (!colon || !word_count(word_between(colon + 1, word_end(text)), &line) || line > UINT32_MAX)
        return false;
    Word file = word_between(text.start, colon);
    if (file.length && !word_is(file, "??")) {
        location->file = passage_string(passage, file);
        location->line = line;
    }
    return true;
}

SampleKey passage_key(Passage *passage, EventId event, const Location *location)
{
    return (SampleKey){.event = event,
                       .cpu = UNKNOWN_ID,
                       .location = profile_add_location(passage->profile, location)};
}

static void fail_overflow(Passage *passage)
{
    passage_fail(passage, passage->line, "the counts add up to more than 64 bits can hold");
}

static void add_to_sum(Passage *passage, Amount amount)
{
    if (__builtin_add_overflow(passage->sum.samples, amount.samples, &passage->sum.samples) ||
        __builtin_add_overflow(passage->sum.period, amount.period, &passage->sum.period))
        fail_overflow(passage);
}

void passage_add(Passage *passage, SampleKey key, Amount amount)
{
    add_to_sum(passage, amount);
    if (amount.samples || amount.period)
        profile_add_count(passage->profile, key, amount);
}

void passage_elide(Passage *passage, EventId event, Amount amount)
{
    add_to_sum(passage, amount);
    profile_event(passage->profile, event)->elided_samples += amount.samples;
    profile_event(passage->profile, event)->elided_period += amount.period;
}

Amount passage_amount(Passage *passage, uint64_t samples, uint64_t interval)
{
    Amount amount = {.samples = samples};
    if (__builtin_mul_overflow(samples, MAX(interval, 1), &amount.period))
        fail_overflow(passage);
    return amount;
}
