#include "read/text/preamble.h"

#include "events/events.h"
#include "read/text/wrap.h"

#include <inttypes.h>

enum { MOST_STATEMENT_LINES = 16 };

typedef enum {
    STATES_CPU_MODEL,
    STATES_COUNTER,
    STATES_TIMER,
    STATES_CPU,
    STATES_TID,
    STATES_PID,
    STATES_TOP,
} Subject;

typedef struct {
    const char *phrase;
    Subject subject;
} Statement;

static const Statement statements[] = {
    {"CPU:", STATES_CPU_MODEL},
    {"Counted", STATES_COUNTER},
    {"Profiling through timer interrupt", STATES_TIMER},
    {"Samples on CPU", STATES_CPU},
    {"Processes with a thread ID of", STATES_TID},
    {"Processes with a thread group ID of", STATES_PID},
    {"PerfTop:", STATES_TOP},
};

/* The comments of perf --header that go into a profile's origin. */
static const struct {
    const char *phrase;
    size_t offset;
} facts[] = {
    {"# hostname :", offsetof(Origin, host)},
    {"# os release :", offsetof(Origin, kernel_release)},
    {"# arch :", offsetof(Origin, architecture)},
    {"# cpudesc :", offsetof(Origin, cpu)},
    {"# cpuid :", offsetof(Origin, cpu_id)},
};

/* A column that stands for one CPU, thread or process. */
typedef struct {
    Subject subject;
    int32_t id;
} Class;

struct Preamble {
    GStringChunk *strings;
    const char *facts[G_N_ELEMENTS(facts)];
    uint64_t lost_samples;
    const char *cpu;
    const char *top_event;
    GArray *counters;
    GArray *classes;
    uint64_t next_line; /* where a statement would go on with this preamble */
};

Preamble *preamble_new(void)
{
    Preamble *preamble = g_new(Preamble, 1);
    *preamble = (Preamble){
        .strings = g_string_chunk_new(256),
        .counters = g_array_new(FALSE, FALSE, sizeof(Counter)),
        .classes = g_array_new(FALSE, FALSE, sizeof(Class)),
    };
    return preamble;
}

void preamble_free(Preamble *preamble)
{
    g_array_unref(preamble->classes);
    g_array_unref(preamble->counters);
    g_string_chunk_free(preamble->strings);
    g_free(preamble);
}

void preamble_forget(Preamble *preamble)
{
    preamble->cpu = preamble->top_event = NULL;
    preamble->lost_samples = 0;
    memset(preamble->facts, 0, sizeof preamble->facts);
    g_array_set_size(preamble->counters, 0);
    g_array_set_size(preamble->classes, 0);
    g_string_chunk_clear(preamble->strings);
}

/* Leaves `*text` after the phrase. opannotate puts its preamble in a comment. */
static const Statement *take_statement(const char **text)
{
    take_phrase(text, "*");
    char initial = *skip_blanks(*text);
    for (size_t i = 0; i < G_N_ELEMENTS(statements); i++) {
        if (initial != *statements[i].phrase || !take_phrase(text, statements[i].phrase))
            continue;
        const char *after_name = *text;
        word_next(&after_name);
        bool is_prose =
            statements[i].subject == STATES_COUNTER && !take_phrase(&after_name, "events");
        return is_prose ? NULL : &statements[i];
    }
    return NULL;
}

bool preamble_starts(const Line *line)
{
    const char *text = line->text;
    return take_statement(&text);
}

static bool ends_in_count(const char *text, uint64_t *interval)
{
    Word number = word_last(word_of(text));
    return word_is(word_last(word_between(text, number.start)), "count") &&
           word_count(number, interval);
}

static bool is_whole(Subject subject, const char *text)
{
    uint64_t interval;
    if (subject == STATES_COUNTER)
        return ends_in_count(text, &interval);
    if (subject == STATES_TOP)
        return strchr(text, ']');
    return subject != STATES_CPU_MODEL || g_str_has_suffix(text, "(estimated)");
}

/* Adds the lines that a statement was wrapped onto, if they complete it. Returns how many it has.
 */
