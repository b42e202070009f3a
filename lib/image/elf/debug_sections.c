#include "image/elf/debug_sections.h"

#include "base/parallel.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2,  /* ELFCOMPRESS_ZSTD, which older C libraries lack */
    LARGEST_RATIO = 1000,      /* of inflated size to the file's; real DWARF stays under 20 */
    LARGEST_COPIED = 16 << 20, /* bytes of .debug_info */
    MOST_INFLATERS = 2,        /* threads; that section is more than half of the work */
};

typedef struct {
    const ElfFile *file;
    Elf_Scn *section;
    GElf_Shdr header;
    uint32_t method;
    uint64_t size;
    size_t skipped; /* the bytes before the compressed ones */
    uint8_t *plain; /* NULL unless it has been inflated */
} PackedSection;

/* Reads what a compressed section starts with. False if that is not all there. */
static bool read_packing(PackedSection *packed)
{
    const ElfFile *file = packed->file;
    size_t size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    Cursor bytes = elf_file_read(file, packed->header.sh_offset, size);
    packed->method = cursor_u32(&bytes);
    if (file->header.e_ident[EI_CLASS] == ELFCLASS64)
        cursor_u32(&bytes);
    packed->size = elf_file_read_word(file, &bytes);
    packed->skipped = size;
    return !bytes.failed && size <= packed->header.sh_size;
}

static bool inflate_into(uint8_t *plain, const PackedSection *packed, Cursor bytes)
{
    if (packed->method == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(plain, packed->size, bytes.at, cursor_left(&bytes)) == packed->size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = inflater && packed->method == ELFCOMPRESS_ZLIB &&
                    libdeflate_zlib_decompress(inflater, bytes.at, cursor_left(&bytes), plain,
                                               packed->size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

/* It runs on any thread, and so leaves libelf alone. */
static void inflate_section(size_t index, void *sections)
{
    PackedSection *packed = (PackedSection *)sections + index;
    g_autofree uint8_t *copy = NULL;
    Cursor bytes =
        elf_file_read_once(packed->file, packed->header.sh_offset, packed->header.sh_size, &copy);
    cursor_skip(&bytes, packed->skipped);
    g_autofree uint8_t *plain = g_try_malloc(packed->size);
    if (plain && inflate_into(plain, packed, bytes))
        packed->plain = g_steal_pointer(&plain);
}

static GArray *packed_sections(const ElfFile *file)
{
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(PackedSection));
    uint64_t room = MIN(file->size, UINT64_MAX / LARGEST_RATIO) * LARGEST_RATIO;
    for (PackedSection next = {file}; (next.section = elf_nextscn(file->elf, next.section));) {
        if (!gelf_getshdr(next.section, &next.header) || !(next.header.sh_flags & SHF_COMPRESSED) ||
            !g_str_has_prefix(elf_file_section_name(file, &next.header), ".debug_"))
            continue;
        if (!read_packing(&next) || next.size > room)
            continue;
        room -= next.size;
        g_array_append_val(sections, next);
    }
    return sections;
}

/* The section seems empty for a moment, or libelf would read and keep its packed bytes. */
static void replace_contents(PackedSection *packed)
{
    GElf_Shdr empty = packed->header;
    empty.sh_size = 0;
    empty.sh_flags = packed->header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    gelf_update_shdr(packed->section, &empty);
    Elf_Data *data = elf_getdata(packed->section, NULL);
    gelf_update_shdr(packed->section, &packed->header);
    g_ptr_array_add(packed->file->inflated, packed->plain);
    if (!data)
        return;
    data->d_buf = packed->plain;
    data->d_size = packed->size;
    data->d_type = ELF_T_BYTE;
}

/* libelf would take three times as long over zlib, and has zstd only from 0.189 on. */
static void inflate_sections(const ElfFile *file)
{
    g_autoptr(GArray) sections = packed_sections(file);
    parallel_for(sections->len, MIN(parallel_jobs(0), MOST_INFLATERS), inflate_section,
                 sections->data);
    for (guint i = 0; i < sections->len; i++)
        if (g_array_index(sections, PackedSection, i).plain)
            replace_contents(&g_array_index(sections, PackedSection, i));
}

/* libdw reads each section whole unless the file is mapped, and so does inflating one. */
static bool is_worth_mapping(const ElfFile *file)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
        if (!gelf_getshdr(section, &header) || header.sh_flags & SHF_COMPRESSED)
            return false;
    return file->fd >= 0 && file->size <= SIZE_MAX &&
           elf_file_section(file, ".debug_info", &header) && header.sh_size > LARGEST_COPIED;
}

static void map_file(ElfFile *file)
{
    void *bytes =
        mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file->fd, 0);
    if (bytes == MAP_FAILED)
        return;
    file->mapping = bytes;
    file->mapped = elf_memory(bytes, file->size);
}

Elf *elf_file_for_dwarf(ElfFile *file)
{
    if (!file->inflated) {
        file->inflated = g_ptr_array_new_with_free_func(g_free);
        if (is_worth_mapping(file))
            map_file(file);
        inflate_sections(file);
    }
    return file->mapped ?: file->elf;
}

Cursor elf_file_debug_section(ElfFile *file, const char *name)
{
    Elf *elf = elf_file_for_dwarf(file);
    /* libdw inflates sections of the older kind in place, and leaves their names. */
    g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
    Elf_Scn *section = elf_file_section(file, name, NULL) ?: elf_file_section(file, old_name, NULL);
    section = section ? elf_getscn(elf, elf_ndxscn(section)) : NULL;
    elf_compress(section, 0, 0);
    const Elf_Data *data = elf_getdata(section, NULL);
    Cursor none = elf_file_read(file, 0, 0);
    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size, none.swapped) : none;
}

void elf_file_release_pages(const ElfFile *file)
{
    if (file->mapping)
        madvise(file->mapping, file->size, MADV_DONTNEED);
}
