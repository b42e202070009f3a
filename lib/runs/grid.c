#include "runs/grid.h"

#include <string.h>

/* Returns what follows the closing quote. */
static const char *read_quoted(const char *at, GString *cell)
{
    for (at++; *at && (*at != '"' || at[1] == '"'); at += *at == '"' ? 2 : 1)
        g_string_append_c(cell, *at);
    return at + (*at == '"');
}

/* Without blanks of any kind, or markdown's emphasis, at its ends. */
static char *trimmed(const char *cell)
{
    static const char *const paddings[] = {" ", "\t", "*", "`", "\u00a0", "\u200b", "\u202f"};
    size_t length = strlen(cell);
    for (size_t i = 0; i < G_N_ELEMENTS(paddings);) {
        size_t size = strlen(paddings[i]);
        bool leads = length >= size && memcmp(cell, paddings[i], size) == 0;
        bool trails = length >= size && memcmp(cell + length - size, paddings[i], size) == 0;
        cell += leads ? size : 0;
        length -= leads || trails ? size : 0;
        i = leads || trails ? 0 : i + 1;
    }
    return g_strndup(cell, length);
}

static char **cells_between_wide_gaps(const char *line)
{
    g_autoptr(GString) tabbed = g_string_new(NULL);
    for (const char *at = line + strspn(line, " \t"); *at;) {
        size_t gap = strspn(at, " \t");
        g_string_append_c(tabbed, gap > 1 ? '\t' : *at);
        at += MAX(gap, 1);
    }
    return grid_cells(tabbed->str, '\t');
}

char **grid_cells(const char *line, char separator)
{
    if (separator == WIDE_GAP)
        return cells_between_wide_gaps(line);
    GPtrArray *cells = g_ptr_array_new_with_free_func(g_free);
    const char *ends = separator == ' ' ? " \t" : (const char[]){separator, '\0'};
    const char *blanks = separator == '\t' ? " " : " \t";
    const char *at = line + strspn(line, blanks);
    at += separator == '|' && *at == '|';
    for (bool is_rule = !line[strspn(line, "-=+|:_ \t")]; !is_rule && *at; at += *at != '\0') {
        g_autoptr(GString) cell = g_string_new(NULL);
        at += strspn(at, blanks);
        if (*at == '"')
            at = read_quoted(at, cell);
        g_string_append_len(cell, at, strcspn(at, ends));
        at += strcspn(at, ends);
        g_ptr_array_add(cells, trimmed(cell->str));
    }
    while (cells->len && !*(char *)cells->pdata[cells->len - 1])
        g_ptr_array_set_size(cells, cells->len - 1);
    g_ptr_array_add(cells, NULL);
    return (char **)g_ptr_array_free(cells, FALSE);
}
