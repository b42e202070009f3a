/* What holds for every Function, whatever bytes or text it came from. */
#pragma once

#include "code/replay.h"

static inline bool indexes_hold(Indexes list, uint32_t index)
{
    for (uint32_t i = 0; i < list.count; i++)
        if (indexes_at(list, i) == index)
            return true;
    return false;
}

static inline void check_edges(const Function *function, uint32_t index)
{
    Indexes after = function_successors(function, index);
    for (uint32_t i = 0; i < after.count; i++) {
        g_assert_cmpuint(indexes_at(after, i), <, function->count);
        g_assert_true(!i || indexes_at(after, i - 1) < indexes_at(after, i));
        g_assert_true(indexes_hold(function_predecessors(function, indexes_at(after, i)), index));
    }
    Indexes before = function_predecessors(function, index);
    for (uint32_t i = 0; i < before.count; i++)
        g_assert_true(indexes_hold(function_successors(function, indexes_at(before, i)), index));
}

enum { MOST_REPLAYED = 64 };

/* With every register known, any expression has a value. */
static inline void check_expression(Expression *expression)
{
    const uint64_t registers[MOST_REGISTERS] = {0, UINT64_MAX, 64};
    uint64_t value;
    g_assert_true(
        !expression ||
        expression_evaluate(expression, (ExpressionInputs){registers, UINT64_MAX}, &value));
    g_free(expression);
}

/* What was assumed of an instruction before it was decoded. */
static inline void check_outline(const Function *function, const Instruction *instruction)
{
    uint32_t index = instruction->index;
    g_assert_cmpuint(function_address(function, index), ==, instruction->address);
    g_assert_cmpuint(function_flow(function, index), ==, instruction->flow);
    g_assert_cmpuint(function_target(function, index), ==, instruction->target);
    if (function_uncommon(function, index))
        return;
    g_assert_true(instruction->kind != KIND_ATOMIC && instruction->kind != KIND_PAUSE);
    g_assert_false(instruction->traits & (TRAIT_PADDING | TRAIT_INDIRECT | TRAIT_RETURNS));
    uint64_t frame_pointer = register_bit(machine_facts(function->machine)->frame_pointer);
    if (function->outlines[index].spares_frame_pointer)
        g_assert_false(instruction->writes & frame_pointer);
}

static inline void check_function(const Function *function)
{
    for (uint32_t i = 0; i < function->count; i++) {
        const Instruction *instruction = function_instruction(function, i);
        g_assert_cmpuint(instruction->index, ==, i);
        check_outline(function, instruction);
        g_assert_true(function_instruction_at(function, instruction->address) == instruction);
        g_assert_cmpuint((instruction->reads | instruction->writes) >> MOST_REGISTERS, ==, 0);
        g_assert_cmpuint(register_bit(instruction->effect.destination) & ~instruction->writes, ==,
                         0);
        if (instruction->kind == KIND_LOAD || instruction->kind == KIND_STORE)
            g_assert_true(instruction_accesses_memory(instruction));
        g_free(instruction_shape(function->machine, instruction));
        check_edges(function, i);
        if (instruction_accesses_memory(instruction) && i < MOST_REPLAYED &&
            i + 1 < function->count) {
            check_expression(replay_last_address(function, i, i + 1));
            check_expression(replay_next_address(function, i, i + 1));
            Loop loop = loop_through(function, NULL, i);
            replay_feeds_itself(function, &loop);
        }
    }
}

/* Some bytes, as the code at CODE_ADDRESS. */
enum { CODE_ADDRESS = 0x1000 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Code;

static inline const uint8_t *code_bytes_at(void *data, uint64_t address, size_t size)
{
    const Code *code = data;
    uint64_t offset = address - CODE_ADDRESS;
    return offset <= code->size && size <= code->size - offset ? code->bytes + offset : NULL;
}

/* Decodes the first `size` bytes, which must be covered without a hole, in either syntax. */
static inline Function *decode_checked(Decoder *decoder, Machine machine, bool big_endian,
                                       Code code, size_t size)
{
    CodeSource source = {machine, big_endian, code_bytes_at, &code};
    Function *function = function_decode(decoder, &source, CODE_ADDRESS, size);
    uint64_t address = CODE_ADDRESS;
    for (uint32_t i = 0; i < function->count; i++) {
        g_assert_cmpuint(function_address(function, i), ==, address);
        address += function_instruction(function, i)->size;
        g_free(
            instruction_format(decoder, &source, function_instruction(function, i), SYNTAX_INTEL));
        call_target_before(&source, address);
    }
    g_assert_cmpuint(address, ==, CODE_ADDRESS + size);
    check_function(function);
    return function;
}

/* One instruction a line, four bytes apart from CODE_ADDRESS. An empty line is a gap. */
static inline Function *parse_checked(Machine machine, const char *listing)
{
    g_auto(GStrv) lines = g_strsplit(listing, "\n", -1);
    g_autoptr(GArray) texts = g_array_new(false, false, sizeof(InstructionText));
    for (size_t i = 0; lines[i]; i++) {
        InstructionText text = {CODE_ADDRESS + 4 * i, lines[i], i && !*lines[i - 1]};
        if (*lines[i])
            g_array_append_val(texts, text);
    }
    Function *function = function_parse(machine, (void *)texts->data, texts->len);
    check_function(function);
    return function;
}
