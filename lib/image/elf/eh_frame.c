/* The extent of each function, which a stripped file still has in its unwinding tables. */
#include "image/elf/elf_symbols.h"

#include <dwarf.h>

enum { FORMAT_BITS = 0x0f, LONGEST_AUGMENTATION = 8 };

typedef struct {
    const ElfFile *file;
    Cursor all;
    uint64_t address; /* of the section */
    uint8_t *copy;    /* that `all` is in, or NULL */
} Frames;

static uint64_t read_value(const ElfFile *file, Cursor *cursor, uint8_t encoding)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_absptr:
        return elf_file_read_word(file, cursor);
    case DW_EH_PE_uleb128:
        return cursor_leb128(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

/* Reads a pointer from a cursor within `frames->all`. */
static uint64_t read_pointer(const Frames *frames, Cursor *cursor, uint8_t encoding)
{
    uint64_t here = frames->address + (uint64_t)(cursor->at - frames->all.at);
    uint64_t value = read_value(frames->file, cursor, encoding);
    if ((encoding & ~FORMAT_BITS) == DW_EH_PE_pcrel)
        return here + value;
    if (encoding & ~FORMAT_BITS)
        cursor_fail(cursor);
    return value;
}

static Cursor take_entry(Cursor *cursor)
{
    uint64_t size = cursor_u32(cursor);
    return cursor_take(cursor, size == UINT32_MAX ? cursor_u64(cursor) : size, 1);
}

/* How the entries that refer to the CIE at `offset` encode their addresses. */
static uint8_t address_encoding(const Frames *frames, uint64_t offset)
{
    Cursor from = cursor_ahead(frames->all, offset);
    Cursor cie = take_entry(&from);
    cursor_skip(&cie, sizeof(uint32_t));
    uint8_t version = cursor_u8(&cie);
    char letters[LONGEST_AUGMENTATION + 1] = "";
    for (int i = 0; i < LONGEST_AUGMENTATION && (letters[i] = (char)cursor_u8(&cie)); i++)
        continue;
    cursor_leb128(&cie); /* the alignment of code, */
    cursor_leb128(&cie); /* that of data, and the return address register */
    version == 1 ? cursor_u8(&cie) : cursor_leb128(&cie);
    for (const char *letter = letters; *letter && !cie.failed; letter++) {
        if (*letter == 'R')
            return cursor_u8(&cie);
        if (*letter == 'z')
            cursor_leb128(&cie);
        else if (*letter == 'L')
            cursor_u8(&cie);
        else if (*letter == 'P')
            read_value(frames->file, &cie, cursor_u8(&cie));
    }
    return cie.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

/* A file without section headers still has a segment that points to the tables. */
static bool find_by_segment(Frames *frames)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(frames->file->elf, i, &segment); i++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        frames->address = segment.p_vaddr;
        frames->all = elf_file_bytes_from(frames->file, segment.p_vaddr, segment.p_filesz);
        Cursor index = cursor_ahead(frames->all, 1);
        uint8_t encoding = cursor_u8(&index);
        cursor_skip(&index, 2);
        frames->address = read_pointer(frames, &index, encoding);
        frames->all = elf_file_bytes_from(frames->file, frames->address, UINT64_MAX);
        return !index.failed;
    }
    return false;
}

static bool find_frames(Frames *frames)
{
    GElf_Shdr header;
    if (!elf_file_section(frames->file, ".eh_frame", &header))
        return find_by_segment(frames);
    frames->all = elf_file_read_once(frames->file, header.sh_offset, header.sh_size, &frames->copy);
    frames->address = header.sh_addr;
    return frames->file->header.e_type != ET_REL;
}

static void add_function(const Frames *frames, Cursor entry, uint8_t encoding, GArray *ranges)
{
    AddressRange range = {.start = read_pointer(frames, &entry, encoding)};
    range.end = saturating_add(range.start, read_value(frames->file, &entry, encoding));
    const GElf_Phdr *segment = elf_file_segment_at(frames->file, range.start);
    if (!entry.failed && range.start && range.end > range.start && segment &&
        segment->p_flags & PF_X)
        g_array_append_val(ranges, range);
}

GArray *eh_frame_functions(const ElfFile *file)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(AddressRange));
    Frames frames = {.file = file};
    bool are_found = find_frames(&frames);
    G_GNUC_UNUSED g_autofree uint8_t *copy = frames.copy;
    if (!are_found)
        return ranges;
    uint64_t known_cie = UINT64_MAX;
    uint8_t encoding = DW_EH_PE_omit;
    for (Cursor rest = frames.all, entry; entry = take_entry(&rest), cursor_left(&entry);) {
        uint64_t offset = (uint64_t)(entry.at - frames.all.at);
        uint32_t distance_to_cie = cursor_u32(&entry);
        if (!distance_to_cie)
            continue;
        if (offset - distance_to_cie != known_cie) {
            known_cie = offset - distance_to_cie;
            encoding = address_encoding(&frames, known_cie);
        }
        add_function(&frames, entry, encoding, ranges);
    }
    sort_by_address(ranges);
    return ranges;
}
