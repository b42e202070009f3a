#include "runs/pasted.h"

#include "base/error.h"
#include "runs/entries.h"
#include "runs/headings.h"
#include "runs/numbers.h"

#include <string.h>

/* Each variant gets a cell at each client count, so these bound the work. */
enum { MOST_VARIANTS = 100, MOST_POINTS = 1000 };

/* What a variant is called if nothing names it. */
#define NAMELESS "tps"

static Entries entries_make(Experiment *experiment, const Output *output, const char *name)
{
    return (Entries){
        .experiment = experiment,
        .output = output,
        .name = name,
        .rules = label_rules_new(experiment->strings),
        .entries = g_array_new(FALSE, FALSE, sizeof(Entry)),
        .is_figures = g_new0(bool, g_strv_length(output->lines) + 1),
    };
}

static void entries_clear(Entries *entries)
{
    label_rules_free(entries->rules);
    g_array_unref(entries->entries);
    g_free(entries->is_figures);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entries, entries_clear)

/* Lines such as "master-64 tps = 1234.5", and whole outputs. */

static bool goes_on_in_words(const char *figure)
{
    const char *rest = figure + strspn(figure, "0123456789., ");
    return g_ascii_islower(*rest) && strchr(rest, ' ') && !strpbrk(rest, "=:");
}

static void read_outcomes(Entries *entries, const GArray *outcomes)
{
    const Outcome *all = (const Outcome *)(void *)outcomes->data;
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    for (size_t i = 0; i < outcomes->len; i++)
        if (isnan(all[i].score.clients) || *all[i].label)
            g_ptr_array_add(texts, all[i].label);
    bool ends_in_clients = labels_end_in_clients(entries->rules, texts);
    for (size_t i = 0; i < outcomes->len; i++) {
        Label label = label_parse(entries->rules, all[i].label, ends_in_clients);
        Entry entry = {all[i].score, all[i].line, .label = all[i].label,
                       .workload = all[i].workload,
                       .is_in_sentence = goes_on_in_words(all[i].figure)};
        entry.variant = *label.name && !names_summary(label.name) ? label.name : NULL;
        if (!isnan(label.clients))
            entry.score.clients = label.clients;
        entries_add(entries, entry, all[i].figure);
    }
}

/* An average that follows its runs is not another run. */
static void leave_out_summaries(const Entries *entries)
{
    for (size_t i = 1; i < entries->entries->len; i++)
        entry_at(entries, i)->is_left_out = names_summary(entry_at(entries, i)->label) &&
                                            (!names_summary(entry_at(entries, i - 1)->label) ||
                                             entry_at(entries, i - 1)->is_left_out);
}

/* A figure alone on each line, under a heading. */

static bool speaks_of_throughput(const Output *output)
{
    for (char **line = output->lines; *line; line++)
        if (names_throughput(*line))
            return true;
    return false;
}

static void read_bare_figures(Entries *entries)
{
    bool is_under_heading = false;
    for (size_t i = 0; entries->output->lines[i]; i++) {
        g_autofree char *line = g_strstrip(g_strdup(entries->output->lines[i]));
        g_autofree char *word = g_strndup(line, strcspn(line, " :="));
        number_join_groups(line);
        Entry entry = {NO_SCORE, i};
        entry.score.throughput = is_number(line) ? number_value(line, DECIMAL_POINT) : NAN;
        entry.score.is_aborted = !strchr(line, ' ') && names_failure(line);
        if (is_under_heading && (score_has_result(&entry.score) || entry.score.is_aborted))
            entries_add(entries, entry, line);
        else if (names_summary(word))
            entries->is_figures[i] = true;
        else if (*line)
            is_under_heading = g_str_has_suffix(line, ":") || !strchr(line, ' ');
    }
}

/* What is not a run */

/* A reply quotes the figures that it answers. */
static void leave_out_quoted(const Entries *entries)
{
    g_autoptr(GHashTable) least = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < entries->entries->len; i++) {
            Entry *entry = entry_at(entries, i);
            char *key = g_strdup_printf("%p %a", entry->label, entry->score.throughput);
            size_t own = entries->output->places[entry->line].quotes + 1;
            size_t other = GPOINTER_TO_SIZE(g_hash_table_lookup(least, key)) ?: own;
            g_hash_table_insert(least, key, GSIZE_TO_POINTER(MIN(own, other)));
            entry->is_left_out |= own > other;
        }
    }
}

typedef enum {
    FORM_LABELLED = 1 << 0,
    FORM_CLIENTS = 1 << 1,
    FORM_SENTENCE = 1 << 2,
    FORMS = 1 << 3,
} Form;

