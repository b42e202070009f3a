/* Finding names for code in anonymous memory: a JIT compiler's, or a program's own moved there. */
#include "base/file.h"
#include "image/find/fit.h"
#include "image/find/host.h"
#include "image/find/host_file.h"
#include "image/find/process.h"

/* Process ids are used again, so a map that was begun after the recording is another's. */
static bool is_anothers(const char *path, const Origin *origin)
{
    HostFile map = host_file_at(path);
    int64_t begun_at = map.born_at / 1000000000;
    return map.inode &&
           (host_is_foreign(origin) || (origin->written_at && begun_at > origin->written_at));
}

static bool accept_map(Search *search, const char *path)
{
    char *text = file_read_regular(path, LARGEST_SYMBOL_LIST, NULL, NULL);
    file_set_add_path(search->store->inputs, path);
    if (text)
        search_accept(search, perf_map_parse(text), IMAGE_ASSUMED, path);
    return search->owns_backing = text;
}

static char *map_path(int32_t pid)
{
    return g_strdup_printf("/tmp/perf-%d.map", pid);
}

/* A process in a container writes into its own /tmp, and under the id that it has there. */
static char *own_map_path(int32_t pid)
{
    int32_t own_id = process_own_id(pid);
    g_autofree char *path = map_path(own_id ?: pid);
    g_autofree char *its_tmp = process_path(pid, "/tmp");
    struct stat its, ours;
    bool is_apart = own_id && (stat(its_tmp, &its) != 0
                                   ? own_id != pid
                                   : stat("/tmp", &ours) != 0 || its.st_ino != ours.st_ino ||
                                         its.st_dev != ours.st_dev);
    return is_apart ? process_path(pid, path) : g_steal_pointer(&path);
}

static void explain_missing_map(Search *search, const char *path)
{
    g_autoptr(GError) error = NULL;
    auto_fd int fd = file_open_regular(path, &error);
    search_fail(search, IMAGE_MISSING,
                "%s, so generated code has no names; have the runtime write that map, or copy a "
                "container's to DIR/tmp/perf-%d.map and give --symfs DIR",
                fd < 0 ? error->message : "the perf map is too large", search->module->pid);
}

static bool search_map(Search *search)
{
    const Origin *origin = &search->profile->origin;
    const char *symfs = search->store->search.symfs;
    int32_t pid = search->module->pid;
    g_autofree char *plain = map_path(pid);
    g_autofree char *rooted = symfs ? g_build_filename(symfs, plain, NULL) : NULL;
    if (rooted && accept_map(search, rooted))
        return true;
    g_autofree char *path = host_is_same_boot(origin) ? own_map_path(pid) : g_strdup(plain);
    if (is_anothers(path, origin))
        search_fail(search, IMAGE_MISMATCHED,
                    "%s is not that of the recorded process, so it is not used; put the right one "
                    "under --symfs DIR",
                    path);
    else if (!accept_map(search, path))
        explain_missing_map(search, path);
    return search->image->backing;
}

/* The copy starts where the program's code does, rounded down to a page of either size. */
static bool accept_as_moved(Search *search, const char *path)
{
    static const uint64_t pages[] = {SMALLEST_PAGE, HUGE_PAGE};
    const Module *module = search->module;
    ElfFile *file = store_elf_file(search->store, path, NULL);
    for (guint i = 0; file && file->is_program && file->has_code && i < file->segments->len; i++) {
        const GElf_Phdr *code = &g_array_index(file->segments, GElf_Phdr, i);
        for (size_t page = 0; code->p_flags & PF_X && page < G_N_ELEMENTS(pages); page++) {
            uint64_t start = code->p_vaddr & -pages[page];
            uint64_t end = (code->p_vaddr + code->p_memsz + pages[page] - 1) & -pages[page];
            uint64_t shift = start - module->start;
            if (end - start != module->extent || (file->header.e_type == ET_EXEC && shift) ||
                !samples_fit(search, file, shift))
                continue;
            search_accept_file(search, file, IMAGE_ASSUMED);
            search->image->shift = shift;
            return true;
        }
    }
    return false;
}

/* The module is named after its process, which tells whether the pid has been used again. */
static bool is_still_running(const Search *search)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/comm", search->module->pid);
    g_autofree char *name = file_read_regular(path, SMALLEST_PAGE, NULL, NULL);
    return name && g_str_equal(g_strchomp(name), search->module->name) &&
           host_is_same_boot(&search->profile->origin);
}

static bool search_moved_program(Search *search)
{
    const Module *module = search->module;
    for (char **given = search->store->search.binaries; given && *given; given++)
        if (accept_as_moved(search, *given))
            return true;
    g_autofree char *running = g_strdup_printf("/proc/%d/exe", module->pid);
    if (is_still_running(search) && accept_as_moved(search, running))
        return true;
    search_fail(search, IMAGE_MISSING,
                "%s (pid %d) had moved its code to anonymous memory, such as huge pages, before "
                "perf attached, so the recording names no file for it; name the program with "
                "--binary FILE, or record it from its start",
                module->name, module->pid);
    return false;
}

void search_anonymous(Search *search)
{
    bool is_found = search->module->is_program && search_moved_program(search);
    search->is_usual = is_found || search_map(search);
}
