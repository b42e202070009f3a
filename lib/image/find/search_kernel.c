/* Finding the symbols of the kernel and its modules, and how far KASLR moved them. */
#include "image/elf_image.h"
#include "image/find/host.h"
#include "image/find/search.h"

#define REMEDY "use --vmlinux FILE, or --kallsyms with a copy of that machine's /proc/kallsyms"

/* Under kptr_restrict, perf records no address for the kernel. */
static bool has_anchor(const Module *kernel)
{
    return kernel->anchor && *kernel->anchor && kernel->start;
}

static bool is_running(const Module *kernel)
{
    BuildId running = host_kernel_build_id(NULL);
    return build_id_equal(&kernel->build_id, &running);
}

/* Where the recording does not say where the kernel was, this boot's list can. */
static bool running_anchor(Search *search, const char *anchor, uint64_t *address)
{
    const char *given = search->store->search.kallsyms;
    if (!given && !(is_running(search->module) && host_is_same_boot(&search->profile->origin)))
        return false;
    const Kallsyms *list = store_kallsyms(search->store, given ? given : RUNNING_KALLSYMS);
    return list && kallsyms_address(list, anchor, address);
}

/* Works out the shift of a vmlinux that was accepted, or takes it back. */
static bool place_vmlinux(Search *search, bool is_given)
{
    const Module *kernel = search->module;
    const char *anchor = has_anchor(kernel) ? kernel->anchor : "_stext";
    uint64_t linked, loaded = kernel->start;
    if (image_elf_symbol_value(search->image, anchor, &linked)) {
        if (has_anchor(kernel) || running_anchor(search, anchor, &loaded)) {
            search->image->shift = linked - loaded;
            return true;
        }
        if (is_given) {
            diagnose(search->image->diagnostics, SEVERITY_WARNING,
                     "the recording does not say where the kernel was loaded; its names are wrong "
                     "if KASLR moved it");
            return true;
        }
    }
    const char *path = image_elf_file(search->image)->path;
    search_accept(search, NULL, IMAGE_MISSING, NULL);
    if (is_given)
        search_fail(search, IMAGE_MISMATCHED, "%s has no symbol %s, so it is not used; " REMEDY,
                    path, anchor);
    return false;
}

static bool use_given_vmlinux(Search *search)
{
    const BuildId *recorded = &search->module->build_id;
    ElfFile *file = store_elf_file(search->store, search->store->search.vmlinux, NULL);
    if (recorded->size && !build_id_equal(recorded, &file->build_id)) {
        search_fail_build_id(search, file->path, &file->build_id, "name the recorded one");
    } else {
        search_accept_file(search, file, recorded->size ? IMAGE_MATCHED : IMAGE_ASSUMED);
        if (place_vmlinux(search, true))
            return true;
    }
    /* The user should hear of it even if other symbols are found. */
    diagnose(search->image->diagnostics, SEVERITY_WARNING, "%s", search->problem);
    return false;
}

static bool use_installed_vmlinux(Search *search)
{
    static const char *const places[][2] = {
        {"/usr/lib/debug/boot/vmlinux-", ""},
        {"/usr/lib/debug/lib/modules/", "/vmlinux"},
        {"/lib/modules/", "/build/vmlinux"},
        {"/boot/vmlinux-", ""},
    };
    const char *release = search->profile->origin.kernel_release;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; release && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_strconcat(places[i][0], release, places[i][1], NULL);
        store_add_rooted(search->store, paths, path);
    }
    g_autofree char *recorded = module_file_path(search->module);
    if (recorded)
        store_add_rooted(search->store, paths, recorded);
    /* Not from debuginfod: hundreds of megabytes are too much for names that kallsyms has. */
    return search_by_build_id(search, paths, "elf", false) && place_vmlinux(search, false);
}

/* A list of symbols that is known, or said, to be of the recorded kernel. */
typedef struct {
    const Kallsyms *list;
    char *path;
    uint64_t shift;
} KernelList;

static void kernel_list_clear(KernelList *found)
{
    g_free(found->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KernelList, kernel_list_clear)

/* Without an anchor, a list can only be used if it `is_same_boot`. */
static KernelList placed(ImageStore *store, const Module *kernel, const char *path,
                         bool is_same_boot)
{
    const Kallsyms *list = has_anchor(kernel) || is_same_boot ? store_kallsyms(store, path) : NULL;
    uint64_t listed = kernel->start;
    if (!list || (has_anchor(kernel) && !kallsyms_address(list, kernel->anchor, &listed)))
        return (KernelList){0};
    return (KernelList){list, g_strdup(path), listed - kernel->start};
}

static KernelList given_list(ImageStore *store, const Module *kernel)
{
    return placed(store, kernel, store->search.kallsyms, true);
}

static KernelList cached_list(ImageStore *store, const Module *kernel, const BuildId *id)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    store_add_cached(store, paths, id, "kallsyms");
    KernelList found = {0};
    for (guint i = 0; i < paths->len && !found.list; i++)
        found = placed(store, kernel, paths->pdata[i], false);
    return found;
}

/* Whether the recording seems to be of this boot, where there are no build ids to compare. */
static bool seems_running(const Search *search, const Module *kernel)
{
    return host_is_same_boot(&search->profile->origin) &&
           !(kernel->build_id.size && host_kernel_build_id(NULL).size);
}

