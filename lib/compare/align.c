/* The greedy algorithm of Myers, "An O(ND) Difference Algorithm and Its Variations" (1986). */
#include "compare/align.h"

#include <stdbool.h>

/* The search keeps half the square of this many numbers, then starts afresh from its best point. */
enum { MOST_EDITS = 2000 };

typedef struct {
    const uint32_t *left;
    const uint32_t *right;
    int32_t left_count;
    int32_t right_count;
    /* For d edits, of which j take from the left: how far the left gets, or -1 if it cannot. */
    GArray *reach;
} Search;

static int32_t reach_of(const Search *search, int32_t edits, int32_t from_left)
{
    if (from_left < 0 || from_left > edits)
        return -1;
    return g_array_index(search->reach, int32_t, edits * (edits + 1) / 2 + from_left);
}

static int32_t right_of(int32_t left, int32_t edits, int32_t from_left)
{
    return left - from_left + (edits - from_left);
}

/* Where the left stands just after the last edit, and whether that edit took from it. */
static int32_t after_edit(const Search *search, int32_t edits, int32_t from_left, bool *took_left)
{
    *took_left = false;
    if (!edits)
        return 0;
    int32_t by_left = reach_of(search, edits - 1, from_left - 1);
    int32_t by_right = reach_of(search, edits - 1, from_left);
    by_left = by_left >= 0 && by_left < search->left_count ? by_left + 1 : -1;
    if (by_right >= 0 && right_of(by_right, edits, from_left) > search->right_count)
        by_right = -1;
    *took_left = by_left > by_right;
    return MAX(by_left, by_right);
}

/* Adds the row for so many edits, and returns the `from_left` that gets furthest. */
static int32_t advance(Search *search, int32_t edits)
{
    int32_t best = 0, furthest = -1;
    for (int32_t from_left = 0; from_left <= edits; from_left++) {
        bool took_left;
        int32_t x = after_edit(search, edits, from_left, &took_left);
        int32_t y = right_of(x, edits, from_left);
        for (; x >= 0 && x < search->left_count && y < search->right_count; x++, y++)
            if (search->left[x] != search->right[y])
                break;
        g_array_append_val(search->reach, x);
        if (x >= 0 && x + y > furthest) {
            furthest = x + y;
            best = from_left;
        }
    }
    return best;
}

static void trace_back(const Search *search, int32_t edits, int32_t from_left, Pairing origin,
                       GArray *pairings)
{
    g_autoptr(GArray) reversed = g_array_new(FALSE, FALSE, sizeof(Pairing));
    for (; edits >= 0; edits--) {
        bool took_left;
        int32_t start = after_edit(search, edits, from_left, &took_left);
        int32_t shift = origin.right + right_of(0, edits, from_left);
        for (int32_t x = reach_of(search, edits, from_left) - 1; x >= start; x--)
            g_array_append_vals(reversed, &(Pairing){origin.left + x, shift + x}, 1);
        Pairing edit = took_left ? (Pairing){origin.left + start - 1, UNPAIRED}
                                 : (Pairing){UNPAIRED, shift + start - 1};
        g_array_append_vals(reversed, &edit, edits > 0);
        from_left -= took_left;
    }
    for (size_t i = reversed->len; i > 0; i--)
        g_array_append_val(pairings, g_array_index(reversed, Pairing, i - 1));
}

GArray *align(const uint32_t *left, int32_t left_count, const uint32_t *right, int32_t right_count)
{
    GArray *pairings = g_array_new(FALSE, FALSE, sizeof(Pairing));
    for (Pairing at = {0, 0}; at.left < left_count || at.right < right_count;) {
        g_autoptr(GArray) reach = g_array_new(FALSE, FALSE, sizeof(int32_t));
        Search search = {left + at.left, right + at.right, left_count - at.left,
                         right_count - at.right, reach};
        int32_t edits = -1, from_left, x, y;
        do {
            from_left = advance(&search, ++edits);
            x = reach_of(&search, edits, from_left);
            y = right_of(x, edits, from_left);
        } while (edits < MOST_EDITS && (x < search.left_count || y < search.right_count));
        trace_back(&search, edits, from_left, at, pairings);
        at = (Pairing){at.left + x, at.right + y};
    }
    return pairings;
}