static Form form_of(const Entries *entries, const Entry *entry)
{
    bool is_labelled =
        *label_parse(entries->rules, entry->label, false).name && !names_summary(entry->label);
    return (is_labelled ? FORM_LABELLED : 0) | (isnan(entry->score.clients) ? 0 : FORM_CLIENTS) |
           (entry->is_in_sentence ? FORM_SENTENCE : 0);
}

/* The commonest of those that two results have, and a labelled one before any other; or FORMS. */
static Form usual_form(const Entries *entries)
{
    size_t counts[FORMS] = {0}, best_merit = 0;
    for (size_t i = 0; i < entries->entries->len; i++)
        if (!entry_at(entries, i)->is_left_out && !entry_at(entries, i)->score.is_aborted)
            counts[form_of(entries, entry_at(entries, i))]++;
    Form best = FORMS;
    for (Form form = 0; form < FORMS; form++) {
        bool is_preferred = (form & (FORM_LABELLED | FORM_SENTENCE)) == FORM_LABELLED;
        size_t merit = counts[form] + (is_preferred ? entries->entries->len : 0);
        if (counts[form] > 1 && merit > best_merit) {
            best = form;
            best_merit = merit;
        }
    }
    return best;
}

/* A result that is written unlike the rest, or that no heading names, belongs to a reply. */
static void leave_out_strays(const Entries *entries)
{
    Form usual = usual_form(entries);
    bool follows_named = false;
    for (size_t i = 0; usual != FORMS && i < entries->entries->len; i++) {
        Entry *entry = entry_at(entries, i);
        Form form = form_of(entries, entry);
        if (entry->is_left_out || entry->score.is_aborted)
            continue;
        entry->is_left_out = form != usual || (follows_named && !entry->variant);
        follows_named |= entry->variant && !entry->is_left_out;
        if (entry->is_left_out)
            experiment_omit(entries->experiment,
                            form == FORM_LABELLED ? OMISSION_FAILURE : OMISSION_HARMLESS,
                            "%s:%llu: this result is not labelled as the others are", entries->name,
                            line_number(entries, entry->line));
    }
}

static bool check_clients(const Entries *entries, GError **error)
{
    const Entry *with = NULL, *without = NULL;
    for (size_t i = 0; i < entries->entries->len; i++) {
        const Entry *entry = entry_at(entries, i);
        if (!entry->is_left_out && score_has_result(&entry->score) && !entry->score.is_aborted)
            *(isnan(entry->score.clients) ? &without : &with) = entry;
    }
    return !with || !without ||
           failure(error,
                   "%s:%llu: only some results have a client count; label each as in "
                   "'master-64 tps = ...'",
                   entries->name, line_number(entries, without->line));
}

/* Refusals */

/* "tps = 1000 patch tps = 1100" */
static bool has_several_results(const char *line)
{
    const char *first = strstr(line, "tps ="), *rest = first ? first + strlen("tps =") : "";
    return g_ascii_isdigit(rest[strspn(rest, " ")]) && strstr(rest, "tps =");
}

static size_t numbers_in(const char *line)
{
    size_t count = 0;
    for (const char *at = line; *at; at += MAX(number_length(at), 1))
        count += number_length(at) && at > line && strchr(" \t,;|", at[-1]);
    return count;
}

/* With `is_sure`, only for what cannot be anything else. */
static bool check_line_breaks(const Entries *entries, bool is_sure, GError **error)
{
    enum { FEWEST_IN_TABLE = 4 };
    for (size_t i = 0; entries->output->lines[i]; i++) {
        const char *line = entries->output->lines[i];
        bool is_table =
            !is_sure && numbers_in(line) >= FEWEST_IN_TABLE &&
            (strcasestr(line, "clients") || strcasestr(line, "threads") || names_throughput(line));
        if (is_table || has_several_results(line))
            return failure(error,
                           "%s:%llu: these figures seem to have lost their line breaks; paste them "
                           "again with a line for each row",
                           entries->name, line_number(entries, i));
    }
    return true;
}

static bool none_found(const Entries *entries, GError **error)
{
    return check_line_breaks(entries, false, error) &&
           failure(error,
                   "%s: no throughput found; expected lines such as 'master-64 tps = 1234.5', or a "
                   "table that is headed 'clients' or 'tps'",
                   entries->name);
}

/* From entries to runs */

