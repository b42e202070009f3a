/* Finding what backs the code of processes: files, the vdso and generated code. */
#include "base/file.h"
#include "image/host.h"
#include "image/search.h"

#include <fcntl.h>

#define REMEDY "name the recorded build with --binary FILE or --symfs DIR"

/* Says why the file at a path that should have had the module's build id is of no use. */
static void explain_path(Search *search, const char *path)
{
    g_autoptr(GError) error = NULL;
    const ElfFile *file = store_elf_file(search->store, path, &error);
    if (!file)
        search_fail(search, IMAGE_MISSING, "%s, so its code has no names; " REMEDY, error->message);
    else if (build_id_equal(&file->build_id, &search->module->build_id))
        search_fail(search, IMAGE_MISSING, "%s has only debug information; " REMEDY, path);
    else
        search_fail_build_id(search, path, &file->build_id, REMEDY);
}

/* A file given under another name is meant for the program, if there is no doubt which that is. */
static bool is_meant(const Search *search, const char *given)
{
    g_autofree char *name = g_path_get_basename(given);
    return search_is_namesake(search, given) ||
           (search->siblings->only_program == search->module &&
            store_elf_file(search->store, given, NULL)->is_program &&
            !g_hash_table_contains(search->siblings->names, name));
}

static void search_with_proof(Search *search, const char *path)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    const char *input = search->profile->origin.name;
    if (path)
        store_add_rooted(search->store, paths, path);
    guint recorded_count = paths->len;
    if (path && input) { /* a binary is often sent along with its recording */
        g_autofree char *folder = g_path_get_dirname(input);
        g_ptr_array_add(paths, g_build_filename(folder, strrchr(path, '/'), NULL));
    }
    bool found = search_by_build_id(search, paths, "elf", true);
    for (char **given = search->store->search.binaries; !found && given && *given; given++)
        if (is_meant(search, *given))
            explain_path(search, *given);
    for (guint i = 0; !found && i < recorded_count; i++)
        explain_path(search, paths->pdata[i]);
}

/* A loader first maps the whole span of a file's segments, which can reach past its end. */
static uint64_t largest_mapping(const ElfFile *file)
{
    uint64_t size = file->size;
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        uint64_t base = g_array_index(file->segments, GElf_Phdr, 0).p_vaddr;
        size = MAX(size, segment->p_vaddr - base + segment->p_memsz);
    }
    return saturating_add(size, LARGEST_PAGE);
}

static bool runs_on(const ElfFile *file, const char *architecture)
{
    Machine recorded = architecture ? machine_from_name(architecture) : MACHINE_UNKNOWN;
    Machine own = elf_file_machine(file);
    return recorded == MACHINE_UNKNOWN || own == MACHINE_UNKNOWN || own == recorded ||
           (own == MACHINE_I386 && recorded == MACHINE_X86_64);
}

/* What shows that a file cannot be the recorded one, wherever it came from; else NULL. */
static const char *misfit(const Search *search, const ElfFile *file)
{
    if (!file->has_code)
        return "has only debug information";
    if (!runs_on(file, search->profile->origin.architecture))
        return "is for another architecture than the recording";
    if (search->module->extent > largest_mapping(file))
        return "is smaller than the file that was recorded";
    return NULL;
}

static bool code_ends_at(const ElfFile *file, uint64_t extent)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (segment->p_flags & PF_X &&
            extent - segment->p_offset - segment->p_filesz < SMALLEST_PAGE)
            return true;
    }
    return false;
}

/* What speaks against the file that is now at the recorded path; else NULL. */
static const char *sign_of_replacement(const Search *search, const ElfFile *file)
{
    const Module *module = search->module;
    const Origin *origin = &search->profile->origin;
    /* overlayfs puts the number of a layer into the high bits. */
    bool same_inode = module->inode && (uint32_t)module->inode == (uint32_t)file->status.st_ino;
    if (host_is_foreign(origin) && !same_inode)
        return "is this machine's, but the recording is another's and has no build id for it";
    /* Old pipe recordings say nothing of their machine, and leave only the mapping to go by. */
    if (!origin->host && !origin->architecture && !module->inode && module->extent &&
        !code_ends_at(file, module->extent))
        return "is not laid out as the file that was recorded";
    if (!same_inode && (module->inode || strcmp(module->path, file->path) != 0))
        return "has been replaced since it was recorded";
    if (origin->written_at && is_later(file->status.st_mtim, origin_written_at(origin)))
        return "has changed since it was recorded";
    return NULL;
}

