#include "image/elf/elf_file.h"

#include "base/error.h"
#include "base/file.h"

#include <elfutils/libdwelf.h>
#include <lzma.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { MOST_SEGMENTS = 64, LARGEST_UNPACKED = 256 << 20 };

BuildId build_id_from(const void *bytes, size_t size)
{
    BuildId id = {.size = MIN(size, sizeof id.bytes)};
    memcpy(id.bytes, bytes, id.size);
    return id;
}

bool build_id_equal(const BuildId *a, const BuildId *b)
{
    BuildId left = build_id_from(a->bytes, a->size), right = build_id_from(b->bytes, b->size);
    return left.size && right.size && memcmp(left.bytes, right.bytes, sizeof left.bytes) == 0;
}

const char *elf_file_section_name(const ElfFile *file, const GElf_Shdr *header)
{
    size_t names;
    const char *name = NULL;
    if (elf_getshdrstrndx(file->elf, &names) == 0)
        name = elf_strptr(file->elf, names, header->sh_name);
    return name ? name : "";
}

Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    header = header ? header : &unwanted;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            strcmp(elf_file_section_name(file, header), name) == 0)
            return section;
    return NULL;
}

Cursor elf_file_read(const ElfFile *file, uint64_t offset, uint64_t size)
{
    const uint8_t *bytes = NULL;
    if (size <= file->size && offset <= file->size - size)
        bytes = file->memory ? file->memory + offset : file_copy_bytes(file->copy, offset, size);
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    Cursor cursor = cursor_over(bytes ?: (const uint8_t *)"", bytes ? size : 0,
                                big_endian != (G_BYTE_ORDER == G_BIG_ENDIAN));
    if (!bytes)
        cursor_fail(&cursor);
    return cursor;
}

Cursor elf_file_read_once(const ElfFile *file, uint64_t offset, uint64_t size, uint8_t **copy)
{
    *copy = file->fd >= 0 && size <= file->size ? g_try_malloc(size) : NULL;
    return *copy && file_read_at(file->fd, *copy, size, offset) == (ssize_t)size
               ? cursor_over(*copy, size, elf_file_read(file, 0, 0).swapped)
               : elf_file_read(file, offset, size);
}

Cursor elf_file_contents(const ElfFile *file, const GElf_Shdr *header)
{
    return elf_file_read(file, header->sh_offset, header->sh_size);
}

static void read_segments(ElfFile *file)
{
    GElf_Phdr segment;
    file->is_program = file->header.e_type == ET_EXEC;
    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
        file->is_program |= segment.p_type == PT_INTERP;
        if (segment.p_type == PT_LOAD && file->segments->len < MOST_SEGMENTS)
            g_array_append_val(file->segments, segment);
    }
    GElf_Shdr text;
    if (file->header.e_type == ET_REL && elf_file_section(file, ".text", &text)) {
        segment = (GElf_Phdr){.p_flags = PF_X, .p_offset = text.sh_offset};
        segment.p_filesz = segment.p_memsz = text.sh_size;
        g_array_append_val(file->segments, segment);
    }
}

static bool has_code(const ElfFile *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            return header.sh_type != SHT_NOBITS;
    return true;
}

static bool read_headers(ElfFile *file)
{
    if (!file->elf || elf_kind(file->elf) != ELF_K_ELF || !gelf_getehdr(file->elf, &file->header))
        return false;
    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (id_size > 0)
        file->build_id = build_id_from(id, (size_t)id_size);
    read_segments(file);
    file->has_code = has_code(file);
    return true;
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static ElfFile *elf_file_new(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    ElfFile *file = g_new(ElfFile, 1);
    *file = (ElfFile){
        .path = g_strdup(path),
        .segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr)),
        .fd = -1,
    };
    return file;
}

void elf_file_free(ElfFile *file)
{
    if (!file)
        return;
    elf_end(file->mapped);
    if (file->mapping)
        munmap(file->mapping, file->size);
    elf_end(file->elf);
    g_clear_pointer(&file->inflated, g_ptr_array_unref);
    if (!file->copy)
        g_free(file->memory);
    file_copy_free(file->copy);
    file_close(&file->fd);
    g_array_unref(file->segments);
    g_free(file->path);
    g_free(file);
}

