/* From a function's outlines to its instructions. */
#include "base/cursor.h"
#include "code/function.h"

const Instruction *function_keep(const Function *function, uint32_t index,
                                 const Instruction *instruction)
{
    Instruction *copy = g_new(Instruction, 1);
    *copy = *instruction;
    copy->index = index;
    g_ptr_array_add(function->decoded, copy);
    function->outlines[index].decoded = function->decoded->len;
    return copy;
}

const Instruction *function_decode_common(const Function *function, uint32_t index)
{
    static const CodeSource source = {MACHINE_X86_64};
    const Outline *outline = &function->outlines[index];
    Encoded encoded = {&source, function_address(function, index),
                       function->bytes + outline->offset};
    encoded_measure(&encoded, outline->size);
    Instruction instruction;
    decoder_decode(function->decoder, &encoded, &instruction);
    return function_keep(function, index, &instruction);
}

uint64_t function_target(const Function *function, uint32_t index)
{
    Outline outline = function->outlines[index];
    if (!outline.is_common)
        return function_instruction(function, index)->target;
    if (outline.flow == FLOW_NEXT)
        return 0;
    /* The distance ends the instruction, and takes one byte or four. */
    size_t end = outline.offset + outline.size, size = outline.size > 4 ? 4 : 1;
    Cursor field = cursor_over(function->bytes + end - size, size, G_BYTE_ORDER == G_BIG_ENDIAN);
    int64_t distance = size == 1 ? (int8_t)cursor_u8(&field) : (int32_t)cursor_u32(&field);
    return function->address + end + (uint64_t)distance;
}

uint32_t function_index_at(const Function *function, uint64_t address)
{
    if (!function->count || address < function_address(function, 0))
        return function->count;
    uint32_t found = function->count - 1;
    if (address < function_address(function, found)) {
        found = 0;
        /* Without a branch, which would be mispredicted at every other step. */
        for (uint32_t left = function->count; left > 1; left -= left / 2)
            found +=
                -(uint32_t)(function_address(function, found + left / 2) <= address) & left / 2;
    }
    bool holds =
        address - function_address(function, found) < MAX(function->outlines[found].size, 1u);
    return holds ? found : function->count;
}

const Instruction *function_instruction_at(const Function *function, uint64_t address)
{
    uint32_t index = function_index_at(function, address);
    return index < function->count ? function_instruction(function, index) : NULL;
}
