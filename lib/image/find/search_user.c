/* Finding what backs the code of processes: files and the vdso. */
#include "image/elf_image.h"
#include "image/find/fit.h"
#include "image/find/host.h"
#include "image/find/perf_cache.h"
#include "image/find/process.h"

#define REMEDY "name the recorded build with --binary FILE or --symfs DIR"
#define MISFIT "does not have its instructions where the samples fell"
#define ELSEWHERE "is not the file that ran, which was in a container or has been replaced"

/* Says why the file at a path that should have had the module's build id is of no use. */
static void explain_path(Search *search, const char *path)
{
    g_autoptr(GError) error = NULL;
    const ElfFile *file = store_elf_file(search->store, path, &error);
    if (!file)
        search_fail(search, IMAGE_MISSING, "%s, so its code has no names; " REMEDY, error->message);
    else if (build_id_equal(&file->build_id, &search->module->build_id))
        search_fail(search, IMAGE_MISSING, "%s has only debug information; " REMEDY, path);
    else if (search->module->check == FILE_ELSEWHERE && g_str_equal(path, search->module->path))
        search_fail(search, IMAGE_MISMATCHED, "%s " ELSEWHERE ", so it is not used; " REMEDY, path);
    else
        search_fail_build_id(search, path, &file->build_id, REMEDY);
}

/* A file given under another name is meant for the one program that is lost, or the only one. */
static bool is_meant(const Search *search, const char *given)
{
    g_autofree char *name = g_path_get_basename(given);
    const Siblings *siblings = search->siblings;
    const OnlyName *program =
        siblings->lost_program.name ? &siblings->lost_program : &siblings->program;
    return search_is_namesake(search, given) ||
           (program->name == search->module->name && !program->has_rival &&
            store_elf_file(search->store, given, NULL)->is_program &&
            !g_hash_table_contains(siblings->names, name));
}