static KernelList running_list(const Search *search, const Module *kernel)
{
    bool is_proved = is_running(kernel);
    if (!is_proved && !seems_running(search, kernel))
        return (KernelList){0};
    KernelList found = placed(search->store, kernel, RUNNING_KALLSYMS,
                              host_is_same_boot(&search->profile->origin));
    if (!is_proved && found.shift) /* so it was another boot after all */
        found.list = NULL;
    return found;
}

static void explain_kernel(Search *search)
{
    const Module *kernel = search->module;
    const char *given = search->store->search.kallsyms;
    bool is_this_one =
        kernel->build_id.size ? is_running(kernel) : host_is_same_boot(&search->profile->origin);
    if (given)
        search_fail(search, IMAGE_MISMATCHED, "%s has no symbol %s, so it is not used", given,
                    kernel->anchor);
    else if (is_this_one && !store_kallsyms(search->store, RUNNING_KALLSYMS))
        search_fail(search, IMAGE_MISSING,
                    "/proc/kallsyms hides its addresses, so kernel code has no names; run as root, "
                    "or set kernel.kptr_restrict=0 and kernel.perf_event_paranoid=1");
    else
        search_fail(search, IMAGE_MISSING,
                    "%s: nothing shows that the running kernel is the recorded one, so its code "
                    "has no names; " REMEDY,
                    kernel->name);
}

static KernelList find_list(const Search *search, const Module *kernel)
{
    if (search->store->search.kallsyms)
        return given_list(search->store, kernel);
    /* The cached copy comes first because it is much quicker to read. */
    bool is_proved = kernel->build_id.size;
    BuildId id =
        !is_proved && seems_running(search, kernel) ? host_kernel_build_id(NULL) : kernel->build_id;
    KernelList cached = cached_list(search->store, kernel, &id);
    if (cached.list && (is_proved || !cached.shift))
        return cached;
    kernel_list_clear(&cached);
    return running_list(search, kernel);
}

void search_kernel(Search *search)
{
    const ImageSearch *options = &search->store->search;
    if ((options->vmlinux && use_given_vmlinux(search)) ||
        (!options->kallsyms && use_installed_vmlinux(search)))
        return;
    g_auto(KernelList) found = find_list(search, search->module);
    if (!found.list) {
        explain_kernel(search);
        return;
    }
    const Module *kernel = search->module;
    bool is_proved = !options->kallsyms && kernel->build_id.size && !seems_running(search, kernel);
    search_accept(search, kallsyms_backing(found.list, NULL),
                  is_proved ? IMAGE_MATCHED : IMAGE_ASSUMED, found.path);
    search->image->shift = found.shift;
    search->is_usual = true;
}

/* "[snd-pcm]" and "snd-pcm.ko" are both "snd_pcm" to the kernel. */
static char *listed_name(const char *name)
{
    name += *name == '[';
    return g_strdelimit(g_strndup(name, strcspn(name, "]./")), "-", '_');
}

/* Modules move by themselves, so a list fits only if it has the module where it was recorded. */
static bool accept_if_in_place(Search *search, const KernelList *found, const char *name)
{
    if (!found->list || found->shift || !kallsyms_backing(found->list, name) ||
        kallsyms_module_start(found->list, name) - search->module->start >= SMALLEST_PAGE)
        return false;
    search_accept(search, kallsyms_backing(found->list, name), IMAGE_ASSUMED, found->path);
    return true;
}

static bool accept_loaded_module(Search *search, const char *name)
{
    const Kallsyms *list = store_kallsyms(search->store, RUNNING_KALLSYMS);
    if (!list || !kallsyms_backing(list, name))
        return false;
    search_accept(search, kallsyms_backing(list, name), IMAGE_MATCHED, RUNNING_KALLSYMS);
    uint64_t start = kallsyms_module_start(list, name) / SMALLEST_PAGE * SMALLEST_PAGE;
    search->image->shift = start - search->module->start / SMALLEST_PAGE * SMALLEST_PAGE;
    return true;
}

static bool use_module_list(Search *search)
{
    static const Module unknown_kernel;
    const Module *kernel = search->siblings->kernel ? search->siblings->kernel : &unknown_kernel;
    const BuildId *recorded = &search->module->build_id;
    g_autofree char *name = listed_name(search->module->name);
    if (search->store->search.kallsyms) {
        g_auto(KernelList) given = given_list(search->store, kernel);
        return accept_if_in_place(search, &given, name);
    }
    BuildId loaded = host_kernel_build_id(name);
    if (recorded->size && loaded.size)
        return build_id_equal(recorded, &loaded) && accept_loaded_module(search, name);
    g_auto(KernelList) running = running_list(search, kernel);
    if (accept_if_in_place(search, &running, name))
        return true;
    g_auto(KernelList) cached = cached_list(search->store, kernel, &kernel->build_id);
    return accept_if_in_place(search, &cached, name);
}

void search_kernel_module(Search *search)
{
    /* A list comes first, since it also places the code outside the module's .text. */
    if (use_module_list(search)) {
        search->is_usual = true;
        return;
    }
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *path = module_file_path(search->module);
    if (path)
        store_add_rooted(search->store, paths, path);
    if (search_by_build_id(search, paths, "elf", true))
        search->image->shift = -search->module->start;
    else
        search_fail(search, IMAGE_MISSING,
                    "%s: no symbols are known to fit this kernel module; use --kallsyms with a "
                    "copy of /proc/kallsyms from the recorded boot",
                    search->module->name);
}
