#include "unit.h"

#include "compare/align.h"
#include "compare/names.h"
#include "image/symbols/names.h"

#include <string.h>

/* Checks that each item comes once and in order, and returns the number of pairs. */
static int count_pairs(const uint32_t *left, int left_count, const uint32_t *right, int right_count)
{
    g_autoptr(GArray) pairings = align(left, left_count, right, right_count);
    int pairs = 0, next_left = 0, next_right = 0;
    for (size_t i = 0; i < pairings->len; i++) {
        Pairing pairing = g_array_index(pairings, Pairing, i);
        assert_false(pairing.left == UNPAIRED && pairing.right == UNPAIRED);
        if (pairing.left != UNPAIRED)
            assert_int_equal(pairing.left, next_left++);
        if (pairing.right != UNPAIRED)
            assert_int_equal(pairing.right, next_right++);
        if (pairing.left != UNPAIRED && pairing.right != UNPAIRED) {
            assert_int_equal(left[pairing.left], right[pairing.right]);
            pairs++;
        }
    }
    assert_int_equal(next_left, left_count);
    assert_int_equal(next_right, right_count);
    return pairs;
}

enum { LONGEST = 30 };

static int longest_common(const uint32_t *left, int left_count, const uint32_t *right,
                          int right_count)
{
    int best[LONGEST + 1][LONGEST + 1] = {{0}};
    for (int i = 0; i < left_count; i++)
        for (int j = 0; j < right_count; j++)
            best[i + 1][j + 1] =
                left[i] == right[j] ? best[i][j] + 1 : MAX(best[i][j + 1], best[i + 1][j]);
    return best[left_count][right_count];
}

static void test_pairs_as_many_as_can_be(UNUSED_STATE)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (int trial = 0; trial < 3000; trial++) {
        uint32_t left[LONGEST], right[LONGEST];
        int kinds = g_rand_int_range(dice, 1, 8);
        for (int i = 0; i < LONGEST; i++) {
            left[i] = g_rand_int_range(dice, 0, kinds);
            right[i] = g_rand_int_range(dice, 0, kinds);
        }
        int a = g_rand_int_range(dice, 0, LONGEST), b = g_rand_int_range(dice, 0, LONGEST);
        assert_int_equal(count_pairs(left, a, right, b), longest_common(left, a, right, b));
    }
}

static void test_more_differences_than_one_search_holds(UNUSED_STATE)
{
    enum { COUNT = 9000 };
    static uint32_t left[COUNT], right[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        left[i] = i;
        right[i] = i % 3 ? i : COUNT + i;
    }
    assert_in_range(count_pairs(left, COUNT, right, COUNT), COUNT * 2 / 3 - 5, COUNT * 2 / 3);
}

static void test_suffixes(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"f.isra.0", "f"},
        {"f.constprop.3.isra.0.cold", "f"},
        {"f.cold", "f"},
        {"f.cold.12", "f"},
        {"f.part.0", "f"},
        {"f.llvm.8812345678901234567", "f"},
        {"f.lto_priv.0", "f"},
        {"ns::f(int) [clone .isra.0] [clone .cold]", "ns::f(int)"},
        {"ns::f(int) (.llvm.123)", "ns::f(int)"},
        {"main.part", "main.part"},
        {"main.partition", "main.partition"},
        {"cache.coldStart", "cache.coldStart"},
        {".cold", ".cold"},
        {"", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(name_stem_length(cases[i][0]), strlen(cases[i][1]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pairs_as_many_as_can_be),
        cmocka_unit_test(test_more_differences_than_one_search_holds),
        cmocka_unit_test(test_suffixes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
