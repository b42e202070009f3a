#include "read/perf/processes/load.h"

#include "image/elf_image.h"

/* A mapping starts on a page, which may still hold the end of the segment before its own. */
Load load_from_mapping(const Image *image, uint64_t start, uint64_t end, uint64_t offset)
{
    const ElfFile *file = image_elf_file(image);
    Load load = {0};
    bool is_found = false;
    for (guint i = 0; file && i < file->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(file->segments, GElf_Phdr, i);
        load.end = MAX(load.end, segment->p_vaddr + segment->p_memsz);
        if (segment->p_flags & PF_X && segment->p_offset < offset + (end - start) &&
            offset < segment->p_offset + segment->p_filesz) {
            load.bias = start - offset + segment->p_offset - segment->p_vaddr;
            is_found = true;
        }
    }
    return is_found ? load : (Load){0};
}
