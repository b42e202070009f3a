#include "unit.h"

#include "read/text/tables.h"

#include <glib/gstdio.h>

#define SPIN "  40.00%  server  server  [.] spin\n"
#define SCAN "  50.00%  server  server  [.] scan\n"
#define HEADING                                                                                    \
    "# Total Lost Samples: 0\n#\n# Samples: 1K of event 'cycles'\n#\n"                             \
    "# Overhead  Command  Shared Object  Symbol\n"
#define OPREPORT                                                                                   \
    "CPU: Core 2, speed 2000 MHz (estimated)\nCounted CYCLES events (Clock cycles) with a unit\n"  \
    "mask of 0x00 count 5000\nsamples  %        symbol name\n100      50.0000  spin\n"

/* The titles joined by "|", or NULL. */
static char *titles_of(const char *text)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    g_auto(GStrv) titles = text_table_titles(path);
    g_unlink(path);
    return titles ? g_strjoinv("|", titles) : NULL;
}

static void test_titles(UNUSED_STATE)
{
    static const char *const cases[][2] = {
        {"Before:\n" SPIN "\nAfter:\n" SCAN, "Before|After"},
        {"> master\n> ------\n> " SPIN ">\n> === with the patch ===\n>\n> " SCAN,
         "master|with the patch"},
        {"# Before\n" HEADING SPIN "\n# After\n" HEADING SCAN, "Before|After"},
        {"**old**\n```\n$ perf report\n" SPIN "```\n**new**\n```\n" SCAN "```\n", "old|new"},
        {"master:\n" OPREPORT "\npatched:\n" OPREPORT, "master|patched"},
        {"Subject: numbers\n\n" SPIN "\nIt got worse.\n" SCAN, "|"},
        {"Before:\n" HEADING SPIN
         "            |\n            ---spin\n               main\n\n" HEADING SCAN,
         "Before|"},
        {"No table.\n", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *titles = titles_of(cases[i][0]);
        assert_string_equal(titles, cases[i][1]);
    }
}

static void test_only_text_has_titles(UNUSED_STATE)
{
    assert_null(titles_of("\2\3\4\5"));
    assert_null(text_table_titles("/"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_titles),
        cmocka_unit_test(test_only_text_has_titles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
