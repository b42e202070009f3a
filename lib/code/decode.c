/* From the bytes of one instruction to its text and meaning. */
#include "code/decode.h"

#include "base/cursor.h"
#include "base/text.h"
#include "code/interpreter.h"
#include "code/spelling.h"

#include <capstone.h>
#include <inttypes.h>

enum { MACHINES = MACHINE_PPC64 + 1 };

typedef struct {
    csh handle;
    cs_insn *result; /* NULL if this build of capstone lacks the machine */
    bool was_opened;
} Disassembler;

/* All that is kept for one machine in one byte order. */
typedef struct {
    Disassembler disassemblers[SYNTAX_INTEL + 1];
    Interpreter interpreter;
    Interner templates;
} MachineDecoder;

struct Decoder {
    MachineDecoder *machines[MACHINES][2];
    TextPool *texts;
    GString *text;
};

TextPool *text_pool_new(void)
{
    TextPool *pool = g_atomic_rc_box_new(TextPool);
    pool->chunk = g_string_chunk_new(4096);
    return pool;
}

static void text_pool_clear(void *pool)
{
    g_string_chunk_free(((TextPool *)pool)->chunk);
}

void text_pool_release(TextPool *pool)
{
    g_atomic_rc_box_release_full(pool, text_pool_clear);
}

TextPool *decoder_texts(const Decoder *decoder)
{
    return decoder->texts;
}

Decoder *decoder_new(void)
{
    Decoder *decoder = g_new0(Decoder, 1);
    decoder->texts = text_pool_new();
    decoder->text = g_string_new(NULL);
    return decoder;
}

static void machine_decoder_free(MachineDecoder *machine)
{
    for (size_t i = 0; i < G_N_ELEMENTS(machine->disassemblers); i++) {
        Disassembler *disassembler = &machine->disassemblers[i];
        if (disassembler->result) {
            cs_free(disassembler->result, 1);
            cs_close(&disassembler->handle);
        }
    }
    interpreter_clear(&machine->interpreter);
    interner_clear(&machine->templates);
    g_free(machine);
}

void decoder_free(Decoder *decoder)
{
    if (!decoder)
        return;
    for (size_t machine = 0; machine < MACHINES; machine++)
        for (size_t order = 0; order < 2; order++)
            g_clear_pointer(&decoder->machines[machine][order], machine_decoder_free);
    text_pool_release(decoder->texts);
    g_string_free(decoder->text, true);
    g_free(decoder);
}

static MachineDecoder *machine_decoder_for(Decoder *decoder, const CodeSource *source)
{
    MachineDecoder **machine = &decoder->machines[source->machine][source->big_endian];
    if (!*machine) {
        *machine = g_new0(MachineDecoder, 1);
        interpreter_init(&(*machine)->interpreter, source->machine, SYNTAX_ATT);
        templates_init(&(*machine)->templates);
    }
    return *machine;
}

/* AArch64's instructions are little-endian even where its data is not. */
static bool has_big_endian_code(const CodeSource *source)
{
    return source->big_endian && source->machine == MACHINE_PPC64;
}

