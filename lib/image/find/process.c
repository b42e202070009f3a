#include "image/find/process.h"

#include "base/file.h"

enum { LARGEST_STATUS = 1 << 20 };

char *process_path(int32_t pid, const char *path)
{
    return g_strdup_printf("/proc/%d/root%s", pid, path);
}

char *process_root_of(const char *path)
{
    size_t digits =
        g_str_has_prefix(path, "/proc/") ? strspn(path + strlen("/proc/"), G_CSET_DIGITS) : 0;
    return digits ? g_strdup_printf("%.*s/root", (int)(strlen("/proc/") + digits), path) : NULL;
}

/* Takes `link`. The kernel puts the container's root before its target, or " (deleted)" after. */
static bool add_if_link_to(GPtrArray *paths, char *link, const char *path)
{
    g_autofree char *target = g_file_read_link(link, NULL);
    bool is_wanted = target && strstr(target, path);
    if (is_wanted)
        g_ptr_array_add(paths, link);
    else
        g_free(link);
    return is_wanted;
}

void process_add_mapped(GPtrArray *paths, int32_t pid, const char *path)
{
    g_ptr_array_add(paths, process_path(pid, path));
    if (add_if_link_to(paths, g_strdup_printf("/proc/%d/exe", pid), path))
        return;
    /* Only root may open these. */
    g_autofree char *folder = g_strdup_printf("/proc/%d/map_files", pid);
    g_autoptr(GDir) mappings = g_dir_open(folder, 0, NULL);
    for (const char *name; mappings && (name = g_dir_read_name(mappings));)
        if (add_if_link_to(paths, g_build_filename(folder, name, NULL), path))
            return;
}

int32_t process_own_id(int32_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = file_read_regular(path, LARGEST_STATUS, NULL, NULL);
    char *ids = status ? strstr(status, "\nNStgid:\t") : NULL;
    if (!ids)
        return status ? pid : 0;
    /* The innermost namespace comes last. */
    *strchrnul(ids + 1, '\n') = '\0';
    return (int32_t)g_ascii_strtoll(strrchr(ids, '\t'), NULL, 10);
}
