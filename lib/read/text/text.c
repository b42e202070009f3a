/* Finds the passages of a text, and picks the one that the user means. */
#include "base/text.h"
#include "base/file.h"
#include "profile/slices.h"
#include "read/format.h"
#include "read/text/clues.h"
#include "read/text/preamble.h"
#include "read/text/tables.h"
#include "read/text/title.h"
#include "read/text/wrap.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    MOST_PASSAGES = 1000,
    MOST_LISTED_PASSAGES = 20,
};

/* Where two formats are equally sure of a line, the earlier has it. */
static const TextFormat *const formats[] = {
    &opreport_xml_format, &opannotate_format, &perf_annotate_format, &perf_report_format,
    &perf_top_format,     &opreport_format,   &perf_script_format,   &folded_format,
};

typedef struct {
    const Input *input;
    const ReadRequest *request;
    Passage context;
    GPtrArray *passages;
    bool has_prose;  /* lines that are neither blank, comments nor in a passage */
    GArray *strays;  /* the numbers of the lines just skipped that resemble rows */
    GError *refusal; /* of the first passage that gave no rows */
    Clue clue;
    bool in_mail_header;
    uint64_t run_together; /* the first skipped line that holds several rows, or zero */
    uint64_t doubtful;     /* the first line of what was dropped for being perhaps prose, or zero */
} Scan;

static const TextFormat *format_at(Lines *lines, size_t ahead, Start *start)
{
    const TextFormat *surest = NULL;
    *start = START_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && *start != START_HEADING; i++) {
        Start sureness = formats[i]->start_at(lines, ahead);
        if (sureness > *start) {
            *start = sureness;
            surest = formats[i];
        }
    }
    return surest;
}

static Start any_start_at(Lines *lines, size_t ahead)
{
    Start start;
    if (preamble_starts(lines_peek(lines, ahead)))
        return START_HEADING;
    format_at(lines, ahead, &start);
    return start;
}

static void skip_other_line(Scan *scan, const Line *line)
{
    if (line_resembles_row(line) || holds_figures(line->text))
        g_array_append_val(scan->strays, line->number);
    else
        g_array_set_size(scan->strays, 0);
    scan->has_prose |= line->length && *line->text != '#';
    lines_skip(scan->context.lines, 1);
}

static bool note_run_together(Scan *scan, const Line *line)
{
    bool is_several = holds_several_rows(line->text);
    if (is_several && !scan->run_together)
        scan->run_together = line->number;
    return is_several;
}

/* The rest of a table that was refused must not pass for a table without a heading. */
static void skip_to_heading(Scan *scan)
{
    Lines *lines = scan->context.lines;
    for (; lines_peek(lines, 0) && any_start_at(lines, 0) != START_HEADING; lines_skip(lines, 1))
        note_run_together(scan, lines_peek(lines, 0));
}

static bool has_more_text(Lines *lines)
{
    const Line *line;
    for (size_t i = 0; (line = lines_peek(lines, i)); i++)
        if (line->length && *line->text != '#' && !line_is_ellipsis(line))
            return true;
    return false;
}

static void read_passage(Scan *scan, const TextFormat *format, Start start)
{
    g_autoptr(Passage) passage =
        passage_new(&scan->context, scan->input->name, scan->request->keep);
    passage->kind = passage->profile->origin.format = format->name;
    /* A table without a heading may have begun with rows that cannot be read. */
    for (guint i = 0; start == START_ROW && i < scan->strays->len; i++)
        passage_unreadable(passage, g_array_index(scan->strays, uint64_t, i), "");
    if (passage->unreadable && scan->run_together >= g_array_index(scan->strays, uint64_t, 0)) {
        passage->run_together = scan->run_together;
        scan->run_together = 0;
    }
    g_array_set_size(scan->strays, 0);
    format->read(passage);
    passage_finish(passage);

    const Line *next = lines_peek(passage->lines, 0);
    passage->end = next ? next->number : UINT64_MAX;
    if (next && next->number == passage->line)
        skip_other_line(scan, next);
    if (passage->error)
        skip_to_heading(scan);
    if (!passage->rows && !scan->refusal)
        scan->refusal = g_steal_pointer(&passage->error);
    /* What may be prose counts only where the text has nothing else. */
    bool is_dropped = passage->is_doubtful &&
                      (scan->has_prose || scan->passages->len || has_more_text(passage->lines));
    if (is_dropped && passage->rows > 2 && !scan->doubtful)
        scan->doubtful = passage->line;
    if (!passage->rows || is_dropped) {
        scan->has_prose = true;
        return;
    }
    preamble_forget(passage->preamble);
    g_ptr_array_add(scan->passages, g_steal_pointer(&passage));
}

