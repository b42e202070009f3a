#include "profile/levels.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* "L1 or L2" is near, and "L2 or L3" is not. */
static bool are_all_near(const char *levels)
{
    static const char *const near[] = {"L0", "L1", "L2", NULL};
    g_auto(GStrv) each = g_strsplit(levels, " or ", -1);
    for (char **level = each; *level; level++)
        if (!g_strv_contains(near, *level))
            return false;
    return true;
}

/*
 * AMD and POWER give a distance when the cache is that of other cores. Intel's remote cache has
 * none, and is the other socket's L3. Without "remote", AMD means the core's own L3.
 */
static bool is_cache_of_others(const char *levels, const char *notes)
{
    static const char *const caches[] = {LEVEL_REMOTE " L1", LEVEL_REMOTE " L2", LEVEL_REMOTE " L3",
                                         LEVEL_REMOTE " cache", NULL};
    return g_strv_contains(caches, levels) &&
           (strstr(notes, LEVEL_SAME_NODE) || strstr(notes, LEVEL_OTHER_NODE) ||
            strstr(notes, LEVEL_OTHER_SOCKET) || strstr(notes, LEVEL_OTHER_BOARD));
}

LevelKind level_kind(const char *name)
{
    const char *hit = name ? strstr(name, " hit") : NULL;
    const char *outcome = hit || !name ? hit : strstr(name, " miss");
    if (!outcome || outcome == name)
        return LEVEL_UNKNOWN;
    g_autofree char *levels = g_strndup(name, (size_t)(outcome - name));
    if (strstr(outcome, LEVEL_MODIFIED) || strstr(outcome, LEVEL_PEER) ||
        (hit && is_cache_of_others(levels, outcome)))
        return LEVEL_CONTENDED;
    return hit && are_all_near(levels) ? LEVEL_NEAR : LEVEL_FAR;
}
