#include "image/backing.h"
#include "image/source/paths.h"
#include "image/store.h"

#include <inttypes.h>

void backing_free(Backing *backing)
{
    if (!backing)
        return;
    if (backing->fields)
        backing->free_fields(backing->fields);
    g_clear_pointer(&backing->decoded, g_hash_table_unref);
    symbol_table_free(backing->functions);
    symbol_table_free(backing->variables);
    backing->ops->free(backing);
}

static const BackingOps *ops_of(const Image *image)
{
    static const BackingOps nothing;
    return image->backing ? image->backing->ops : &nothing;
}

ModuleId image_module(const Image *image)
{
    return image->module;
}

ImageStatus image_status(const Image *image)
{
    return image->status;
}

Machine image_machine(const Image *image)
{
    return image->backing ? image->backing->code.machine : MACHINE_UNKNOWN;
}

SymbolTable *image_function_table(Image *image)
{
    if (ops_of(image)->load_functions && !image->backing->functions)
        image->backing->functions = ops_of(image)->load_functions(image);
    return image->backing ? image->backing->functions : NULL;
}

const Symbol *image_symbol_at(Image *image, uint64_t address)
{
    SymbolTable *table = image_function_table(image);
    return table ? symbol_table_at(table, address) : NULL;
}

bool image_name_has(Image *image, uint64_t address, const char *word)
{
    SymbolTable *table = image_function_table(image);
    const char *raw = table ? symbol_table_raw_name(table, address) : NULL;
    return raw && strcasestr(raw, word);
}

const Symbol *image_nth_symbol(Image *image, size_t index)
{
    SymbolTable *table = image_function_table(image);
    return table && index < symbol_table_count(table) ? symbol_table_nth(table, index) : NULL;
}

const Symbol *image_other_part(Image *image, const Symbol *symbol)
{
    if (ops_of(image)->other_part)
        return ops_of(image)->other_part(image, symbol);
    SymbolTable *table = image_function_table(image);
    return table ? symbol_table_other_part(table, symbol) : NULL;
}

const Symbol *image_variable_at(Image *image, uint64_t address)
{
    if (ops_of(image)->load_variables && !image->backing->variables)
        image->backing->variables = ops_of(image)->load_variables(image);
    SymbolTable *table = image->backing ? image->backing->variables : NULL;
    const Symbol *variable = table ? symbol_table_at(table, address) : NULL;
    if (variable && image->variables)
        g_hash_table_add(image->variables, (void *)variable);
    return variable;
}

/* Where the direct call before a return address goes, or zero. Other bytes may look like one. */
static uint64_t image_target_before(Image *image, uint64_t return_address)
{
    if (image_code(image))
        return call_target_before(image_code(image), return_address);
    const Function *caller = image_function(image, image_symbol_at(image, return_address - 1));
    const Instruction *call = caller ? function_instruction_at(caller, return_address - 1) : NULL;
    return call && call->flow == FLOW_CALL ? call->target : 0;
}

const Symbol *image_callee_before(Image *image, uint64_t return_address)
{
    /* On POWER a local call skips the two instructions that set up the TOC pointer. */
    uint64_t slack = image_machine(image) == MACHINE_PPC64 ? 8 : 0;
    uint64_t target = image_target_before(image, return_address);
    const Symbol *callee = target ? image_symbol_at(image, target) : NULL;
    /* Bytes that only look like a call seldom point at the start of a function. */
    return callee && target - callee->address <= slack ? callee : NULL;
}

static void append_reference(GString *text, const Symbol *symbol, uint64_t address)
{
    g_string_append_printf(text, " <%s", symbol->name);
    if (address != symbol->address)
        g_string_append_printf(text, "+0x%" PRIx64, address - symbol->address);
    g_string_append_c(text, '>');
}

static void append_references(GString *text, Image *image, const Instruction *instruction)
{
    const Symbol *target = instruction->target ? image_symbol_at(image, instruction->target) : NULL;
    if (target)
        append_reference(text, target, instruction->target);
    const MemoryOperand *memory = &instruction->memory;
    if (!memory->is_plain || memory->base != NO_REGISTER || !memory->displacement)
        return;
    uint64_t address = (uint64_t)memory->displacement;
    const Symbol *object = image_variable_at(image, address);
    if (object || (object = image_symbol_at(image, address))) {
        g_string_append(text, "  #");
        append_reference(text, object, address);
    }
}

char *image_format_instruction(Image *image, const Instruction *instruction, Syntax syntax)
{
    const CodeSource *code = image_code(image);
    if (!code || !code->bytes_at(code->data, instruction->address, MAX(instruction->size, 1)))
        return g_strdup(instruction->text);
    g_autofree char *bare = instruction_format(image->store->decoder, code, instruction, syntax);
    GString *text = g_string_new(bare);
    append_references(text, image, instruction);
    return g_string_free(text, FALSE);
}

SourceLine image_line_at(Image *image, uint64_t address)
{
    return ops_of(image)->line_at ? ops_of(image)->line_at(image, address) : (SourceLine){0};
}

void image_inline_frames(Image *image, uint64_t address, GArray *frames)
{
    if (ops_of(image)->inline_frames)
        ops_of(image)->inline_frames(image, address, true, frames);
}

void image_plain_inline_frames(Image *image, uint64_t address, GArray *frames)
{
    if (ops_of(image)->inline_frames)
        ops_of(image)->inline_frames(image, address, false, frames);
}

char *image_full_name(Image *image, const Symbol *symbol)
{
    return ops_of(image)->full_name ? ops_of(image)->full_name(image, symbol) : NULL;
}

const char *image_file_label(Image *image, const char *path)
{
    const char *label = ops_of(image)->file_label ? ops_of(image)->file_label(image, path) : NULL;
    return label ?: path_base_name(path);
}

const char *image_source_at(Image *image, uint64_t address)
{
    return ops_of(image)->source_at ? ops_of(image)->source_at(image, address) : NULL;
}

const Symbol *image_callee(Image *image, const Function *function, uint32_t index)
{
    uint64_t target = function_target(function, index);
    if (!target || function_index_at(function, target) < function->count)
        return NULL;
    const Symbol *callee = image_symbol_at(image, target);
    return callee && target - callee->address <= 2 * sizeof(uint32_t) ? callee : NULL;
}
