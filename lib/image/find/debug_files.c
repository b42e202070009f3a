#include "image/find/debug_files.h"

#include "base/error.h"
#include "image/elf/debug_sections.h"
#include "image/elf/elf_symbols.h"
#include "image/find/process.h"
#include "image/store.h"

#include <lzma.h>
#include <stdlib.h>

#define DEBUG_ROOT "/usr/lib/debug"

/* What a binary says of the file that it wants. */
typedef struct {
    const ElfFile *asker;
    BuildId build_id;
    uint32_t checksum;  /* counts only without a build id */
    bool is_supplement; /* then the id is in its .debug_sup */
} Wanted;

/* A DWARF 5 .debug_sup section. Its checksum serves as a build id. */
typedef struct {
    bool is_supplement;
    const char *name; /* of the supplement; NULL if there is no such section */
    BuildId id;
} SupplementLink;

bool has_dwarf(const ElfFile *file)
{
    return elf_file_section(file, ".debug_info", NULL) ||
           elf_file_section(file, ".zdebug_info", NULL);
}

static SupplementLink read_supplement_link(ElfFile *file)
{
    Cursor bytes = elf_file_debug_section(file, ".debug_sup");
    cursor_skip(&bytes, 2); /* version */
    SupplementLink link = {cursor_u8(&bytes), (const char *)bytes.at};
    cursor_skip(&bytes, strnlen(link.name, cursor_left(&bytes)) + 1);
    uint64_t size = cursor_leb128(&bytes);
    const uint8_t *checksum = cursor_bytes(&bytes, size);
    if (bytes.failed)
        return (SupplementLink){0};
    link.id = build_id_from(checksum, size);
    return link;
}

static bool has_checksum(const ElfFile *file, uint32_t checksum)
{
    Cursor all = elf_file_read(file, 0, file->size);
    return !all.failed && lzma_crc32(all.at, cursor_left(&all), 0) == checksum;
}

static bool is_wanted(ElfFile *file, const Wanted *wanted)
{
    if (!file || file == wanted->asker)
        return false;
    if (wanted->is_supplement) {
        SupplementLink own = read_supplement_link(file);
        return own.is_supplement && build_id_equal(&own.id, &wanted->build_id);
    }
    if (!wanted->build_id.size)
        return has_checksum(file, wanted->checksum);
    return build_id_equal(&file->build_id, &wanted->build_id) &&
           (has_dwarf(file) || elf_symbols(file, SHT_SYMTAB).symbols ||
            elf_file_section(file, ".debug_str", NULL));
}

/* perf's cache mostly holds hard links to the very files that ask, which need no second look. */
static bool is_another_file(const char *path, const ElfFile *asker)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (status.st_ino != asker->status.st_ino || status.st_dev != asker->status.st_dev);
}

static ElfFile *first_wanted(ImageStore *store, GPtrArray *paths, const Wanted *wanted,
                             Fetched *fetched)
{
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        ElfFile *file =
            is_another_file(path, wanted->asker) ? store_elf_file(store, path, NULL) : NULL;
        if (is_wanted(file, wanted))
            return file;
    }
    *fetched = debuginfod_fetch_debug_file(store_debuginfod(store), &wanted->build_id);
    ElfFile *file = fetched->path ? store_elf_file(store, fetched->path, NULL) : NULL;
    if (is_wanted(file, wanted))
        return file;
    fetched_reject(fetched);
    return NULL;
}

static GPtrArray *paths_by_build_id(const ImageStore *store, const Wanted *wanted)
{
    const BuildId *id = &wanted->build_id;
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (char **given = store->search.binaries; given && *given; given++)
        g_ptr_array_add(paths, g_strdup(*given));
    if (id->size) {
        g_autofree char *path = build_id_path(DEBUG_ROOT, id, ".debug");
        store_add_beside(store, paths, path, wanted->asker);
        store_add_cached(store, paths, id, "debug");
        store_add_cached(store, paths, id, "elf");
    }
    return paths;
}

/* Resolving a path through a process would lead out of its container. */
static char *real_folder(const char *path)
{
    g_autofree char *root = process_root_of(path);
    g_autofree char *real_path = root ? NULL : realpath(path, NULL);
    return g_path_get_dirname(real_path ? real_path : path);
}

static void add_linked(const ImageStore *store, GPtrArray *paths, const ElfFile *asker,
                       const char *binary, const char *name)
{
    g_autofree char *folder = real_folder(binary);
    g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_add(paths, g_build_filename(folder, ".debug", name, NULL));
    g_autofree char *installed = g_build_filename(DEBUG_ROOT, folder, name, NULL);
    store_add_beside(store, paths, installed, asker);
}

/* Both kinds of link start with a file name. Leaves `rest` just after it. */
static char *read_link(const ElfFile *file, const char *section, Cursor *rest)
{
    GElf_Shdr header;
    if (!elf_file_section(file, section, &header))
        return NULL;
    *rest = elf_file_contents(file, &header);
    return cursor_text(rest, strnlen((const char *)rest->at, cursor_left(rest)) + 1);
}

ElfFile *find_debug_file(ImageStore *store, const ElfFile *binary, const char *recorded_path,
                         Fetched *fetched)
{
    Wanted wanted = {.asker = binary, .build_id = binary->build_id};
    g_autoptr(GPtrArray) paths = paths_by_build_id(store, &wanted);
    Cursor link;
    g_autofree char *name = read_link(binary, ".gnu_debuglink", &link);
    if (name) {
        cursor_skip(&link, -(strlen(name) + 1) % sizeof wanted.checksum);
        wanted.checksum = cursor_u32(&link);
        add_linked(store, paths, binary, binary->path, name);
        if (recorded_path && strcmp(recorded_path, binary->path) != 0)
            add_linked(store, paths, binary, recorded_path, name);
    }
    return name || wanted.build_id.size ? first_wanted(store, paths, &wanted, fetched) : NULL;
}

/* The name of the shared file, to be freed, from either form of link; NULL if there is none. */
static char *read_shared_link(ElfFile *file, Wanted *wanted)
{
    Cursor link;
    char *name = read_link(file, ".gnu_debugaltlink", &link);
    if (name) {
        *wanted = (Wanted){file, build_id_from(link.at, cursor_left(&link))};
        return name;
    }
    SupplementLink standard = read_supplement_link(file);
    *wanted = (Wanted){file, standard.id, .is_supplement = true};
    return g_strdup(standard.name);
}

ElfFile *find_shared_debug_file(ImageStore *store, ElfFile *file, GError **error)
{
    Wanted wanted;
    g_autofree char *name = read_shared_link(file, &wanted);
    if (!name)
        return NULL;
    g_autoptr(GPtrArray) paths = paths_by_build_id(store, &wanted);
    g_autofree char *folder = real_folder(file->path);
    if (g_path_is_absolute(name))
        store_add_beside(store, paths, name, file);
    else
        g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_auto(Fetched) fetched = {0};
    ElfFile *shared = wanted.build_id.size ? first_wanted(store, paths, &wanted, &fetched) : NULL;
    if (!shared)
        error_set(error, ERROR_FAILED,
                  "its shared debug file %s is missing or of another build; name it with --binary "
                  "FILE%s%s",
                  name, fetched.failure ? "; " : "", fetched.failure ?: "");
    return shared;
}
