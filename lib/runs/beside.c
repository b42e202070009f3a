#include "runs/beside.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

static int compare_names(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

GPtrArray *directory_names(const char *path, GError **error)
{
    DIR *directory = opendir(path);
    if (!directory) {
        error_set(error, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
        return NULL;
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (entry->d_name[0] != '.')
            g_ptr_array_add(names, g_strdup(entry->d_name));
    closedir(directory);
    g_ptr_array_sort(names, compare_names);
    return names;
}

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