/* libelf would walk into an archive. */
static bool starts_as_elf(int fd)
{
    char magic[SELFMAG];
    return file_read_at(fd, magic, SELFMAG, 0) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

/* Decodes xz or zstd. Returns NULL if it is neither, or is too large. */
static void *unpack(const void *packed, size_t packed_size, size_t *size)
{
    for (size_t room = MIN(16 * packed_size + 1, LARGEST_UNPACKED);;
         room = MIN(4 * room, LARGEST_UNPACKED)) {
        g_autofree uint8_t *plain = g_malloc(room);
        uint64_t memory = LARGEST_UNPACKED;
        size_t used = *size = 0;
        lzma_ret xz = lzma_stream_buffer_decode(&memory, 0, NULL, packed, &used, packed_size, plain,
                                                size, room);
        if (xz == LZMA_FORMAT_ERROR)
            *size = ZSTD_decompress(plain, room, packed, packed_size);
        if (xz == LZMA_OK || (xz == LZMA_FORMAT_ERROR && !ZSTD_isError(*size)))
            return g_steal_pointer(&plain);
        if (room == LARGEST_UNPACKED ||
            (xz != LZMA_BUF_ERROR && ZSTD_getErrorCode(*size) != ZSTD_error_dstSize_tooSmall))
            return NULL;
    }
}

static ElfFile *elf_file_unpacked(const char *name, const void *packed, size_t packed_size)
{
    size_t size;
    void *plain = unpack(packed, packed_size, &size);
    return plain ? elf_file_from_memory(name, plain, size) : NULL;
}

static ElfFile *open_packed_module(const char *path, GError **error)
{
    size_t size;
    g_autofree char *packed = file_read_regular(path, LARGEST_UNPACKED, &size, error);
    ElfFile *file = packed ? elf_file_unpacked(path, packed, size) : NULL;
    if (file)
        stat(path, &file->status);
    else if (packed)
        error_set(error, ERROR_FAILED, "%s: not a compressed ELF file", path);
    return file;
}

/* A recording of a whole machine can name more files than a process may keep open. */
static bool are_descriptors_scarce(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)fd > limit.rlim_cur / 2;
}

static Elf *begin_reading(ElfFile *file)
{
    file->size = (uint64_t)file->status.st_size;
    if (!(file->copy = file_copy_new(file->fd, file->size)))
        return NULL;
    if (!are_descriptors_scarce(file->fd))
        return elf_begin(file->fd, ELF_C_READ, NULL);
    file->memory = file_copy_bytes(file->copy, 0, file->size);
    file_close(&file->fd);
    return file->memory ? elf_memory((char *)file->memory, file->size) : NULL;
}

ElfFile *elf_file_open(const char *path, GError **error)
{
    if (g_str_has_suffix(path, ".ko.xz") || g_str_has_suffix(path, ".ko.zst"))
        return open_packed_module(path, error);
    int fd = file_open_regular(path, error);
    if (fd < 0)
        return NULL;
    ElfFile *file = elf_file_new(path);
    file->fd = fd;
    if (fstat(fd, &file->status) == 0 && starts_as_elf(fd))
        file->elf = begin_reading(file);
    if (!read_headers(file)) {
        elf_file_free(file);
        error_set(error, ERROR_FAILED, "%s: not an ELF file", path);
        return NULL;
    }
    return file;
}

ElfFile *elf_file_from_memory(const char *name, void *bytes, size_t size)
{
    ElfFile *file = elf_file_new(name);
    file->memory = bytes;
    file->size = size;
    file->elf = elf_memory(bytes, size);
    if (!read_headers(file))
        g_clear_pointer(&file, elf_file_free);
    return file;
}

bool elf_file_has_changed(const ElfFile *file)
{
    struct stat now;
    return file->fd >= 0 && fstat(file->fd, &now) == 0 &&
           (now.st_size != file->status.st_size || now.st_mtime != file->status.st_mtime ||
            now.st_mtim.tv_nsec != file->status.st_mtim.tv_nsec);
}

Machine elf_file_machine(const ElfFile *file)
{
    switch (file->header.e_machine) {
    case EM_X86_64:
        return MACHINE_X86_64;
    case EM_386:
        return MACHINE_I386;
    case EM_AARCH64:
        return MACHINE_AARCH64;
    case EM_PPC64:
        return MACHINE_PPC64;
    default:
        return MACHINE_UNKNOWN;
    }
}

const GElf_Phdr *elf_file_segment_at(const ElfFile *file, uint64_t address)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

Cursor elf_file_bytes_from(const ElfFile *file, uint64_t address, uint64_t most)
{
    const GElf_Phdr *segment = elf_file_segment_at(file, address);
    uint64_t skipped = segment ? address - segment->p_vaddr : 0;
    if (!segment || !file->has_code || skipped > segment->p_filesz)
        return elf_file_read(file, UINT64_MAX, 1);
    return elf_file_read(file, segment->p_offset + skipped, MIN(most, segment->p_filesz - skipped));
}

uint64_t elf_file_read_word(const ElfFile *file, Cursor *cursor)
{
    return file->header.e_ident[EI_CLASS] == ELFCLASS64 ? cursor_u64(cursor) : cursor_u32(cursor);
}

bool elf_file_address_of(const ElfFile *file, uint64_t offset, uint64_t *address)
{
    for (guint i = 0; i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        if (offset - segment->p_offset < segment->p_filesz) {
            *address = offset - segment->p_offset + segment->p_vaddr;
            return true;
        }
    }
    return false;
}

ElfFile *elf_file_embedded(const ElfFile *file)
{
    GElf_Shdr header;
    if (!elf_file_section(file, ".gnu_debugdata", &header))
        return NULL;
    Cursor packed = elf_file_contents(file, &header);
    return elf_file_unpacked(".gnu_debugdata", packed.at, cursor_left(&packed));
}
