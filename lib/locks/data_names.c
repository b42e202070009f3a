#include "locks/data_names.h"

#include "fields/fields.h"

#include <inttypes.h>

enum { MADE_UP_DIGITS = 4 };

char *data_mapping_path(const Profile *profile, const Access *access)
{
    static const char deleted[] = " (deleted)";
    if (access->kind == MEMORY_STATIC)
        return g_strdup(profile_module(profile, access->module)->name);
    const char *path = profile_string(profile, access->mapping);
    return g_strndup(path, strlen(path) - (g_str_has_suffix(path, deleted) ? strlen(deleted) : 0));
}

bool data_region_is_named(const Profile *profile, const Access *access)
{
    static const char *const nameless[] = {"/dev/zero", "/anon_hugepage", "/SYSV", "//anon"};
    const char *path = profile_string(profile, access->mapping);
    for (size_t i = 0; i < G_N_ELEMENTS(nameless); i++)
        if (g_str_has_prefix(path, nameless[i]))
            return false;
    return access->kind == MEMORY_STATIC || (access->kind == MEMORY_SHARED && *path);
}

static char *without_numbers(const char *name)
{
    GString *plain = g_string_new(NULL);
    while (*name) {
        size_t digits = strspn(name, "0123456789");
        if (digits >= MADE_UP_DIGITS)
            g_string_append_c(plain, 'N');
        else
            g_string_append_len(plain, name, (gssize)MAX(digits, 1));
        name += MAX(digits, 1);
    }
    return g_string_free(plain, FALSE);
}

char *data_region(const Profile *profile, const Access *access)
{
    static const char *const kinds[] = {
        [MEMORY_NONE] = "memory",          [MEMORY_STATIC] = "static memory",
        [MEMORY_SHARED] = "shared memory", [MEMORY_PRIVATE] = "private memory",
        [MEMORY_UNKNOWN] = "memory",       [MEMORY_KERNEL] = "kernel memory",
    };
    g_autofree char *path = data_mapping_path(profile, access);
    if (access->kind == MEMORY_STATIC)
        return g_steal_pointer(&path);
    if (!data_region_is_named(profile, access))
        return g_strdup(kinds[MIN(access->kind, MEMORY_KERNEL)]);
    const char *slash = strrchr(path, '/'), *name = slash && slash[1] ? slash + 1 : path;
    return without_numbers(g_str_has_prefix(name, "memfd:") ? name + strlen("memfd:") : name);
}

const Symbol *data_variable(Images *images, const Access *access)
{
    return access->kind == MEMORY_STATIC
               ? image_variable_at(images_get(images, access->module), access->address)
               : NULL;
}

/* Reserved names are the insides of a library's type, such as pthread_mutex_t. */
char *data_without_insides(const char *way)
{
    for (const char *dot = way; (dot = strstr(dot, "._")); dot++)
        if (dot[2] == '_' || g_ascii_isupper(dot[2]))
            return g_strndup(way, (size_t)(dot - way));
    return g_strdup(way);
}

char *data_member(Images *images, const Access *access)
{
    /* Opening debug information is slow, and one word has no members worth that. */
    if (data_variable(images, access)->size <= sizeof(uint32_t))
        return g_strdup("");
    g_autofree char *member =
        image_variable_member(images_get(images, access->module), access->address);
    return member ? data_without_insides(member + strcspn(member, ".[")) : NULL;
}

char *data_place(const Profile *profile, Images *images, const Access *access)
{
    const Symbol *variable = data_variable(images, access);
    g_autofree char *member = variable ? data_member(images, access) : NULL;
    if (variable && (member || access->address == variable->address))
        return g_strconcat(variable->name, member, NULL);
    if (variable)
        return g_strdup_printf("%s+0x%" PRIx64, variable->name,
                               access->address - variable->address);
    if (access->kind != MEMORY_STATIC && access->kind != MEMORY_SHARED)
        return g_strdup_printf("0x%" PRIx64, access->address);
    g_autofree char *path = data_mapping_path(profile, access);
    return g_strdup_printf("%s+0x%" PRIx64, path, access->address);
}
