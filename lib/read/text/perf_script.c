/*
 * perf script: a line for each sample, and one more for each frame of its stack. The addresses are
 * run-time ones or file offsets, so only the symbols are kept.
 */
#include "profile/slices.h"
#include "read/text/perf_script_row.h"
#include "read/text/preamble.h"
#include "read/text/wrap.h"

enum {
    COUNTER_WIDTH = 18, /* of the counts of perf stat, which can pass for addresses */
    MOST_ROW_LINES = 32
};

typedef struct {
    Passage *passage;
    GString *row;
    GHashTable *events; /* by the StringId of the name, plus one */
    GArray *frames;
    size_t wanted_frames;
    bool is_marked; /* as the first sample is */
    bool in_sample;
    bool awaits_frames; /* the sample's line has no address */
    bool has_addresses; /* that cannot be decimal numbers */
    bool in_range;
    SampleKey key;
    uint64_t period;
    LocationId own_location; /* as the sample's line gives it */
    bool last_is_inlined;
    uint64_t last_address;
} Reader;

static bool is_frame(const Line *line)
{
    uint64_t address;
    Word word = word_first(line->text);
    if (!word_hex(word, &address))
        return false;
    if (*line->text == '\t' || column_of(line->text, word_end(word)) > COUNTER_WIDTH)
        return true;
    /* Mail has taken its tab. It is not a command such as "cc1" if no sample's fields follow. */
    ScriptSample sample;
    script_parse(line->text, &sample);
    return !sample.is_marked && !sample.event.length && !script_is_address(line->text, word) &&
           line->text[line->length - 1] == ')' && sample.tid == UNKNOWN_ID;
}

/* An image is a path or "[kernel.kallsyms]". "f+0x1/0x9" is from a kernel's trace, not perf. */
static bool has_image_or_offset(const char *line)
{
    Word rest = word_of(line), image = script_chop_image(&rest);
    return (image.length && strchr("/[", *image.start)) ||
           (strstr(line, "+0x") && !strstr(line, "/0x"));
}

/* Without its indentation, a frame looks like a sample with no fields but its address. */
static bool is_bare_frame(const Line *line)
{
    uint64_t address;
    if (!word_hex(word_first(line->text), &address) || !has_image_or_offset(line->text))
        return false;
    ScriptSample sample;
    script_parse(line->text, &sample);
    return !sample.is_marked && !sample.event.length;
}

static bool has_stack(Lines *lines, size_t ahead)
{
    const Line *next = lines_peek(lines, ahead + 1);
    return next && ((is_frame(next) && script_is_address(next->text, word_first(next->text))) ||
                    (g_str_has_suffix(lines_peek(lines, ahead)->text, ":") && is_bare_frame(next)));
}

static bool is_plausible(const char *line, ScriptFrame frame)
{
    Decimal number;
    if (!script_is_address(line, frame.address) || frame.address.length < 3 || strstr(line, " # "))
        return false;
    return frame.image.length || (frame.symbol.length && *frame.symbol.start != '<' &&
                                  !word_decimal(word_first(frame.symbol.start), &number) &&
                                  column_of(line, word_end(frame.address)) != COUNTER_WIDTH);
}

static bool is_sample(Lines *lines, size_t ahead, ScriptSample *sample)
{
    const Line *line = lines_peek(lines, ahead);
    if (*line->text == '#')
        return false;
    script_parse(line->text, sample);
    if (sample->has_time || sample->comm.length > 2 * ADDRESS_WIDTH)
        return sample->has_time;
    if (sample->frame.address.length)
        return is_plausible(line->text, sample->frame);
    return (sample->event.length || sample->tid != UNKNOWN_ID ||
            sample->comm.length < ADDRESS_WIDTH) &&
           has_stack(lines, ahead);
}

static Start perf_script_start_at(Lines *lines, size_t ahead)
{
    ScriptSample sample;
    if (!is_sample(lines, ahead, &sample))
        return START_NONE;
    bool is_sure = sample.has_time ? sample.event.length || sample.frame.address.length ||
                                         has_stack(lines, ahead)
                                   : sample.frame.image.length || has_stack(lines, ahead) ||
                                         is_frame(lines_peek(lines, ahead));
    return is_sure ? START_ROW : START_PERHAPS;
}

/* What -F srcline adds under a sample or a frame: "file.c:12", or the image and an address. */
static bool is_source_line(const Line *line)
{
    Word word = word_first(line->text);
    return word.start == line->text + 2 && word_has_any(word, ":[") &&
           (!*word_end(word) || strcmp(word_end(word), " (inlined)") == 0);
}

