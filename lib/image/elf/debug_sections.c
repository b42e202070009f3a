#include "image/elf/debug_sections.h"

#include <libdeflate.h>
#include <sys/mman.h>
#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2,  /* ELFCOMPRESS_ZSTD, which older C libraries lack */
    LARGEST_RATIO = 1000,      /* of inflated size to the file's; real DWARF stays under 20 */
    LARGEST_COPIED = 16 << 20, /* bytes of .debug_info */
};

static bool inflate_into(uint8_t *plain, const GElf_Chdr *packing, Cursor packed)
{
    if (packing->ch_type == COMPRESSED_WITH_ZSTD)
        return ZSTD_decompress(plain, packing->ch_size, packed.at, cursor_left(&packed)) ==
               packing->ch_size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool is_whole = inflater && packing->ch_type == ELFCOMPRESS_ZLIB &&
                    libdeflate_zlib_decompress(inflater, packed.at, cursor_left(&packed), plain,
                                               packing->ch_size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return is_whole;
}

/* libelf would take three times as long over zlib, and has zstd only from 0.189 on. */
static void inflate_section(ElfFile *file, Elf_Scn *section, uint64_t *room)
{
    GElf_Shdr header;
    GElf_Chdr packing;
    if (!gelf_getshdr(section, &header) ||
        !g_str_has_prefix(elf_file_section_name(file, &header), ".debug_") ||
        !gelf_getchdr(section, &packing) || packing.ch_size > *room)
        return;
    *room -= packing.ch_size;
    Elf_Data *data = elf_getdata(section, NULL);
    Cursor packed = cursor_ahead(cursor_over(data->d_buf, data->d_size, false),
                                 gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
    g_autofree uint8_t *plain = g_try_malloc(packing.ch_size);
    header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
    if (!plain || !inflate_into(plain, &packing, packed) || !gelf_update_shdr(section, &header))
        return;
    data->d_buf = plain;
    data->d_size = packing.ch_size;
    data->d_type = ELF_T_BYTE;
    g_ptr_array_add(file->inflated, g_steal_pointer(&plain));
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
        uint64_t room = MIN(file->size, UINT64_MAX / LARGEST_RATIO) * LARGEST_RATIO;
        for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
            inflate_section(file, section, &room);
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
