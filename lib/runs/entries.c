#include "runs/entries.h"

#include "base/error.h"
#include "runs/numbers.h"

static const char *keep(const Entries *entries, const char *text)
{
    return string_pool_keep(entries->experiment->strings, text);
}

void entries_add(Entries *entries, Entry entry, const char *figure)
{
    entry.variant = keep(entries, entry.variant);
    entry.label = keep(entries, entry.label ?: "");
    entry.setting = keep(entries, entry.setting ?: "");
    entry.workload = keep(entries, entry.workload ?: "");
    g_array_append_val(entries->entries, entry);
    entries->is_figures[entry.line] = true;

    g_autofree char *number = g_strndup(figure, number_length(figure));
    double value = entry.score.throughput;
    if (value != number_value(number, DECIMAL_POINT))
        return;
    if (!strchr(number, '.'))
        entries->largest_whole = fmax(entries->largest_whole, value);
    else if (!number_mark(number) && (!entries->least_dotted ||
                                      value < number_value(entries->least_dotted, DECIMAL_POINT))) {
        entries->least_dotted = keep(entries, number);
        entries->dotted_line = entry.line;
    }
}

/* Beside 980, "1.020" is more likely a thousand than one. That is for the user to say. */
bool entries_check_decimals(const Entries *entries, GError **error)
{
    const char *dotted = entries->least_dotted;
    return !dotted || number_value(dotted, DECIMAL_POINT) * sqrt(1000) > entries->largest_whole ||
           failure(error,
                   "%s:%llu: the point in '%s' may group thousands or start decimals; take it out, "
                   "or add a decimal",
                   entries->name, line_number(entries, entries->dotted_line), dotted);
}
