#include "runs/beside.h"

#include <string.h>

unsigned extension_rank(const char *name)
{
    static const char *const best_first[] = {".data", ".hotlock", ".folded"};
    unsigned rank = 0;
    while (rank < G_N_ELEMENTS(best_first) && !g_str_has_suffix(name, best_first[rank]))
        rank++;
    return G_N_ELEMENTS(best_first) - rank;
}

/* Cuts off the last extension. Returns whether the one before it may go too, as in a.perf.data. */
static bool cut_extension(char *path)
{
    char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path, *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return false;
    bool was_profile = extension_rank(name) > 0;
    *dot = '\0';
    return (was_profile && extension_rank(name)) || g_str_has_suffix(name, ".perf");
}

static char *without_slashes(const char *path)
{
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return g_strndup(path, length);
}

char *run_stem(const char *path)
{
    char *stem = without_slashes(path);
    while (cut_extension(stem))
        continue;
    return stem;
}

char *run_output_path(const char *profile_path)
{
    g_autofree char *stem = without_slashes(profile_path);
    for (bool goes_on = !g_str_equal(stem, "-"); goes_on;) {
        goes_on = cut_extension(stem);
        g_autofree char *text = g_strconcat(stem, ".txt", NULL);
        if (!g_str_equal(text, profile_path) && g_file_test(text, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&text);
    }
    return NULL;
}

RunFigures profile_figures(const Profile *profile, const char *output_path,
                           const ScorePatterns *patterns)
{
    g_autoptr(Output) output = output_path ? output_read(output_path, NULL) : NULL;
    RunFigures figures = output ? figures_of_output(output, patterns) : NO_FIGURES;
    figures_adapt(&figures, &profile->origin, patterns);
    return figures;
}