static bool assume(Search *search, const char *path, bool is_given)
{
    g_autoptr(GError) error = NULL;
    ElfFile *file = store_elf_file(search->store, path, &error);
    const char *objection = file ? misfit(search, file) : NULL;
    if (file && !objection && !is_given)
        objection = sign_of_replacement(search, file);
    if (!file)
        search_fail(search, IMAGE_MISSING, "%s, so its code has no names; " REMEDY, error->message);
    else if (objection)
        search_fail(search, IMAGE_MISMATCHED, "%s %s, so it is not used; " REMEDY, path, objection);
    else
        search_accept_file(search, file, IMAGE_ASSUMED);
    return file && !objection;
}

/* perf's cache holds hard links, by path too, so a file that was replaced may live on in there. */
static void search_cache_by_inode(Search *search, const char *path)
{
    const Origin *origin = &search->profile->origin;
    g_autofree char *folder = g_build_filename(search->store->cache, path, NULL);
    g_autoptr(GDir) builds = g_dir_open(folder, 0, NULL);
    for (const char *id; builds && (id = g_dir_read_name(builds));) {
        g_autofree char *link = g_build_filename(folder, id, "elf", NULL);
        struct stat status;
        if (stat(link, &status) == 0 && status.st_ino == search->module->inode &&
            !is_later(status.st_mtim, origin_written_at(origin)) && assume(search, link, true))
            return;
    }
}

static void search_without_proof(Search *search, const char *path)
{
    const ImageSearch *options = &search->store->search;
    for (char **given = options->binaries; given && *given; given++)
        if (is_meant(search, *given) && assume(search, *given, true))
            return;
    if (!path)
        return;
    g_autofree char *rooted = options->symfs ? g_build_filename(options->symfs, path, NULL) : NULL;
    if ((rooted && assume(search, rooted, true)) || assume(search, path, false))
        return;
    if (search->module->inode && !host_is_foreign(&search->profile->origin))
        search_cache_by_inode(search, path);
}

void search_binary(Search *search)
{
    g_autofree char *path = module_file_path(search->module);
    if (search->module->build_id.size)
        search_with_proof(search, path);
    else
        search_without_proof(search, path);
    if (!search->image->backing && !search->problem) {
        search_fail(search, IMAGE_MISSING, "%s is not a file", search->module->name);
        search->is_usual = true;
    }
}

static bool ran_this_kernel(const Search *search)
{
    const Module *kernel = search->siblings->kernel;
    if (!kernel || !kernel->build_id.size)
        return host_is_same_boot(&search->profile->origin);
    BuildId running = host_kernel_build_id(NULL);
    return build_id_equal(&kernel->build_id, &running);
}

void search_vdso(Search *search)
{
    const Module *module = search->module;
    ElfFile *own = store_own_vdso(search->store);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (own && build_id_equal(&own->build_id, &module->build_id))
        search_accept_file(search, own, IMAGE_MATCHED);
    else if (own && !module->build_id.size && strcmp(module->name, "[vdso]") == 0 &&
             ran_this_kernel(search))
        search_accept_file(search, own, IMAGE_ASSUMED);
    else if (!search_by_build_id(search, paths, "vdso", false))
        search_fail(search, IMAGE_MISSING,
                    "%s: nothing shows that it is this machine's, so its code has no names; "
                    "`perf archive` carries it along",
                    module->name);
    search->is_usual = search->image->backing;
}

/* Process ids are used again, so a map that was begun after the recording is another's. */
static bool was_made_later(const char *path, const Origin *origin)
{
    struct statx status;
    return origin->written_at && statx(AT_FDCWD, path, 0, STATX_BTIME, &status) == 0 &&
           status.stx_mask & STATX_BTIME && status.stx_btime.tv_sec > origin->written_at;
}

static bool accept_perf_map(Search *search, const char *path)
{
    char *text = file_read_regular(path, LARGEST_SYMBOL_LIST, NULL, NULL);
    file_set_add_path(search->store->inputs, path);
    if (text)
        search_accept(search, perf_map_parse(text), IMAGE_ASSUMED, path);
    return search->owns_backing = text;
}

void search_perf_map(Search *search)
{
    const Origin *origin = &search->profile->origin;
    const char *symfs = search->store->search.symfs;
    g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", search->module->pid);
    g_autofree char *rooted = symfs ? g_build_filename(symfs, path, NULL) : NULL;
    search->is_usual = true;
    if (rooted && accept_perf_map(search, rooted))
        return;
    if (g_file_test(path, G_FILE_TEST_EXISTS) &&
        (host_is_foreign(origin) || was_made_later(path, origin))) {
        search_fail(search, IMAGE_MISMATCHED,
                    "%s is not that of the recorded process, so it is not used; put the right one "
                    "under --symfs DIR",
                    path);
        search->is_usual = false;
    } else if (!accept_perf_map(search, path)) {
        search_fail(search, IMAGE_MISSING, "there is no %s to name generated code", path);
    }
}