static bool is_next_frame(const Reader *reader, const Line *line)
{
    return is_frame(line) || (reader->in_sample && reader->awaits_frames && is_bare_frame(line));
}

static bool is_row(void *data, size_t ahead)
{
    Reader *reader = data;
    Lines *lines = reader->passage->lines;
    const Line *line = lines_peek(lines, ahead);
    ScriptSample sample;
    /* Without a line for each sample, blank lines alone part the stacks. */
    if (is_next_frame(reader, line))
        return reader->in_sample || !reader->is_marked;
    if (!ahead && (is_source_line(line) || *line->text == '#'))
        return true;
    return is_sample(lines, ahead, &sample) ? sample.is_marked == reader->is_marked
                                            : strstr(line->text, "PERF_RECORD_") != NULL;
}

static bool could_continue(const Line *next)
{
    ScriptSample sample;
    if (!next || !*next->quoted || is_blank(*next->text) || *next->text == '#' ||
        line_is_ellipsis(next))
        return false;
    script_parse(next->text, &sample);
    return !sample.has_time && !is_frame(next) &&
           !script_is_address(next->text, word_first(next->text));
}

/* How many of the next lines it takes to reach the image or the offset that ends a row, or zero. */
static size_t distance_to_end(Lines *lines)
{
    for (size_t i = 0; i < MOST_ROW_LINES && could_continue(lines_peek(lines, i)); i++) {
        Word rest = word_of(lines_peek(lines, i)->text);
        if (script_chop_image(&rest).length || strstr(rest.start, "+0x"))
            return i + 1;
    }
    return 0;
}

/* Whether the next line is a sample's own address, wrapped off it, and not the top of a stack. */
static bool is_wrapped_address(Lines *lines)
{
    const Line *line = lines_peek(lines, 0);
    uint64_t address;
    ScriptSample sample;
    if (!line || is_blank(*line->text) || !word_hex(word_first(line->text), &address))
        return false;
    script_parse(line->text, &sample);
    if (sample.has_time)
        return false;
    for (size_t i = 1; could_continue(line = lines_peek(lines, i)) && i < MOST_ROW_LINES;)
        i++;
    if (!line || !line->length)
        return true;
    script_parse(line->text, &sample);
    return sample.has_time;
}

/* Takes the current line and what was wrapped off it. */
static const char *take_row(Reader *reader)
{
    Lines *lines = reader->passage->lines;
    GString *row = g_string_assign(reader->row, lines_peek(lines, 0)->text);
    lines_skip(lines, 1);
    if (g_str_has_suffix(row->str, ":") && is_wrapped_address(lines)) {
        wrap_join(row, lines_peek(lines, 0), reader->passage->quotes);
        lines_skip(lines, 1);
    }
    for (size_t i = 1; i < MOST_ROW_LINES && could_continue(lines_peek(lines, 0)); i++) {
        Word whole = {row->str, row->len};
        if (script_chop_image(&whole).length ||
            !(distance_to_end(lines) || name_continues(row->str, lines_peek(lines, 0))))
            break;
        wrap_join(row, lines_peek(lines, 0), reader->passage->quotes);
        lines_skip(lines, 1);
    }
    return row->str;
}

static LocationId take_location(Reader *reader, ScriptFrame frame)
{
    Passage *passage = reader->passage;
    const Line *next = lines_peek(passage->lines, 0);
    Location location = {
        .module =
            passage_module(passage, word_is(frame.image, "inlined") ? word_of("") : frame.image),
        .symbol = passage_string(passage, frame.symbol),
    };
    if (next && is_source_line(next))
        passage_source_line(passage, word_first(next->text), &location);
    return profile_add_location(passage->profile, &location);
}

static void end_sample(Reader *reader)
{
    Profile *profile = reader->passage->profile;
    const LocationId *frames = (const LocationId *)reader->frames->data;
    if (reader->in_sample && reader->in_range) {
        reader->key.location = reader->frames->len ? frames[0] : reader->own_location;
        if (reader->frames->len)
            reader->key.stack =
                profile_add_stack(profile, (Stack){frames + 1, reader->frames->len - 1});
        passage_add(reader->passage, reader->key, (Amount){1, reader->period});
    }
    g_array_set_size(reader->frames, 0);
    reader->in_sample = reader->last_is_inlined = false;
}

static EventId event_named(Reader *reader, Word name)
{
    void *key = GUINT_TO_POINTER(passage_string(reader->passage, name) + 1), *known;
    if (!g_hash_table_lookup_extended(reader->events, key, NULL, &known)) {
        known = GUINT_TO_POINTER(passage_event(reader->passage, name, false));
        g_hash_table_insert(reader->events, key, known);
    }
    return GPOINTER_TO_UINT(known);
}

