/* Folded stacks, as flame graph tools read them: "outer;inner;leaf 123". */
#include "base/error.h"
#include "base/text.h"
#include "write/stacks.h"
#include "write/write.h"

typedef struct {
    char *stack;
    uint64_t count;
} Line;

/* A name that cannot be taken for two frames, or for two lines. */
static char *frame_text(const char *name)
{
    return g_strdelimit(text_printable(*name ? name : "[unknown]"), ";", ':');
}

/* For each frame, its name after those of the frames that it was inlined into. */
static GPtrArray *name_frames(const Table *frames)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (size_t frame = 0; frame < table_row_count(frames); frame++) {
        g_autofree char *name = frame_text(text_at(frames, frame, FRAME_SYMBOL));
        size_t outer = row_at(frames, frame, FRAME_OUTER);
        g_ptr_array_add(texts,
                        g_strconcat(outer == NO_ROW ? "" : texts->pdata[outer], name, ";", NULL));
    }
    return texts;
}

/* Keys that say who was running go before the stack, and the others after it. */
static void append_keys(GString *text, const Table *leaves, size_t leaf, bool before)
{
    static const char *const tasks[] = {"comm", "pid", "tid", "cpu", NULL};
    for (size_t column = LEAF_KEYS; column < table_column_count(leaves); column++) {
        if (g_strv_contains(tasks, table_column(leaves, column)->name) != before)
            continue;
        g_autofree char *value = frame_text(text_at(leaves, leaf, column));
        g_string_append_c(g_string_append(text, value), ';');
    }
}

static char *stack_text(const Stacks *stacks, const GPtrArray *names, size_t leaf)
{
    g_autoptr(GPtrArray) inside_out = g_ptr_array_sized_new(64);
    for (size_t call = row_at(stacks->leaves, leaf, LEAF_CALL); call != NO_ROW;
         call = row_at(stacks->calls, call, CALL_CALLER))
        g_ptr_array_add(inside_out, names->pdata[row_at(stacks->calls, call, CALL_FRAME)]);
    GString *text = g_string_new(NULL);
    append_keys(text, stacks->leaves, leaf, true);
    for (guint i = inside_out->len; i-- > 0;)
        g_string_append(text, inside_out->pdata[i]);
    append_keys(text, stacks->leaves, leaf, false);
    return g_string_free(g_string_truncate(text, text->len - 1), FALSE);
}

static int compare_lines(const void *left, const void *right)
{
    return strcmp(((const Line *)left)->stack, ((const Line *)right)->stack);
}

static void line_clear(void *line)
{
    g_free(((Line *)line)->stack);
}

static GArray *sorted_lines(const Stacks *stacks, size_t count_column)
{
    g_autoptr(GPtrArray) names = name_frames(stacks->frames);
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    for (size_t leaf = 0; leaf < table_row_count(stacks->leaves); leaf++) {
        Line line = {stack_text(stacks, names, leaf), whole_at(stacks->leaves, leaf, count_column)};
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

/* Functions of one name in several images share a line. */
static void write_lines(const GArray *lines, uint64_t unit, FILE *stream)
{
    uint64_t sum = 0;
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        sum += line->count;
        if (i + 1 < lines->len && compare_lines(line, line + 1) == 0)
            continue;
        if (sum >= unit)
            fprintf(stream, "%s %" G_GUINT64_FORMAT "\n", line->stack, sum / unit);
        sum %= unit;
    }
}

static bool has_several(const Stacks *stacks, const GArray *events, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < events->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               event_name(stacks, g_array_index(events, size_t, i)));
    return misuse(error, "--format folded holds one event; choose it with --event from %s",
                  names->str);
}

static bool write_folded(const Result *result, G_GNUC_UNUSED const Style *style, FILE *stream,
                         GError **error)
{
    Stacks stacks = stacks_of(result);
    g_autoptr(GArray) events = stacks_events(&stacks);
    if (events->len != 1)
        return events->len == 0 || has_several(&stacks, events, error);
    size_t event = g_array_index(events, size_t, 0);
    if (event_has_unit(&stacks, event, "share"))
        return failure(error, "folded stacks need counts, and the input has only percentages; "
                              "--format pprof or tsv can hold those");
    /* How often a thread slept says little, so waits are in microseconds. */
    bool is_wait = event_has_unit(&stacks, event, "wait");
    bool by_period = is_wait || whole_at(stacks.events, event, EVENT_UNEVEN);
    g_autoptr(GArray) lines = sorted_lines(&stacks, by_period ? LEAF_PERIOD : LEAF_SAMPLES);
    write_lines(lines, is_wait ? 1000 : 1, stream);
    return true;
}

const OutputFormat folded_output = {"folded", WANT_STACKS, write_folded, .is_stacks = true};
