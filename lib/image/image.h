/*
 * An image answers: which symbol, instructions and source line are at this address? It is backed
 * by an ELF file, kallsyms, a perf map or a snapshot, and loads each part when first asked.
 * Addresses are link-time. Answers last as long as the store and the Images that gave the image.
 */
#pragma once

#include "code/code.h"
#include "profile/profile.h"

typedef struct Image Image;

typedef struct {
    const char *name; /* demangled, and qualified as in names.h; or if unnamed, "0xADDRESS" */
    uint64_t address;
    uint64_t size;
    bool is_unnamed;
} Symbol;

typedef struct {
    const char *file; /* the full path, as the debug information has it */
    uint32_t line;
} SourceLine;

/* A function that was inlined at an address. */
typedef struct {
    const char *name;
    SourceLine call; /* where its caller calls it */
} InlineFrame;

typedef enum {
    IMAGE_MISSING,    /* no file was found */
    IMAGE_MISMATCHED, /* a file was found, but it is another build, and is not used */
    IMAGE_ASSUMED,    /* used, with no build id to prove it */
    IMAGE_MATCHED,    /* proved to be what was recorded */
    IMAGE_LISTED,     /* the input itself describes it */
} ImageStatus;

ModuleId image_module(const Image *image);
ImageStatus image_status(const Image *image);
Machine image_machine(const Image *image);

/* The function that holds `address`, or NULL. One function is always the same Symbol. */
const Symbol *image_symbol_at(Image *image, uint64_t address);

/* False if no function has that name, or it and an ending. It may tell without loading symbols. */
bool image_may_name(Image *image, const char *name);

/* The functions in address order, for looking one up by name; NULL after the last. */
const Symbol *image_nth_symbol(Image *image, size_t index);

/* A function's name with every qualifier that another build might need. To be freed; or NULL. */
char *image_full_name(Image *image, const Symbol *symbol);

/* The variable that holds `address`, or NULL. */
const Symbol *image_variable_at(Image *image, uint64_t address);

/* An ELF image's dynamic symbol. Its name is NULL if there is none, its address zero if imported.
 */
Symbol image_dynamic_symbol(Image *image, const char *name);

/* What an ELF image calls through a slot of its GOT, or NULL. An import has only a name. */
const Symbol *image_function_in_slot(Image *image, uint64_t slot);

/* Whether an ELF image has memory at an address once it is loaded; .bss counts. */
bool image_segment_holds(Image *image, uint64_t link_address);

/* Whether the function at `address` has a word in its name, in any case. It demangles nothing. */
bool image_name_has(Image *image, uint64_t address, const char *word);

/* The decoded code of one of the image's symbols, or NULL if there is none to be had. */
const Function *image_function(Image *image, const Symbol *symbol);

/* The function that an instruction calls or jumps into, at its entry and directly; or NULL. */
const Symbol *image_callee(Image *image, const Function *function, uint32_t index);

/* The other half of a function that the compiler split into NAME and NAME.cold, or NULL. */
const Symbol *image_other_part(Image *image, const Symbol *symbol);

/* The function that the direct call before a return address goes to, or NULL. */
const Symbol *image_callee_before(Image *image, uint64_t return_address);

/* The instruction for people, with the symbols that it refers to named. To be freed. */
char *image_format_instruction(Image *image, const Instruction *instruction, Syntax syntax);

/* `file` is NULL and `line` zero where they are unknown. */
SourceLine image_line_at(Image *image, uint64_t address);

/* The base name of a source file, with as many directories as tell it from the image's others. */
const char *image_file_label(Image *image, const char *path);

/* Appends the InlineFrames at `address` to `frames`, innermost first. */
void image_inline_frames(Image *image, uint64_t address, GArray *frames);

/* The same, but quicker, since the names may lack their qualifiers. */
void image_plain_inline_frames(Image *image, uint64_t address, GArray *frames);

/* The source to show above an instruction, or NULL. A listing may give several lines. */
const char *image_source_at(Image *image, uint64_t address);
