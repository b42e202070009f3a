/*
 * decoding MACHINE [big] < LISTING: decodes the bytes in the output of `objdump -dwz`, parses its
 * text too, and prints each instruction on which the two differ. The totals come last.
 */
#include "code/code.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The instructions under one label. */
typedef struct {
    GByteArray *bytes;
    GArray *lines; /* InstructionText */
    GStringChunk *texts;
} Stretch;

typedef struct {
    uint64_t instructions;
    uint64_t kinds[KIND_STRING + 1];
    int64_t microseconds;
} Totals;

static uint64_t start_of(const Stretch *stretch)
{
    return g_array_index(stretch->lines, InstructionText, 0).address;
}

static const uint8_t *bytes_at(void *data, uint64_t address, size_t size)
{
    const Stretch *stretch = data;
    uint64_t offset = address - start_of(stretch);
    bool fits = offset <= stretch->bytes->len && size <= stretch->bytes->len - offset;
    return fits ? stretch->bytes->data + offset : NULL;
}

static bool same_address(const MemoryOperand *a, const MemoryOperand *b)
{
    return a->base == b->base && a->index == b->index && a->step == b->step &&
           a->is_plain == b->is_plain && (!a->is_plain || a->displacement == b->displacement) &&
           (a->index == NO_REGISTER || a->scale == b->scale);
}

static bool same_effect(const Effect *a, const Effect *b)
{
    return a->kind == b->kind && a->destination == b->destination && a->source == b->source &&
           a->other == b->other && a->scale == b->scale && a->constant == b->constant &&
           a->operation == b->operation;
}

static const char *difference(const Instruction *a, const Instruction *b)
{
    if (a->address != b->address)
        return "boundary";
    if (a->kind != b->kind || a->memory.reads != b->memory.reads ||
        a->memory.writes != b->memory.writes)
        return "class";
    if (a->flow == FLOW_UNKNOWN)
        return b->flow == FLOW_UNKNOWN ? NULL : "undecoded";
    if (a->flow != b->flow || a->target != b->target)
        return "flow";
    if (instruction_accesses_memory(a) && !same_address(&a->memory, &b->memory))
        return "address";
    if (a->memory.size && b->memory.size && a->memory.size != b->memory.size)
        return "size";
    if (a->reads != b->reads || a->writes != b->writes)
        return "registers";
    return same_effect(&a->effect, &b->effect) ? NULL : "effect";
}

static void compare(Decoder *decoder, const CodeSource *source, Totals *totals)
{
    const Stretch *stretch = source->data;
    totals->microseconds -= g_get_monotonic_time();
    g_autoptr(Function) decoded =
        function_decode(decoder, source, start_of(stretch), stretch->bytes->len);
    totals->microseconds += g_get_monotonic_time();
    g_autoptr(Function) parsed =
        function_parse(source->machine, (void *)stretch->lines->data, stretch->lines->len);

    for (uint32_t i = 0; i < parsed->count; i++) {
        const Instruction *listed = function_instruction(parsed, i);
        const Instruction *own = function_instruction_at(decoded, listed->address);
        if (strcmp(own->text, "(jump table)") == 0)
            continue;
        const char *what = difference(own, listed);
        if (!what && listed->size && listed->size != own->size)
            what = "boundary";
        if (what)
            printf("%s\t%" PRIx64 "\t%s\t%s\n", what, listed->address, own->text, listed->text);
        totals->instructions++;
        totals->kinds[own->kind]++;
    }
}

/* "  ADDRESS:\tBYTES\tTEXT" */
static bool add_line(Stretch *stretch, char *line)
{
    char *at;
    InstructionText listed = {.address = strtoull(line, &at, 16)};
    char *text = g_str_has_prefix(at, ":\t") ? strchr(at + 2, '\t') : NULL;
    if (!text)
        return false;
    *text++ = '\0';
    for (char *end = at + 2; at = end + strspn(end, " "), *at;) {
        /* AArch64's words are shown whole, and lie in memory from their low end. */
        uint32_t word = GUINT32_TO_LE(strtoul(at, &end, 16));
        g_byte_array_append(stretch->bytes, (const uint8_t *)&word, (end - at) / 2);
    }
    listed.text = g_string_chunk_insert(stretch->texts, g_strchomp(text));
    g_array_append_val(stretch->lines, listed);
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(Decoder) decoder = decoder_new();
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(GArray) lines = g_array_new(false, false, sizeof(InstructionText));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(1 << 16);
    Stretch stretch = {bytes, lines, texts};
    CodeSource source = {machine_from_name(argv[1]), argc > 2, bytes_at, &stretch};
    Totals totals = {0};

    g_autofree char *line = NULL;
    size_t room = 0;
    for (bool more = true; more;) {
        more = getline(&line, &room, stdin) > 0;
        if ((more && add_line(&stretch, line)) || !lines->len)
            continue;
        compare(decoder, &source, &totals);
        g_byte_array_set_size(bytes, 0);
        g_array_set_size(lines, 0);
        g_string_chunk_clear(texts);
    }
    printf("total\tinstructions=%" PRIu64 " microseconds=%" PRId64, totals.instructions,
           totals.microseconds);
    for (int kind = 0; kind <= KIND_STRING; kind++)
        printf(" %s=%" PRIu64, instruction_kind_name(kind), totals.kinds[kind]);
    printf("\n");
    return 0;
}
