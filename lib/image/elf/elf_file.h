/* One ELF file, read as it is needed: its identity, segments and sections. */
#pragma once

#include "base/cursor.h"
#include "code/code.h"
#include "image/elf/file_copy.h"
#include "profile/profile.h"

#include <gelf.h>
#include <sys/stat.h>

typedef struct ElfFile ElfFile;

struct ElfFile {
    Elf *elf;
    char *path;
    struct stat status; /* zero for an image in memory */
    GElf_Ehdr header;
    uint64_t size;
    FileCopy *copy;  /* NULL for an image in memory */
    uint8_t *memory; /* all the bytes, or NULL if they are read on demand; the copy's, if any */
    BuildId build_id;
    GArray *segments; /* GElf_Phdr: the PT_LOADs; for a kernel module, one made from .text */
    bool has_code;    /* unlike a separate debug file */
    bool is_program;  /* unlike a library */
    int fd;           /* -1 if all the bytes are in memory */
    /* See elf_file_for_dwarf(), which makes these. */
    GPtrArray *inflated; /* the contents of sections */
    void *mapping;
    Elf *mapped;
};

ElfFile *elf_file_open(const char *path, GError **error);
/* Takes the bytes, even if they are not ELF and it returns NULL. */
ElfFile *elf_file_from_memory(const char *name, void *bytes, size_t size);
void elf_file_free(ElfFile *file);

/* Whether it was written to since it was opened, so that what was read may be of two builds. */
bool elf_file_has_changed(const ElfFile *file);

Machine elf_file_machine(const ElfFile *file);

/* The first section of that name that has contents in this file, or NULL. `header` may be NULL. */
Elf_Scn *elf_file_section(const ElfFile *file, const char *name, GElf_Shdr *header);
const char *elf_file_section_name(const ElfFile *file, const GElf_Shdr *header);

/* Failed if they are not all there. */
Cursor elf_file_read(const ElfFile *file, uint64_t offset, uint64_t size);

/* The same for bytes that the file need not keep. They may be in `*copy`, which is to be freed. */
Cursor elf_file_read_once(const ElfFile *file, uint64_t offset, uint64_t size, uint8_t **copy);

/* A section's bytes as they are in the file; failed if they are not all there. */
Cursor elf_file_contents(const ElfFile *file, const GElf_Shdr *header);

/* The bytes at a link-time address, up to `most` or the end of its segment; failed if none. */
Cursor elf_file_bytes_from(const ElfFile *file, uint64_t address, uint64_t most);

/* Reads a word of the file's class. */
uint64_t elf_file_read_word(const ElfFile *file, Cursor *cursor);

bool elf_file_address_of(const ElfFile *file, uint64_t offset, uint64_t *address);
/* The segment that holds `address` once it is loaded, or NULL. */
const GElf_Phdr *elf_file_segment_at(const ElfFile *file, uint64_t address);

/* The file in .gnu_debugdata ("MiniDebugInfo"), or NULL. */
ElfFile *elf_file_embedded(const ElfFile *file);

BuildId build_id_from(const void *bytes, size_t size);
/* False if either is unknown. */
bool build_id_equal(const BuildId *a, const BuildId *b);