static void scan_line(Scan *scan, const Line *line)
{
    Lines *lines = scan->context.lines;
    clue_observe(&scan->clue, line);
    scan->in_mail_header = line_is_mail_header(line, scan->in_mail_header);
    if (!scan->in_mail_header && note_run_together(scan, line)) {
        skip_other_line(scan, line);
        return;
    }
    if (preamble_read(scan->context.preamble, lines))
        return;
    Start start;
    const TextFormat *format = line->length ? format_at(lines, 0, &start) : NULL;
    /* Fields of a header are full of semicolons, colons and numbers. */
    if (scan->in_mail_header && (format == &folded_format || format == &perf_script_format))
        format = NULL;
    if (format)
        read_passage(scan, format, start);
    else
        skip_other_line(scan, line);
}

static bool find_passages(Scan *scan, GError **error)
{
    Lines *lines = scan->context.lines;
    for (const Line *line; (line = lines_peek(lines, 0));) {
        scan_line(scan, line);
        if (scan->passages->len > MOST_PASSAGES)
            return failure(error, "%s: more than the limit of %d tables", scan->input->name,
                           MOST_PASSAGES);
    }
    return !lines_failure(lines) ||
           failure(error, "%s: %s", scan->input->name, lines_failure(lines));
}

static int by_line(const void *left, const void *right)
{
    const Passage *a = *(Passage *const *)left, *b = *(Passage *const *)right;
    return (a->line > b->line) - (a->line < b->line);
}

static int originals_first(const void *left, const void *right)
{
    const Passage *a = *(Passage *const *)left, *b = *(Passage *const *)right;
    if (a->rows != b->rows)
        return a->rows > b->rows ? -1 : 1;
    return a->quotes != b->quotes ? (a->quotes < b->quotes ? -1 : 1) : by_line(left, right);
}

/* A copy is quoted more or less often than its original, and may be trimmed, even within a row. */
static bool is_copy(const Passage *passage, GHashTable *owners)
{
    const GPtrArray *keys = passage->row_keys;
    const Passage *original = NULL;
    for (guint i = 0; i < keys->len; i++) {
        const Passage *owner = g_hash_table_lookup(owners, keys->pdata[i]);
        if (!owner || owner->quotes == passage->quotes)
            return i >= 3 && i + 1 == passage->rows && original->rows > passage->rows;
        original = owner;
    }
    return true;
}

static void drop_copies(GPtrArray *passages)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_sort(passages, originals_first);
    for (guint i = 0; passages->len > 1 && i < passages->len;) {
        Passage *passage = passages->pdata[i];
        if (is_copy(passage, owners)) {
            g_ptr_array_remove_index(passages, i);
            continue;
        }
        for (guint row = 0; row < passage->row_keys->len; row++)
            g_hash_table_insert(owners, passage->row_keys->pdata[row], passage);
        i++;
    }
    g_ptr_array_sort(passages, by_line);
}

static char *list_passages(const GPtrArray *passages)
{
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(passages->len, MOST_LISTED_PASSAGES); i++) {
        const Passage *passage = passages->pdata[i];
        const Profile *profile = passage->profile;
        g_string_append_printf(list, "%s%u: line %" PRIu64 ", %s", i ? "; " : "", i + 1,
                               passage->line, passage->kind);
        if (profile->events->len && *profile_event(profile, 0)->name)
            g_string_append_printf(list, ", %.60s", profile_event(profile, 0)->name);
        if (profile->events->len > 1)
            g_string_append_printf(list, " and %u more", profile->events->len - 1);
        g_string_append_printf(list, ", %s row%s", text_grouped(passage->rows).text,
                               text_plural(passage->rows));
    }
    if (passages->len > MOST_LISTED_PASSAGES)
        g_string_append(list, "; ...");
    return g_string_free(list, FALSE);
}

static bool explain_absence(Scan *scan, GError **error)
{
    if (scan->refusal) {
        g_propagate_error(error, g_steal_pointer(&scan->refusal));
        return false;
    }
    if (scan->clue.cause)
        return failure(error, "%s: %s (line %" PRIu64 ")", scan->input->name, scan->clue.cause,
                       scan->clue.line);
    if (scan->doubtful)
        return failure(error,
                       "%s: no profile found: names and numbers as on line %" PRIu64
                       " are taken for samples only if the text has nothing else",
                       scan->input->name, scan->doubtful);
    if (!scan->has_prose)
        return failure(error, "%s: the file has no rows in it", scan->input->name);
    return failure(error,
                   "%s: no profile found: this is not a recording, folded stacks, or the output "
                   "of opreport, opannotate, perf report, perf annotate or perf script",
                   scan->input->name);
}

static Passage *choose_passage(Scan *scan, GError **error)
{
    unsigned wanted = scan->request->options.table, count = scan->passages->len;
    if (!count) {
        explain_absence(scan, error);
        return NULL;
    }
    if (wanted ? wanted <= count : count == 1)
        return g_ptr_array_steal_index(scan->passages, wanted ? wanted - 1 : 0);
    g_autofree char *list = list_passages(scan->passages);
    if (wanted)
        error_set(error, ERROR_FAILED, "%s: there is no table %u, only %u (%s)", scan->input->name,
                  wanted, count, list);
    else
        error_set(error, ERROR_FAILED, "%s: has %u tables; choose one with --table N (%s)",
                  scan->input->name, count, list);
    return NULL;
}

