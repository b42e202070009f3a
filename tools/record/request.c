#include "request.h"

#include <string.h>
#include <sys/types.h>

enum { HIGHEST_FREQUENCY = 100000, USUAL_STACK = 16384, LARGEST_STACK = 65528 };

static bool parse_number(const char *text, unsigned most, const char *what, unsigned *number,
                         GError **error)
{
    guint64 value;
    if (!g_ascii_string_to_unsigned(text, 10, 1, most, &value, NULL))
        return misuse(error, "'%s' is not %s", text, what);
    *number = (unsigned)value;
    return true;
}

static bool parse_pids(const char *text, GArray *pids, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(text, ", \t\r\n", -1);
    guint known = pids->len;
    for (char **word = words; *word; word++) {
        unsigned pid = 0;
        if (**word && !parse_number(*word, G_MAXINT, "a pid", &pid, error))
            return false;
        if (**word)
            g_array_append_vals(pids, &(pid_t){(pid_t)pid}, 1);
    }
    return pids->len > known || misuse(error, "-p names no process");
}

/* Only copying can be forced: the plan walks frame pointers where it knows them to be whole. */
static bool parse_call_graph(const char *mode, unsigned *stack_size, GError **error)
{
    if (g_str_has_prefix(mode, "dwarf,"))
        return parse_number(mode + strlen("dwarf,"), LARGEST_STACK, "a size up to 65,528",
                            stack_size, error);
    if (g_str_equal(mode, "dwarf"))
        *stack_size = *stack_size ?: USUAL_STACK;
    else if (!g_str_equal(mode, "fp"))
        return misuse(error, "--call-graph takes fp or dwarf[,BYTES]; for '%s', " USE_PERF, mode);
    return true;
}

bool request_set(Request *request, const char *flag, const char *value, GError **error)
{
    if (g_str_equal(flag, "pid"))
        return parse_pids(value, request->pids, error);
    if (g_str_equal(flag, "freq"))
        return parse_number(value, HIGHEST_FREQUENCY, "a frequency up to 100,000",
                            &request->frequency, error);
    if (g_str_equal(flag, "stack-size"))
        return parse_number(value, LARGEST_STACK, "a size up to 65,528", &request->stack_size,
                            error);
    if (g_str_equal(flag, "call-graph"))
        return parse_call_graph(value, &request->stack_size, error);
    request->perf = value;
    return true;
}