/* Adds names for the files that the module's processes have mapped, if they are still running. */
static void add_running(const Search *search, GPtrArray *paths, const char *path)
{
    const int32_t *users = search->module->users;
    if (search->module->check == FILE_UNCHANGED || host_is_foreign(&search->profile->origin))
        return;
    if (users[0] > 0)
        process_add_mapped(paths, users[0], path);
    if (users[1] > 0 && users[1] != users[0])
        process_add_mapped(paths, users[1], path);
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
    if (path)
        add_running(search, paths, path);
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

static bool has_recorded_inode(const Search *search, const char *path)
{
    HostFile file = host_file_at(path);
    return host_file_is(&file, search->module->inode, search->module->generation);
}

static bool is_written_since(const Search *search, const ElfFile *file)
{
    const Origin *origin = &search->profile->origin;
    return origin->written_at && is_later(file->status.st_mtim, origin_written_at(origin));
}

/* What speaks against the file that is now at the recorded path; else NULL. */
static const char *sign_of_replacement(const Search *search, const ElfFile *file)
{
    static const char *const findings[] = {
        [FILE_ELSEWHERE] = ELSEWHERE,
        [FILE_MISTAKEN] = ELSEWHERE,
        [FILE_PERHAPS_OVERWRITTEN] = "has changed since it ran, perhaps by cp -p",
        [FILE_OVERWRITTEN] = "has changed since it ran",
        [FILE_REPLACED] = "has been replaced since it ran",
    };
    const Module *module = search->module;
    const Origin *origin = &search->profile->origin;
    if (findings[module->check])
        return findings[module->check];
    bool same_inode = module->check != FILE_UNCHECKED || has_recorded_inode(search, file->path);
    if (host_is_foreign(origin) && !same_inode)
        return "is this machine's, but the recording is another's and has no build id for it";
    /* Old pipe recordings say nothing of their machine, and leave only the mapping to go by. */
    if (!origin->host && !origin->architecture && !module->inode && module->extent &&
        !code_ends_at(file, module->extent))
        return "is not laid out as the file that was recorded";
    if ((module->inode && !same_inode) || strcmp(module->path, file->path) != 0)
        return findings[FILE_REPLACED];
    return is_written_since(search, file) ? findings[FILE_OVERWRITTEN] : NULL;
}

static bool assume(Search *search, const char *path, bool is_given)
{
    g_autoptr(GError) error = NULL;
    ElfFile *file = store_elf_file(search->store, path, &error);
    const char *objection = file ? misfit(search, file) : NULL;
    if (file && !objection && !is_given)
        objection = sign_of_replacement(search, file);
    bool is_vouched_for = !is_given && search->module->check == FILE_UNCHANGED;
    if (file && !objection && !is_vouched_for && !samples_fit(search, file, 0))
        objection = MISFIT;
    if (!file)
        search_fail(search, IMAGE_MISSING, "%s, so its code has no names; " REMEDY, error->message);
    else if (objection)
        search_fail(search, IMAGE_MISMATCHED, "%s %s, so it is not used; " REMEDY, path, objection);
    else
        search_accept_file(search, file, IMAGE_ASSUMED);
    return file && !objection;
}

/* The file at `path`, if that is the very inode that was mapped and has not been written since. */
static ElfFile *recorded_file_at(const Search *search, const char *path)
{
    ElfFile *file =
        has_recorded_inode(search, path) ? store_elf_file(search->store, path, NULL) : NULL;
    return file && !is_written_since(search, file) && !misfit(search, file) ? file : NULL;
}

/* A process keeps its files, though they be replaced or be in its container alone. */
static bool search_running(Search *search, const char *path)
{
    const Module *module = search->module;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    if (module->inode && !has_recorded_inode(search, path))
        add_running(search, paths, path);
    for (guint i = 0; i < paths->len; i++) {
        ElfFile *file = recorded_file_at(search, paths->pdata[i]);
        if (!file || !samples_fit(search, file, 0))
            continue;
        bool is_proved = build_id_equal(&file->build_id, &module->build_id);
        search_accept_file(search, file, is_proved ? IMAGE_MATCHED : IMAGE_ASSUMED);
        return true;
    }
    return false;
}

/* perf's cache holds hard links, by path too, so a file that was replaced may live on in there. */
static void search_cache_by_inode(Search *search, const char *path)
{
    g_autoptr(GArray) files = perf_cache_files(path);
    for (guint i = 0; i < files->len; i++) {
        const CachedFile *cached = &g_array_index(files, CachedFile, i);
        const ElfFile *file = recorded_file_at(search, cached->path);
        /* Writing over a file also changes what its links hold. */
        if (file && build_id_equal(&file->build_id, &cached->id) &&
            assume(search, cached->path, true))
            return;
    }
}

/* Of several builds that are given, one may be the recorded file under a new name. */
static bool assume_given(Search *search)
{
    char **binaries = search->store->search.binaries;
    for (char **given = binaries; given && *given; given++)
        if (has_recorded_inode(search, *given) && assume(search, *given, true))
            return true;
    /* If another build of this program is lost, the given file is meant for that one. */
    if (!file_check_is_refusal(search->module->check) &&
        search->siblings->lost_program.name == search->module->name)
        return false;
    for (char **given = binaries; given && *given; given++)
        if (is_meant(search, *given) && assume(search, *given, true))
            return true;
    return false;
}

static void search_without_proof(Search *search, const char *path)
{
    const char *symfs = search->store->search.symfs;
    if (assume_given(search) || !path)
        return;
    g_autofree char *rooted = symfs ? g_build_filename(symfs, path, NULL) : NULL;
    if ((rooted && assume(search, rooted, true)) || assume(search, path, false) ||
        search_running(search, path))
        return;
    if (search->module->inode && !host_is_foreign(&search->profile->origin))
        search_cache_by_inode(search, path);
}

static void reject_accepted(Search *search, const char *objection)
{
    const char *path = image_elf_file(search->image)->path;
    search_accept(search, NULL, IMAGE_MISSING, NULL);
    search_fail(search, IMAGE_MISMATCHED, "%s %s", path, objection);
}

/* perf may have read the build id from another file than the one that was mapped. */
static void check_proof(Search *search)
{
    const Module *module = search->module;
    if (!module->inode || module->check == FILE_UNCHANGED || !search->image->backing ||
        samples_fit(search, image_elf_file(search->image), 0))
        return;
    reject_accepted(search, "has the build id that perf read when the recording ended, but " MISFIT
                            ", so it is not used; name the build that ran with --binary FILE");
    assume_given(search);
}

void search_binary(Search *search)
{
    const Module *module = search->module;
    g_autofree char *path = module_file_path(module);
    if (!module->build_id.size) {
        search_without_proof(search, path);
    } else if (!path || !search_running(search, path)) {
        search_with_proof(search, path);
        if (!module->start)
            check_proof(search);
    }
    if (module->start && search->image->backing &&
        !samples_fit(search, image_elf_file(search->image), 0))
        reject_accepted(search,
                        "had anonymous code mapped in its place, which is not a copy of its own "
                        "and has no names");
    if (!search->image->backing && !search->problem) {
        search_fail(search, IMAGE_MISSING, "%s is not a file", module->name);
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
