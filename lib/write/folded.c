/* Folded stacks, as flame graph tools read them: "outer;inner;leaf 123". */
#include "base/error.h"
#include "base/text.h"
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

/* Keys that say who was running go before the stack, and the others after it. */
static void append_keys(GString *text, const CallTree *tree, const TreeLeaf *leaf, bool before)
{
    for (size_t i = 0; i < tree->key_count; i++) {
        const Key *key = tree->keys[i];
        if ((key == &key_comm || key == &key_pid || key == &key_tid || key == &key_cpu) != before)
            continue;
        g_autofree char *value = frame_text(tree_text(tree, leaf->values[i]));
        g_string_append_c(g_string_append(text, value), ';');
    }
}

/* `names` are those of the tree's frames. */
static char *stack_text(const CallTree *tree, char *const *names, const TreeLeaf *leaf)
{
    g_autoptr(GPtrArray) inside_out = g_ptr_array_sized_new(64);
    for (uint32_t call = leaf->call; call != TREE_NONE; call = tree_call(tree, call)->caller)
        g_ptr_array_add(inside_out, names[tree_call(tree, call)->frame]);
    GString *text = g_string_new(NULL);
    append_keys(text, tree, leaf, true);
    for (guint i = inside_out->len; i-- > 0;)
        g_string_append_c(g_string_append(text, inside_out->pdata[i]), ';');
    append_keys(text, tree, leaf, false);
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

static GArray *sorted_lines(const CallTree *tree, bool by_period)
{
    g_auto(GStrv) names = g_new0(char *, tree->frames.count + 1);
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        names[frame] = frame_text(tree_text(tree, tree_frame(tree, frame)->name));
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    for (guint i = 0; i < tree->leaves->len; i++) {
        const TreeLeaf *leaf = tree_leaf(tree, i);
        Line line = {stack_text(tree, names, leaf),
                     by_period ? leaf->amount.period : leaf->amount.samples};
        g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

/* Stacks that read the same share a line. */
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

static bool has_several(const CallTree *tree, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (EventId id = 0, listed = 0; id < tree->events->len; id++)
        if (tree_event(tree, id)->has_leaves)
            g_string_append_printf(names, "%s%s", listed++ ? ", " : "",
                                   tree_event(tree, id)->event.name);
    return misuse(error, "--format folded holds one event; choose it with --event from %s",
                  names->str);
}

static bool write_folded(const Result *result, G_GNUC_UNUSED const Style *style, FILE *stream,
                         GError **error)
{
    const CallTree *tree = result->call_tree;
    if (tree->leaves->len == 0)
        return true;
    if (!tree_has_one_event(tree))
        return has_several(tree, error);
    const TreeEvent *event = tree_event(tree, tree_leaf(tree, 0)->event);
    if (event->event.shares_only)
        return failure(error, "folded stacks need counts, and the input has only percentages; "
                              "--format pprof or tsv can hold those");
    /* How often a thread slept says little, so waits are in microseconds. */
    bool is_wait = event_is_of_spells(&event->event);
    g_autoptr(GArray) lines = sorted_lines(tree, is_wait || event->has_uneven_periods);
    write_lines(lines, is_wait ? 1000 : 1, stream);
    return true;
}

const OutputFormat folded_output = {"folded", WANT_STACKS, write_folded, .is_stacks = true};
