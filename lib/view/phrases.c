#include "view/phrases.h"

#include "analysis/keys/line_labels.h"
#include "analysis/own_line.h"

enum { MOST_SHARES = 3, LEAST_PERCENT = 2, NEARLY_ALL = 85 };

const char *suspect_kind_label(Analysis *analysis, const Suspect *suspect)
{
    return string_pool_printf(analysis->strings, "%s%s", instruction_kind_name(suspect->kind),
                              analysis_judge(analysis, suspect).doubt ? "?" : "");
}

const char *suspect_label(Analysis *analysis, const Suspect *suspect)
{
    const char *cause = cause_name(analysis_cause(analysis, suspect).kind);
    return string_pool_printf(analysis->strings, "%s%s%s", cause, *cause ? " " : "",
                              suspect_kind_label(analysis, suspect));
}

const char *portion_own_line(Analysis *analysis, const Portion *portion)
{
    Image *image = portion_site(analysis, portion)->image;
    InlineFrame library = library_call_at(image, portion->suspect->instruction->address);
    return line_label(analysis, image,
                      library.name ? library.call : portion_line(analysis, portion));
}

const char *portion_instruction(Analysis *analysis, const Query *query, const Portion *portion)
{
    g_autofree char *text = image_format_instruction(portion_site(analysis, portion)->image,
                                                     portion->suspect->instruction, query->syntax);
    return string_pool_keep(analysis->strings, text);
}

const char *portion_subject(Analysis *analysis, const Query *query, const Portion *portion)
{
    return field_label(portion_field(analysis, portion))
               ?: portion_instruction(analysis, query, portion);
}

static int compare_shares(const void *left, const void *right)
{
    const Share *a = left, *b = right;
    return (b->percent > a->percent) - (b->percent < a->percent) ?: strcmp(a->name, b->name);
}

/* Ties go by name, so that the cells of several rows and runs can be compared by eye. */
static GArray *list_shares(const Shares *shares)
{
    GArray *list = shares_list(shares);
    g_array_sort(list, compare_shares);
    return list;
}

char *shares_text(const Shares *shares)
{
    g_autoptr(GArray) list = list_shares(shares);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(list->len, MOST_SHARES); i++) {
        const Share *share = &g_array_index(list, Share, i);
        if (i == 0 || lround(share->percent) >= LEAST_PERCENT)
            g_string_append_printf(text, "%s%s %ld%%", i ? ", " : "", share->name,
                                   lround(share->percent));
    }
    return g_string_free(text, list->len == 0);
}

char *shares_gist(const Shares *shares)
{
    g_autoptr(GArray) list = list_shares(shares);
    const Share *first = (const Share *)(void *)list->data;
    if (list->len < 2 || first->percent >= NEARLY_ALL)
        return list->len ? g_strdup(first->name) : NULL;
    return g_strdup_printf("%ld%% %s; %ld%% %s", lround(first->percent), first->name,
                           lround(first[1].percent), first[1].name);
}

char *shares_names(const Shares *shares, unsigned most)
{
    g_autoptr(GArray) list = list_shares(shares);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(list->len, most + 1); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               i < most ? g_array_index(list, Share, i).name : "...");
    return g_string_free(text, list->len == 0);
}

const char *event_kind_label(EventKind kind)
{
    return kind == EVENT_WAIT ? "asleep" : kind == EVENT_HOLDING ? "holding" : "running";
}

const char *thread_state_label(ThreadState state)
{
    static const char *const labels[STATE_COUNT] = {
        [STATE_RUNNING] = "running",     [STATE_LOCKS] = "on locks", [STATE_IO] = "on I/O",
        [STATE_PREEMPTED] = "preempted", [STATE_IDLE] = "idle",      [STATE_OTHER] = "other sleep",
    };
    return labels[state];
}