static Run *add_run(const Entries *entries, const Entry *entry, Variant *variant)
{
    Experiment *experiment = entries->experiment;
    const char *name = entries->name;
    if (entry->score.is_aborted)
        name = string_pool_printf(experiment->strings, "%s:%llu%s%s", name,
                                  line_number(entries, entry->line), *entry->label ? ": " : "",
                                  entry->label);
    Run *run = experiment_add_run(experiment, variant, NULL, name);
    run->figures.score = entry->score;
    run->figures.workload = g_strdup(entry->workload);
    run->setting = entry->setting;
    return run;
}

static bool is_run(const Entry *entry)
{
    return !entry->is_left_out && (score_has_result(&entry->score) || entry->score.is_aborted);
}

static bool is_too_large(const Entries *entries, GError **error)
{
    return failure(error, "%s: more than %d variants or %d client counts and cases", entries->name,
                   MOST_VARIANTS, MOST_POINTS);
}

static bool add_runs(const Entries *entries, GError **error)
{
    Experiment *experiment = entries->experiment;
    for (size_t i = 0; i < entries->entries->len; i++) {
        const Entry *entry = entry_at(entries, i);
        if (entry->is_left_out)
            continue;
        /* A failure is only reported, so one without a name needs no variant of its own. */
        Variant *variant = entry->score.is_aborted && !entry->variant && experiment->variants->len
                               ? variant_at(experiment, 0)
                               : experiment_variant(experiment, entry->variant ?: NAMELESS);
        if (experiment->variants->len > MOST_VARIANTS)
            return is_too_large(entries, error);
        if (is_run(entry))
            add_run(entries, entry, variant);
    }
    experiment_prune(experiment);
    experiment_split_by_clients(experiment);
    experiment_split_by_case(experiment);
    return experiment->points->len <= MOST_POINTS || is_too_large(entries, error);
}

static void sort_out(Entries *entries, bool are_labelled)
{
    g_autoptr(GArray) sections = entries_find_sections(entries);
    if (are_labelled)
        leave_out_summaries(entries);
    leave_out_quoted(entries);
    if (are_labelled)
        leave_out_strays(entries);
    entries_assign_cases(entries, sections);
}

static size_t results_in(const GArray *outcomes)
{
    size_t count = 0;
    for (size_t i = 0; i < outcomes->len; i++)
        count += !names_summary(g_array_index(outcomes, Outcome, i).label);
    return count;
}

bool pasted_read(Experiment *experiment, const Output *output, const char *name, GError **error)
{
    g_auto(Entries) entries = entries_make(experiment, output, name);
    g_autoptr(GArray) outcomes = output_outcomes(output, experiment->patterns);
    bool has_results = results_in(outcomes) > 1;
    if (!check_line_breaks(&entries, true, error) ||
        (!has_results && !entries_read_table(&entries, error)))
        return false;
    if (!entries.entries->len && !has_results && speaks_of_throughput(output))
        read_bare_figures(&entries);
    bool are_labelled = !entries.entries->len;
    if (are_labelled)
        read_outcomes(&entries, outcomes);
    if (!entries.entries->len)
        return none_found(&entries, error);
    sort_out(&entries, are_labelled);
    return entries_check_decimals(&entries, error) && check_clients(&entries, error) &&
           add_runs(&entries, error);
}

/* In the files of one variant, a number in a label such as "master-2.log" tells repeats apart. */
static char *workload_with_label(const Entry *entry)
{
    GString *text = g_string_new(NULL);
    for (const char *at = entry->variant ?: ""; *at; at++)
        if (!g_ascii_isdigit(*at))
            g_string_append_c(text, *at);
    g_string_append_printf(text, "%s%s", text->len && *entry->workload ? ", " : "",
                           entry->workload);
    return g_string_free(text, FALSE);
}

bool pasted_read_variant(Experiment *experiment, Variant *variant, const Output *output,
                         const char *name, GError **error)
{
    g_auto(Entries) entries = entries_make(experiment, output, name);
    g_autoptr(GArray) outcomes = output_outcomes(output, experiment->patterns);
    read_outcomes(&entries, outcomes);
    sort_out(&entries, true);
    bool names_differ = false;
    for (size_t i = 0; i < entries.entries->len; i++)
        names_differ |= entry_at(&entries, i)->variant != entry_at(&entries, 0)->variant;
    for (size_t i = 0; i < entries.entries->len; i++) {
        const Entry *entry = entry_at(&entries, i);
        Run *run = is_run(entry) ? add_run(&entries, entry, variant) : NULL;
        if (run && names_differ) {
            g_free(run->figures.workload);
            run->figures.workload = workload_with_label(entry);
        }
    }
    return check_line_breaks(&entries, true, error) && entries_check_decimals(&entries, error);
}