static size_t unwrap(Lines *lines, Subject subject, GString *text)
{
    size_t count = 1, length = text->len;
    for (const Line *next; !is_whole(subject, text->str); count++) {
        next = count < MOST_STATEMENT_LINES ? lines_peek(lines, count) : NULL;
        if (!next || !next->length || preamble_starts(next)) {
            g_string_truncate(text, length);
            return 1;
        }
        g_string_append_printf(text, " %s", skip_blanks(next->text));
    }
    return count;
}

static const char *keep(Preamble *preamble, Word word)
{
    return g_string_chunk_insert_len(preamble->strings, word.start, word.length);
}

static void add_counter(Preamble *preamble, const char *text)
{
    static const char mask_phrase[] = " with a unit mask of 0x";
    Counter counter = {.name = keep(preamble, word_next(&text))};
    take_phrase(&text, "events");
    ends_in_count(text, &counter.interval);
    const char *mask = strstr(text, mask_phrase), *open = strchr(text, '(');
    const char *close = mask ? memrchr(text, ')', mask - text) : strrchr(text, ')');
    if (mask)
        word_hex(word_first(mask + strlen(mask_phrase)), &counter.unit_mask);
    if (open && close && open + 1 < close)
        counter.description = keep(preamble, word_between(open + 1, close));
    g_array_append_val(preamble->counters, counter);
}

static void add_statement(Preamble *preamble, Subject subject, const char *text)
{
    uint64_t id;
    if (subject == STATES_CPU_MODEL) {
        const char *speed = strstr(text, ", speed ");
        preamble->cpu = keep(preamble, word_between(text, speed ? speed : text + strlen(text)));
    } else if (subject == STATES_COUNTER) {
        add_counter(preamble, text);
    } else if (subject == STATES_TOP) { /* "... [4000Hz cycles],  (all, 4 CPUs)" */
        const char *open = strchr(text, '[');
        if (open)
            preamble->top_event =
                keep(preamble, word_last(word_between(open + 1, strchrnul(open, ']'))));
    } else if (subject == STATES_TIMER) {
        g_array_append_val(preamble->counters, ((Counter){"TIMER", "timer interrupt"}));
    } else {
        bool is_one = word_count(word_first(text), &id) && id <= INT32_MAX; /* not "all" */
        g_array_append_val(preamble->classes,
                           ((Class){subject, is_one ? (int32_t)id : UNKNOWN_ID}));
    }
}

static void note_fact(Preamble *preamble, const char *text)
{
    if (take_phrase(&text, "# Total Lost Samples:"))
        word_count(word_first(text), &preamble->lost_samples);
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (take_phrase(&text, facts[i].phrase))
            preamble->facts[i] = keep(preamble, word_of(skip_blanks(text)));
}

void preamble_describe_recording(Passage *passage)
{
    Profile *profile = passage->profile;
    profile->lost.samples = passage->preamble->lost_samples;
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        G_STRUCT_MEMBER(const char *, &profile->origin, facts[i].offset) =
            string_pool_keep(profile->strings, passage->preamble->facts[i]);
}

const char *preamble_top_event(const Preamble *preamble)
{
    return preamble->top_event ? preamble->top_event : "";
}

bool preamble_read(Preamble *preamble, Lines *lines)
{
    const Line *line = lines_peek(lines, 0);
    note_fact(preamble, line->text);
    const char *rest = line->text;
    const Statement *statement = take_statement(&rest);
    if (!statement)
        return false;
    if (statement->subject == STATES_CPU_MODEL || line->number > preamble->next_line + 2 ||
        preamble->counters->len + preamble->classes->len > MOST_COLUMNS)
        preamble_forget(preamble);
    g_autoptr(GString) text = g_string_new(rest);
    lines_skip(lines, unwrap(lines, statement->subject, text));
    add_statement(preamble, statement->subject, text->str);
    line = lines_peek(lines, 0);
    preamble->next_line = line ? line->number : 0;
    return true;
}

