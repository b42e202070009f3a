#include "runs/titles.h"

#include "runs/headings.h"
#include "runs/numbers.h"

#include <string.h>

enum { LONGEST_HEADING = 60, LONGEST_SETTING_NAME = 24, MEASUREMENT_DIGITS = 4 };

static bool has_letters(const char *line)
{
    while (*line && !g_ascii_isalpha(*line) && (guchar)*line < 0x80)
        line++;
    return *line;
}

static bool is_underline(const char *line)
{
    return line && strlen(line) >= 3 && !line[strspn(line, "=-~ ")];
}

static bool is_heading(const char *line, const char *next)
{
    size_t length = strlen(line);
    if (length > LONGEST_HEADING || strchr(",.!?", line[length - 1]))
        return false;
    if (line[length - 1] == ':' || strchr("=#*[", *line) || g_str_has_prefix(line, "--"))
        return true;
    return !strchr(line, ':') &&
           (!strpbrk(line, " \t=") || strcasestr(line, "clients") || is_underline(next));
}

static bool is_mail_header(const char *name)
{
    static const char *const headers[] = {"From", "To", "Cc", "Date", "Sent", "Subject", NULL};
    return g_strv_contains(headers, name);
}

/* "NAME: VALUE" is a setting, or a heading if its name is a word such as "branch". */
static Title title_of(const Entries *entries, const char *line, size_t index)
{
    size_t end = strcspn(line, ":=");
    g_autofree char *name = g_strchomp(g_strndup(line, MIN(end, LONGEST_HEADING)));
    bool is_setting = line[end] && end <= LONGEST_SETTING_NAME && strlen(line) <= LONGEST_HEADING &&
                      !is_mail_header(name);
    bool is_plain = is_heading(line, entries->output->lines[index + 1]);
    bool names_variant = !is_plain && is_setting && heading_role(name) == ROLE_VARIANT;
    Label label = label_parse(entries->rules, names_variant ? line + end + 1 : line, false);
    if (is_plain || names_variant)
        return (Title){TITLE_HEADING, label, index};
    if (is_setting)
        return (Title){TITLE_SETTING, label, index};
    return (Title){TITLE_PROSE, {label.name, NAN}, index};
}

/* A line that a benchmark printed is no title, nor is the wrapped end of one. */
static bool find_title(const Entries *entries, size_t index, Title *title)
{
    const char *whole = entries->output->lines[index], *line = whole + strspn(whole, " \t");
    if (entries->is_figures[index] || !(has_letters(line) || g_str_has_suffix(line, ":")) ||
        is_benchmark_line(line) ||
        (strchr(line, ')') && !strchr(line, '(') && !strchr(line, ':')) ||
        (*line == '(' && g_str_has_suffix(line, ")")))
        return false;
    *title = title_of(entries, line, index);
    return (title->kind == TITLE_HEADING || line == whole) &&
           (*title->label.name || !isnan(title->label.clients));
}

/* The title without the numbers that look measured, and so may differ from run to run. */
static char *constant_part(const Title *title)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%g ", title->label.clients);
    for (const char *at = title->label.name; *at;) {
        size_t length = number_length(at);
        bool is_measured = length >= MEASUREMENT_DIGITS || length > strspn(at, "0123456789");
        if (!is_measured || title->kind == TITLE_HEADING)
            g_string_append_len(text, at, MAX(length, 1));
        at += MAX(length, 1);
    }
    return g_string_free(text, FALSE);
}

/* One run of db_bench has a result for each of its workloads. */
static size_t runs_in(const Entries *entries)
{
    g_autoptr(GHashTable) workloads = g_hash_table_new(NULL, NULL);
    size_t count = 0;
    for (size_t i = 0; i < entries->entries->len; i++) {
        count += i == 0 || entry_at(entries, i)->line != entry_at(entries, i - 1)->line;
        g_hash_table_add(workloads, (char *)entry_at(entries, i)->workload);
    }
    return count / MAX(g_hash_table_size(workloads), 1);
}

/* A line that comes with every run was printed by a benchmark too. A paragraph is one title. */
static GArray *without_repetition(const GArray *candidates, size_t runs)
{
    const Title *all = (const Title *)(void *)candidates->data;
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < candidates->len; i++) {
        char *text = constant_part(&all[i]);
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, text));
        g_hash_table_insert(counts, text, GSIZE_TO_POINTER(count + 1));
    }
    GArray *titles = g_array_new(FALSE, FALSE, sizeof(Title));
    for (size_t i = 0; i < candidates->len; i++) {
        g_autofree char *text = constant_part(&all[i]);
        bool goes_on = i > 0 && all[i].kind == TITLE_PROSE && all[i - 1].kind == TITLE_PROSE &&
                       all[i].line == all[i - 1].line + 1;
        if (!goes_on && GPOINTER_TO_SIZE(g_hash_table_lookup(counts, text)) < MAX(runs, 2))
            g_array_append_val(titles, all[i]);
    }
    return titles;
}

GArray *titles_find(const Entries *entries)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Title));
    Title title;
    for (size_t i = 0; entries->output->lines[i]; i++)
        if (find_title(entries, i, &title))
            g_array_append_val(candidates, title);
    return without_repetition(candidates, runs_in(entries));
}
