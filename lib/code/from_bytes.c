/* Functions from bytes. */
#include "code/function.h"

/* What an outline's offset can hold. That is well above any real function, so more is damage. */
enum { LARGEST_FUNCTION = 16 << 20 };

/* i386 code learns its own address by calling a thunk, or the very next instruction. */
static void recognise_thunk(const CodeSource *source, Instruction *call, const Instruction *before)
{
    uint64_t next = call->address + call->size;
    if (before && before->flow == FLOW_CALL && before->target == call->address &&
        call->effect.kind == EFFECT_LOAD && call->memory.step) {
        call->effect = effect_on(EFFECT_SUM, call->effect.destination, 4);
        call->effect.constant = (int64_t)call->address;
    }
    const uint8_t *code = call->flow == FLOW_CALL && call->target
                              ? source->bytes_at(source->data, call->target, 4)
                              : NULL;
    if (code && code[0] == 0x8b && (code[1] & 0xc7) == 0x04 && code[2] == 0x24 && code[3] == 0xc3) {
        Register reg = x86_register(MACHINE_I386, code[1] >> 3); /* mov (%esp), reg; ret */
        call->writes = register_bit(reg);
        call->effect = effect_on(EFFECT_SUM, reg, 4);
        call->effect.constant = (int64_t)next;
    }
}

static void append_decoded(Function *function, Encoded encoded, uint64_t left)
{
    Instruction instruction;
    encoded_measure(&encoded, left);
    decoder_decode(function->decoder, &encoded, &instruction);
    if (function->machine == MACHINE_I386)
        recognise_thunk(encoded.source, &instruction,
                        function->count ? function_instruction(function, function->count - 1)
                                        : NULL);
    function_append(function, &instruction);
}

static bool outline_common(const uint8_t *bytes, uint64_t left, Outline *outline)
{
    uint8_t padded[X86_LONGEST] = {0};
    return x86_outline(left < X86_LONGEST ? memcpy(padded, bytes, left) : bytes, outline) &&
           outline->size <= left;
}

Function *function_decode(Decoder *decoder, const CodeSource *source, uint64_t address,
                          uint64_t size)
{
    if (source->machine == MACHINE_UNKNOWN || !size || size > LARGEST_FUNCTION ||
        address + size < address)
        return NULL;
    const uint8_t *bytes = source->bytes_at(source->data, address, size);
    if (!bytes)
        return NULL;

    size_t room = size / 4 + size / 16 + 4;
    Function *function = function_new(source->machine, room, decoder_texts(decoder));
    function->decoder = decoder;
    function->bytes = bytes;
    function->address = address;
    for (uint64_t at = 0; at < size;) {
        if (function->count == room)
            function->outlines = g_renew(Outline, function->outlines, room *= 2);
        Outline *outline = &function->outlines[function->count];
        if (source->machine == MACHINE_X86_64 && outline_common(bytes + at, size - at, outline))
            function->count++;
        else
            append_decoded(function, (Encoded){source, address + at, bytes + at}, size - at);
        outline->offset = at;
        at += outline->size;
    }
    function_finish(function, source);
    return function;
}