static char *distinct_name(const Counter *counters, size_t count, size_t index)
{
    const Counter *counter = &counters[index];
    bool shares_name = false, shares_mask = false;
    for (size_t i = 0; i < count; i++) {
        bool same = i != index && strcmp(counters[i].name, counter->name) == 0;
        shares_name |= same;
        shares_mask |= same && counters[i].unit_mask == counter->unit_mask;
    }
    if (shares_mask)
        return g_strdup_printf("%s:0x%02" PRIx64 ":%" PRIu64, counter->name, counter->unit_mask,
                               counter->interval);
    return shares_name ? g_strdup_printf("%s:0x%02" PRIx64, counter->name, counter->unit_mask)
                       : NULL;
}

void counters_identify(Passage *passage, const Counter *counters, size_t count, EventId *events)
{
    Profile *profile = passage->profile;
    for (size_t i = 0; i < count; i++) {
        const Counter *counter = &counters[i];
        Event event = {0};
        EventSpec spec = {
            .name = counter->name, .unit_mask = counter->unit_mask, .cpu = profile->origin.cpu};
        event_identify(&spec, profile->strings, &event);
        g_autofree char *name = distinct_name(counters, count, i);
        event.name = name ? name : counter->name;
        event.description = event.description ? event.description : counter->description;
        event.interval = counter->interval;
        events[i] = profile_add_event(profile, &event);
    }
}

/* Columns that the preamble does not explain are kept apart, since they may not add up. */
static void identify_columns(Passage *passage, size_t count, EventId *events)
{
    const GArray *counters = passage->preamble->counters;
    bool by_class = passage->preamble->classes->len == count && counters->len <= 1;
    if (counters->len == count || (by_class && counters->len)) {
        counters_identify(passage, (const Counter *)counters->data, counters->len, events);
        return;
    }
    for (size_t i = 0; i < (by_class ? 1 : count); i++) {
        g_autofree char *name = count > 1 && !by_class ? g_strdup_printf("column%zu", i + 1) : NULL;
        events[i] = profile_add_event(passage->profile, &(Event){.name = name});
    }
}

GArray *columns_new(Passage *passage, size_t count)
{
    const GArray *classes = passage->preamble->classes;
    Profile *profile = passage->profile;
    profile->origin.cpu = string_pool_keep(profile->strings, passage->preamble->cpu);
    g_autofree EventId *events = g_new0(EventId, count);
    identify_columns(passage, count, events);
    GArray *columns = g_array_sized_new(FALSE, FALSE, sizeof(CountColumn), count);
    for (size_t i = 0; i < count; i++) {
        Class class = classes->len == count ? g_array_index(classes, Class, i) : (Class){0};
        CountColumn column = {
            .event = events[i],
            .cpu = class.subject == STATES_CPU ? class.id : UNKNOWN_ID,
            .thread.pid = class.subject == STATES_PID ? class.id : UNKNOWN_ID,
            .thread.tid = class.subject == STATES_TID ? class.id : UNKNOWN_ID,
        };
        g_array_append_val(columns, column);
    }
    return columns;
}

static Amount column_amount(Passage *passage, const CountColumn *column, uint64_t samples)
{
    return passage_amount(passage, samples,
                          profile_event(passage->profile, column->event)->interval);
}

void column_add(Passage *passage, CountColumn *column, StringId application,
                const Location *location, uint64_t samples)
{
    if (!samples)
        return;
    Thread thread = column->thread;
    thread.comm = application;
    SampleKey key = passage_key(passage, column->event, location);
    key.thread = profile_add_thread(passage->profile, thread);
    key.cpu = column->cpu;
    passage_add(passage, key, column_amount(passage, column, samples));
    column->shown += samples;
}

bool columns_finish(Passage *passage, const GArray *columns)
{
    bool all_fit = true;
    for (guint i = 0; i < columns->len; i++) {
        const CountColumn *column = &g_array_index(columns, CountColumn, i);
        const Total *total = &column->total;
        all_fit &= total_is_consistent(total);
        if (!total_is_consistent(total) || (total->high > 0 && column->shown > total->high + 1))
            passage_diagnose(passage, SEVERITY_WARNING,
                             "line %" PRIu64 ": no one total explains this table's counts and "
                             "percentages; the percentages are worked out anew",
                             passage->line);
        passage_elide(passage, column->event,
                      column_amount(passage, column, total_elided(total, column->shown)));
    }
    return all_fit;
}