static bool note_time(Passage *passage, uint64_t time)
{
    passage->span.first = passage->has_times ? MIN(passage->span.first, time) : time;
    passage->span.last = MAX(passage->span.last, time);
    passage->has_times = true;
    return time_span_holds(passage->timing.window, time);
}

/* Any program may print a column of numbers, so it takes more to be sure of perf script. */
static void weigh_evidence(Reader *reader, const char *row, Word address, bool is_in_stack)
{
    if (!reader->passage->is_doubtful || !address.length)
        return;
    bool is_hex = address.length > 2 && word_has_any(address, "abcdef") &&
                  word_has_any(address, "0123456789");
    reader->has_addresses |= is_hex;
    if ((is_hex && is_in_stack) || has_image_or_offset(row) || reader->passage->has_times)
        reader->passage->is_doubtful = false;
}

static void begin_sample(Reader *reader, const char *row)
{
    Passage *passage = reader->passage;
    ScriptSample sample;
    end_sample(reader);
    if (strstr(row, "PERF_RECORD_"))
        return;
    script_parse(row, &sample);
    Thread thread = {sample.pid, sample.tid, passage_string(passage, sample.comm)};
    reader->key = (SampleKey){.event = event_named(reader, sample.event),
                              .thread = profile_add_thread(passage->profile, thread),
                              .cpu = sample.cpu,
                              .time = slice_at(&passage->profile->origin, sample.time)};
    reader->period = sample.period;
    reader->own_location = sample.frame.address.length ? take_location(reader, sample.frame) : 0;
    reader->awaits_frames = sample.event.length && !sample.frame.address.length;
    reader->in_sample = true;
    reader->in_range = !sample.has_time || note_time(passage, sample.time);
    passage->is_doubtful &= !sample.event.length || !sample.has_time || !sample.comm.length;
    weigh_evidence(reader, row, sample.frame.address, false);
    passage_count_row(passage, row);
}

static void add_frame(Reader *reader, const char *row)
{
    reader->passage->profile->origin.has_stacks = true;
    weigh_evidence(reader, row, word_first(row), true);
    if (reader->frames->len >= reader->wanted_frames && !reader->last_is_inlined)
        return;
    ScriptFrame frame = script_frame(word_first(row), row + reader->row->len);
    uint64_t address = 0;
    word_hex(frame.address, &address);
    /* A function that was inlined gives way to the one that holds it. */
    if (reader->last_is_inlined && address == reader->last_address)
        g_array_set_size(reader->frames, reader->frames->len - 1);
    const Line *next = lines_peek(reader->passage->lines, 0);
    reader->last_is_inlined = reader->frames->len < reader->wanted_frames &&
                              (word_is(frame.image, "inlined") ||
                               (next && is_source_line(next) && strstr(next->text, "(inlined)")));
    reader->last_address = address;
    LocationId location = take_location(reader, frame);
    g_array_append_val(reader->frames, location);
}

static void read_rows(Reader *reader)
{
    Passage *passage = reader->passage;
    for (const Line *line; (line = lines_peek(passage->lines, 0));) {
        if (!line->length)
            end_sample(reader);
        if (!passage_resume(passage, is_row, reader))
            break;
        line = lines_peek(passage->lines, 0);
        if (is_next_frame(reader, line)) {
            if (!reader->in_sample)
                begin_sample(reader, "");
            add_frame(reader, take_row(reader));
        } else if (is_source_line(line) || *line->text == '#') {
            lines_skip(passage->lines, 1);
        } else {
            begin_sample(reader, take_row(reader));
        }
    }
    end_sample(reader);
}

static void read_perf_script(Passage *passage)
{
    g_autoptr(GString) row = g_string_new(NULL);
    g_autoptr(GHashTable) events = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(LocationId));
    ScriptSample first;
    script_parse(lines_peek(passage->lines, 0)->text, &first);
    Reader reader = {
        .passage = passage,
        .row = row,
        .events = events,
        .frames = frames,
        .wanted_frames = passage_wanted_frames(passage),
        .is_marked = first.is_marked,
    };
    passage->is_doubtful = true;
    preamble_describe_recording(passage);
    read_rows(&reader);
    if (passage->is_doubtful && !reader.has_addresses && !passage->has_times)
        passage->rows = 0;
    passage->profile->origin.duration = passage->span.last - passage->span.first;
}

const TextFormat perf_script_format = {"perf script", perf_script_start_at, read_perf_script};