static void scan_clear(Scan *scan)
{
    g_clear_error(&scan->refusal);
    g_array_unref(scan->strays);
    g_ptr_array_unref(scan->passages);
    preamble_free(scan->context.preamble);
    lines_free(scan->context.lines);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scan, scan_clear)

/* Reads every table of the text. The scan must be cleared even if that fails. */
static bool scan_text(Scan *scan, const Input *input, const ReadRequest *request, Timing timing,
                      GError **error)
{
    *scan = (Scan){
        .input = input,
        .request = request,
        .context = {.lines = lines_from_file(input->fd, input->size),
                    .preamble = preamble_new(),
                    .start_at = any_start_at,
                    .timing = timing},
        .passages = g_ptr_array_new_with_free_func((GDestroyNotify)passage_free),
        .strays = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
    };
    if (!find_passages(scan, error))
        return false;
    if (scan->run_together) {
        g_clear_error(&scan->refusal);
        error_set(&scan->refusal, ERROR_FAILED, "%s: line %" PRIu64 ": " ROWS_RUN_TOGETHER,
                  input->name, scan->run_together);
    }
    drop_copies(scan->passages);
    return true;
}

static Passage *read_chosen(const Input *input, const ReadRequest *request, Timing timing,
                            GError **error)
{
    g_auto(Scan) scan;
    if (!scan_text(&scan, input, request, timing, error))
        return NULL;
    g_autoptr(Passage) passage = choose_passage(&scan, error);
    if (passage && scan.refusal)
        diagnose(passage->profile->diagnostics, SEVERITY_WARNING, "%s", scan.refusal->message);
    if (!passage || !passage->error)
        return g_steal_pointer(&passage);
    g_propagate_error(error, g_steal_pointer(&passage->error));
    return NULL;
}

#define ALWAYS ((Timing){{0, UINT64_MAX}})

/* A window or slices take a first reading, to find the times that they are counted from. */
static Passage *read_in_range(const Input *input, const ReadRequest *request, GError **error)
{
    const TimeRange *range = &request->options.time;
    g_autoptr(Passage) first = read_chosen(input, request, ALWAYS, error);
    if (first && time_range_is_set(range) && !first->has_times) {
        error_set(error, ERROR_FAILED, "%s: --time cannot be used: this %s text has no times",
                  input->name, first->kind);
        return NULL;
    }
    bool keeps_time = request->keep & KEEP_TIME;
    if (!first || !first->has_times || !(keeps_time || time_range_is_set(range)))
        return g_steal_pointer(&first);
    Timing timing = {time_range_resolve(range, first->span), first->span.first};
    if (keeps_time)
        timing.interval = request->interval ?: usual_interval(first->span.last - first->span.first);
    Passage *passage = read_chosen(input, request, timing, error);
    if (passage && !passage->profile->counts.count)
        time_range_report_empty(passage->profile, first->span);
    return passage;
}

static bool read_text(const Input *input, const ReadRequest *request, Profile *profile,
                      GError **error)
{
    g_autoptr(Passage) passage = read_in_range(input, request, error);
    if (!passage)
        return false;
    /* The passage's profile takes the place of the empty one, which is freed with the passage. */
    Profile empty = *profile;
    *profile = *passage->profile;
    *passage->profile = empty;
    profile->origin.name = string_pool_keep(profile->strings, empty.origin.name);
    diagnostics_append(profile->diagnostics, empty.diagnostics);
    return true;
}

static bool recognises_text(Cursor head)
{
    size_t size = cursor_left(&head);
    return lines_look_like_text(cursor_bytes(&head, size), size);
}

const InputFormat text_format = {.recognises = recognises_text, .read = read_text};

static bool is_text_file(int fd)
{
    uint8_t head[4096];
    ssize_t size = file_read_at(fd, head, sizeof head, 0);
    return size > 0 && lines_look_like_text(head, size);
}

char **text_table_titles(const char *path)
{
    auto_fd int fd = file_open_regular(path, NULL);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || !is_text_file(fd))
        return NULL;
    Input input = {.name = path, .path = path, .fd = fd, .size = status.st_size};
    ReadRequest request = {0};
    g_auto(Scan) scan;
    if (!scan_text(&scan, &input, &request, ALWAYS, NULL))
        return NULL;
    g_autoptr(Lines) lines = lines_from_file(fd, input.size);
    char **titles = g_new0(char *, scan.passages->len + 1);
    uint64_t previous_end = 0;
    for (guint i = 0; i < scan.passages->len; i++) {
        const Passage *passage = scan.passages->pdata[i];
        titles[i] = title_take(lines, previous_end, passage->line);
        previous_end = passage->end;
    }
    return titles;
}