static const Disassembler *disassembler_for(Decoder *decoder, const CodeSource *source,
                                            Syntax syntax)
{
    static const struct {
        cs_arch architecture;
        cs_mode mode;
    } settings[MACHINES] = {
        [MACHINE_X86_64] = {CS_ARCH_X86, CS_MODE_64},
        [MACHINE_I386] = {CS_ARCH_X86, CS_MODE_32},
        [MACHINE_AARCH64] = {CS_ARCH_ARM64, CS_MODE_ARM},
        [MACHINE_PPC64] = {CS_ARCH_PPC, CS_MODE_64},
    };
    Disassembler *disassembler = &machine_decoder_for(decoder, source)->disassemblers[syntax];
    if (disassembler->was_opened)
        return disassembler;
    disassembler->was_opened = true;
    cs_mode mode =
        settings[source->machine].mode | (has_big_endian_code(source) ? CS_MODE_BIG_ENDIAN : 0);
    if (cs_open(settings[source->machine].architecture, mode, &disassembler->handle) != CS_ERR_OK)
        return disassembler;
    if (machine_is_x86(source->machine) && syntax == SYNTAX_ATT)
        cs_option(disassembler->handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
    disassembler->result = cs_malloc(disassembler->handle);
    return disassembler;
}

static uint32_t word_at(const CodeSource *source, const uint8_t *bytes)
{
    Cursor cursor =
        cursor_over(bytes, 4, has_big_endian_code(source) != (G_BYTE_ORDER == G_BIG_ENDIAN));
    return cursor_u32(&cursor);
}

void encoded_measure(Encoded *encoded, uint64_t left)
{
    Machine machine = encoded->source->machine;
    if (machine_is_x86(machine)) {
        encoded->is_whole = x86_measure(machine, encoded->bytes, left, &encoded->x86);
        encoded->size = encoded->is_whole ? encoded->x86.size : 1;
        return;
    }
    bool is_prefixed = machine == MACHINE_PPC64 && left >= 8 &&
                       word_at(encoded->source, encoded->bytes) >> 26 == 1;
    encoded->is_whole = left >= 4;
    encoded->size = is_prefixed ? 8 : MIN(left, 4);
}

static bool spell_with_capstone(Decoder *decoder, const Encoded *encoded, Syntax syntax,
                                GString *text)
{
    const Disassembler *disassembler = disassembler_for(decoder, encoded->source, syntax);
    const uint8_t *bytes = encoded->bytes + encoded->x86.wait;
    size_t left = encoded->size - encoded->x86.wait;
    uint64_t address = encoded->address + encoded->x86.wait;
    cs_insn *result = disassembler->result;
    if (!result || !cs_disasm_iter(disassembler->handle, &bytes, &left, &address, result) || left)
        return false;
    g_string_append(text, result->mnemonic);
    if (*result->op_str)
        g_string_append(g_string_append_c(text, ' '), result->op_str);
    while (text->len && text->str[text->len - 1] == ' ')
        g_string_truncate(text, text->len - 1);
    return true;
}

static bool spell_x86(Decoder *decoder, const Encoded *encoded, Syntax syntax, GString *text)
{
    Machine machine = encoded->source->machine;
    if (x86_spell_mistaken(machine, &encoded->x86, syntax, text) ||
        (spell_with_capstone(decoder, encoded, syntax, text) &&
         !x86_lost_vector_index(&encoded->x86, text->str)))
        return true;
    return x86_spell_vector(machine, &encoded->x86, syntax, g_string_truncate(text, 0));
}

static bool spell_fixed(Decoder *decoder, const Encoded *encoded, GString *text)
{
    uint64_t word = word_at(encoded->source, encoded->bytes);
    if (encoded->source->machine == MACHINE_AARCH64)
        return aarch64_spell(word, text) ||
               spell_with_capstone(decoder, encoded, SYNTAX_ATT, text) ||
               aarch64_spell_vector(word, text);
    if (encoded->size == 8)
        word = word << 32 | word_at(encoded->source, encoded->bytes + 4);
    return ppc64_spell(word, text) || spell_with_capstone(decoder, encoded, SYNTAX_ATT, text) ||
           ppc64_spell_vector(word, text);
}

/* The text lasts until the next call. */
static const char *spell(Decoder *decoder, const Encoded *encoded, Syntax syntax)
{
    GString *text = g_string_truncate(decoder->text, 0);
    bool is_x86 = machine_is_x86(encoded->source->machine);
    if (encoded->is_whole &&
        (is_x86 ? spell_x86(decoder, encoded, syntax, text) : spell_fixed(decoder, encoded, text)))
        return text->str;
    if (!is_x86 && encoded->size == 4)
        g_string_printf(text, ".long 0x%08" PRIx32, word_at(encoded->source, encoded->bytes));
    else
        for (unsigned i = 0; i < encoded->size; i++)
            g_string_append_printf(text, "%s0x%02x", i ? ", " : ".byte ", encoded->bytes[i]);
    return text->str;
}

/* One spelling for every target, which capstone writes in decimal if it is small. */
static void retarget(const Encoded *encoded, GString *text)
{
    const char *space = strrchr(text->str, ' ');
    if (space && *text->str != '.')
        g_string_append(g_string_truncate(text, (size_t)(space + 1 - text->str)),
                        text_hex(encoded_target(encoded)).text);
}

void decoder_decode(Decoder *decoder, const Encoded *encoded, Instruction *instruction)
{
    MachineDecoder *machine = machine_decoder_for(decoder, encoded->source);
    GStringChunk *texts = decoder->texts->chunk;
    if (templates_apply(&machine->templates, encoded, texts, instruction))
        return;
    spell(decoder, encoded, SYNTAX_ATT);
    if (encoded->is_whole && encoded->x86.distance_size)
        retarget(encoded, decoder->text);
    *instruction =
        interpret(&machine->interpreter, g_string_chunk_insert(texts, decoder->text->str),
                  encoded->address, encoded->size);
    templates_add(&machine->templates, encoded, instruction);
}

char *instruction_format(Decoder *decoder, const CodeSource *source, const Instruction *instruction,
                         Syntax syntax)
{
    Encoded encoded = {source, instruction->address};
    if (syntax == SYNTAX_INTEL && source && machine_is_x86(source->machine) && instruction->size)
        encoded.bytes = source->bytes_at(source->data, instruction->address, instruction->size);
    if (!encoded.bytes)
        return g_strdup(instruction->text);
    encoded_measure(&encoded, instruction->size);
    return g_strdup(spell(decoder, &encoded, syntax));
}

uint64_t call_target_before(const CodeSource *source, uint64_t address)
{
    unsigned size = machine_is_x86(source->machine) ? 5 : 4;
    const uint8_t *bytes =
        address >= size ? source->bytes_at(source->data, address - size, size) : NULL;
    if (!bytes)
        return 0;
    uint32_t word = word_at(source, bytes + size - 4);
    switch (source->machine) {
    case MACHINE_X86_64:
        return bytes[0] == 0xe8 ? address + sign_extend(word, 32) : 0;
    case MACHINE_I386:
        return bytes[0] == 0xe8 ? (uint32_t)(address + word) : 0;
    case MACHINE_AARCH64:
        return word >> 26 == 0x25 ? address - 4 + sign_extend(word << 2, 28) : 0;
    case MACHINE_PPC64:
        return (word & 0xfc000003) == 0x48000001 ? address - 4 + sign_extend(word & ~3u, 26) : 0;
    default:
        return 0;
    }
}
