#include "image/find/search.h"

#include "image/elf_image.h"

#define DELETED " (deleted)"

void search_accept(Search *search, Backing *backing, ImageStatus status, const char *source)
{
    search->image->backing = backing;
    search->image->status = status;
    search->source = g_strdup(source);
}

void search_accept_file(Search *search, ElfFile *file, ImageStatus status)
{
    g_autofree char *path = module_file_path(search->module);
    search_accept(search, store_elf_backing(search->store, file, path), status, NULL);
}

void search_fail(Search *search, ImageStatus status, const char *format, ...)
{
    if (search->problem && search->image->status >= status)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_free(search->problem);
    search->problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    search->image->status = status;
}

void search_fail_build_id(Search *search, const char *name, const BuildId *found,
                          const char *remedy)
{
    search_fail(search, IMAGE_MISMATCHED,
                "%s is another build than the one recorded (build id %.12s, not %.12s), so it is "
                "not used; %s",
                name, found->size ? build_id_text(found).text : "none",
                build_id_text(&search->module->build_id).text, remedy);
}

static bool accept_if_same_build(Search *search, const char *path)
{
    ElfFile *file = path ? store_elf_file(search->store, path, NULL) : NULL;
    /* A debug file has lost its file offsets, which only the kernel can do without. */
    if (!file || !build_id_equal(&file->build_id, &search->module->build_id) ||
        (!file->has_code && search->module->kind != MODULE_KERNEL))
        return false;
    search_accept_file(search, file, IMAGE_MATCHED);
    return true;
}

bool search_by_build_id(Search *search, GPtrArray *paths, const char *cached_name, bool may_fetch)
{
    ImageStore *store = search->store;
    const BuildId *id = &search->module->build_id;
    if (!id->size)
        return false;
    for (char **given = store->search.binaries; given && *given; given++)
        if (accept_if_same_build(search, *given))
            return true;
    store_add_cached(store, paths, id, cached_name);
    g_autofree char *installed = build_id_path("/usr/lib", id, "");
    store_add_rooted(store, paths, installed);
    for (guint i = 0; i < paths->len; i++)
        if (accept_if_same_build(search, paths->pdata[i]))
            return true;
    g_auto(Fetched) fetched =
        debuginfod_fetch_binary(may_fetch ? store_debuginfod(store) : NULL, id);
    if (accept_if_same_build(search, fetched.path))
        return true;
    fetched_reject(&fetched);
    search->fetch_failure = g_steal_pointer(&fetched.failure);
    return false;
}

static char *without_deleted(const char *path)
{
    return g_strndup(path, strlen(path) - (g_str_has_suffix(path, DELETED) ? strlen(DELETED) : 0));
}

bool search_is_namesake(const Search *search, const char *given)
{
    const Module *module = search->module;
    g_autofree char *path = without_deleted(module->path ? module->path : module->name);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *given_name = g_path_get_basename(given);
    return strcmp(name, given_name) == 0;
}

char *module_file_path(const Module *module)
{
    return module->path && g_path_is_absolute(module->path) ? without_deleted(module->path) : NULL;
}
