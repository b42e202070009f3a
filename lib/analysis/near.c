#include "analysis/near.h"

#include <stdbool.h>
#include <string.h>

enum { MOST_SUGGESTIONS = 5, LONGEST_COMPARED = 128 };

typedef struct {
    const char *name;
    size_t distance;
} Candidate;

/* Edits from `wanted` to its likeliest place inside `name`, so that a part of a name finds it. */
static size_t distance_within(const char *wanted, const char *name)
{
    size_t length = strnlen(wanted, LONGEST_COMPARED), best = length;
    size_t edits[LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= length; i++)
        edits[i] = i;
    for (; *name; name++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (g_ascii_tolower(*name) != g_ascii_tolower(wanted[i - 1]));
            diagonal = edits[i];
            edits[i] = MIN(replaced, MIN(edits[i], edits[i - 1]) + 1);
        }
        best = MIN(best, edits[length]);
    }
    return best;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    size_t a_length = strlen(a->name), b_length = strlen(b->name);
    return a_length != b_length ? (a_length < b_length ? -1 : 1) : strcmp(a->name, b->name);
}

char *near_names(const char *wanted, const GPtrArray *names)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    size_t length = strnlen(wanted, LONGEST_COMPARED);
    for (guint i = 0; i < names->len; i++) {
        Candidate candidate = {names->pdata[i], distance_within(wanted, names->pdata[i])};
        /* Two swapped letters are two edits, but that many would find a short name in anything. */
        bool is_as_long = strlen(candidate.name) == length;
        size_t tolerance = MAX(length / 4, is_as_long ? MIN(length / 2, 2) : 0);
        if (candidate.distance <= tolerance)
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_candidates);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(candidates->len, MOST_SUGGESTIONS); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "",
                               g_array_index(candidates, Candidate, i).name);
    return g_string_free(list, FALSE);
}
