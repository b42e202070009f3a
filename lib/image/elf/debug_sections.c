/* libelf inflates zlib, but zstd only from 0.189 on, and only if it was built to. */
#include "image/elf/debug_sections.h"

#include "image/ranges.h"

#include <zstd.h>

enum {
    COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older C libraries lack */
    LARGEST_RATIO = 1000,     /* of inflated to compressed size; real DWARF stays under 20 */
};

/* Its size once inflated, if it has zstd that libelf does not inflate; else zero. */
static uint64_t size_if_refused(const ElfFile *file, Elf_Scn *section, GElf_Shdr *header)
{
    GElf_Chdr packing;
    bool is_zstd = gelf_getshdr(section, header) && gelf_getchdr(section, &packing) &&
                   packing.ch_type == COMPRESSED_WITH_ZSTD &&
                   g_str_has_prefix(elf_file_section_name(file, header), ".debug_");
    return is_zstd && elf_compress(section, 0, 0) < 0 ? packing.ch_size : 0;
}

/* Makes a section's header, in a copy of the file's bytes, name plain contents at `offset`. */
static void redirect(const ElfFile *file, Elf_Scn *section, uint8_t *copy, uint64_t offset,
                     uint64_t size)
{
    GElf_Shdr header;
    gelf_getshdr(section, &header);
    /* In either class these four words follow the name and the type. */
    uint64_t words[] = {header.sh_flags & ~(uint64_t)SHF_COMPRESSED, header.sh_addr, offset, size};
    size_t width = gelf_fsize(file->elf, ELF_T_ADDR, 1, EV_CURRENT);
    size_t header_size = gelf_fsize(file->elf, ELF_T_SHDR, 1, EV_CURRENT);
    uint64_t start = file->header.e_shoff + elf_ndxscn(section) * header_size;
    if (elf_file_read(file, start, header_size).failed)
        return;
    uint8_t *at = copy + start + offsetof(GElf_Shdr, sh_flags);
    bool big_endian = file->header.e_ident[EI_DATA] == ELFDATA2MSB;
    for (size_t word = 0; word < G_N_ELEMENTS(words); word++)
        for (size_t byte = 0; byte < width; byte++)
            *at++ = (uint8_t)(words[word] >> 8 * (big_endian ? width - 1 - byte : byte));
}

/* The file with `more` bytes at its end, which hold those sections inflated; or NULL. */
static ElfFile *inflated_copy(const ElfFile *file, uint64_t more)
{
    Cursor all = elf_file_read(file, 0, file->size);
    uint8_t *copy = all.failed ? NULL : g_try_malloc(file->size + more);
    if (!copy)
        return NULL;
    memcpy(copy, all.at, file->size);
    uint64_t end = file->size;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        uint64_t size = size_if_refused(file, section, &header);
        if (!size)
            continue;
        Cursor packed = cursor_ahead(elf_file_contents(file, &header),
                                     gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
        if (ZSTD_decompress(copy + end, size, packed.at, cursor_left(&packed)) != size)
            continue;
        redirect(file, section, copy, end, size);
        end += size;
    }
    return elf_file_from_memory(file->path, copy, end);
}

ElfFile *elf_file_for_dwarf(ElfFile *file)
{
    uint64_t more = 0;
    for (Elf_Scn *section = NULL; !file->inflated && (section = elf_nextscn(file->elf, section));)
        more = saturating_add(more, size_if_refused(file, section, &(GElf_Shdr){0}));
    if (more && more / LARGEST_RATIO < file->size)
        file->inflated = inflated_copy(file, more);
    return file->inflated ?: file;
}

Cursor elf_file_debug_section(ElfFile *file, const char *name)
{
    file = elf_file_for_dwarf(file);
    /* libdw inflates sections of the older kind in place, and leaves their names. */
    g_autofree char *old_name = g_strconcat(".z", name + 1, NULL);
    Elf_Scn *section = elf_file_section(file, name, NULL) ?: elf_file_section(file, old_name, NULL);
    elf_compress(section, 0, 0);
    const Elf_Data *data = elf_getdata(section, NULL);
    Cursor none = elf_file_read(file, 0, 0);
    return data && data->d_buf ? cursor_over(data->d_buf, data->d_size, none.swapped) : none;
}
