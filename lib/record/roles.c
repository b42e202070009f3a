#include "record/roles.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* "USER DATABASE [local] idle", or with "HOST(PORT)". A user may be called "logger". */
static bool is_of_client(const char *title)
{
    g_auto(GStrv) words = g_strsplit(title, " ", 4);
    return g_strv_length(words) >= 3 &&
           (g_str_equal(words[2], "[local]") || g_str_has_suffix(words[2], ")"));
}

const char *role_by_title(const char *title)
{
    static const char *const roles[] = {
        "checkpointer",
        "background writer",
        "walwriter",
        "walsummarizer",
        "walreceiver",
        "archiver",
        "logger",
        "startup",
        "io worker",
        "parallel worker",
        "slotsync worker",
        "autovacuum launcher",
        "autovacuum worker",
        "logical replication launcher",
        "logical replication",
    };
    if (!g_str_has_prefix(title, "postgres: "))
        return NULL;
    title += strlen("postgres: ");
    const char *after_word = strchrnul(title, ' ');
    if (*after_word && after_word > title && after_word[-1] == ':') /* the cluster's name */
        title = after_word + 1;
    if (g_str_has_prefix(title, "walsender "))
        return "walsender";
    if (is_of_client(title))
        return "backend";
    for (size_t i = 0; i < G_N_ELEMENTS(roles); i++)
        if (g_str_has_prefix(title, roles[i]))
            return roles[i];
    return "background worker";
}
