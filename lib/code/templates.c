#include "code/templates.h"

#include "base/text.h"

enum { MOST_TEMPLATES = 1 << 19, LARGEST_DECIMAL = 9 };

/* An instruction's bytes, with a placeholder for each number that may vary. */
typedef struct {
    uint8_t bytes[X86_LONGEST];
    uint8_t size;
} Pattern;

/* The numbers in which instructions of one template may differ; zero where they may not. */
typedef struct {
    int32_t immediate;
    int32_t displacement;
} Numbers;

/* Where a number's "0x" and digits are in a text. */
typedef struct {
    uint8_t at;
    uint8_t length;
} TextSpan;

typedef struct {
    Pattern pattern;
    Instruction instruction; /* as it was where it was first met */
    Numbers numbers;
    TextSpan immediate; /* or the target */
    TextSpan displacement;
} Template;

void templates_init(Interner *templates)
{
    interner_init(templates, sizeof(Pattern), sizeof(Template));
}

static uint64_t magnitude(int32_t number)
{
    return (uint64_t)ABS((int64_t)number);
}

/* Moves, tests and arithmetic: their immediate is an effect's constant, or means nothing to us. */
static bool has_plain_immediate(const X86Encoding *x86)
{
    uint8_t opcode = x86->opcode;
    return x86->map == 0 && x86->immediate_size <= sizeof(int32_t) &&
           (opcode < 0x40 || (opcode >= 0x80 && opcode <= 0x83) || opcode >> 4 == 0xb ||
            ((opcode == 0xc6 || opcode == 0xc7) && x86->modrm != 0xf8) || opcode == 0xa8 ||
            opcode == 0xa9 || opcode == 0xf6 || opcode == 0xf7);
}

static bool has_absolute_address(const X86Encoding *x86)
{
    return (x86->modrm & 0xc7) == 0x04 && (x86->sib & 0x3f) == 0x25 && !(x86->rex & REX_X);
}

/* Small numbers stay in the pattern: the text has them in decimal, or leaves a zero out. */
static inline Numbers numbers_of(const Encoded *encoded)
{
    const X86Encoding *x86 = &encoded->x86;
    if (encoded->source->machine != MACHINE_X86_64 || x86->scheme != X86_LEGACY ||
        x86->short_address)
        return (Numbers){0};
    return (Numbers){
        x86->immediate > LARGEST_DECIMAL && has_plain_immediate(x86) ? (int32_t)x86->immediate : 0,
        magnitude(x86->displacement) > LARGEST_DECIMAL && !has_absolute_address(x86)
            ? x86->displacement
            : 0,
    };
}

/* It keeps the sign, which shows in the text, and is too large to equal a number that stays. */
static inline void put_placeholder(uint8_t *bytes, unsigned size, int32_t number)
{
    for (unsigned i = 0; i < size; i++)
        bytes[i] = number < 0 ? 0x80 : 0x7f;
}

static inline Pattern pattern_of(const Encoded *encoded, Numbers numbers)
{
    const X86Encoding *x86 = &encoded->x86;
    Pattern pattern = {.size = encoded->size};
    memcpy(pattern.bytes, encoded->bytes, encoded->size - x86->distance_size);
    uint8_t *immediate = pattern.bytes + encoded->size - x86->immediate_size;
    if (numbers.immediate)
        put_placeholder(immediate, x86->immediate_size, numbers.immediate);
    if (numbers.displacement)
        put_placeholder(immediate - x86->displacement_size, x86->displacement_size,
                        numbers.displacement);
    return pattern;
}

/* Copies the text from `*from` up to the span, then the number. printf would take too long. */
static char *replace_number(char *out, const char *text, unsigned *from, TextSpan span,
                            uint64_t number)
{
    if (!span.length)
        return out;
    out = mempcpy(out, text + *from, span.at - *from);
    *from = span.at + span.length;
    return stpcpy(out, text_hex(number).text);
}

static const char *text_with_numbers(const Template *template, uint64_t immediate,
                                     uint64_t displacement, GStringChunk *texts)
{
    char text[LONGEST_STATEMENT + 2 * sizeof(NumberText)];
    const char *first = template->instruction.text;
    unsigned from = 0;
    char *end = replace_number(text, first, &from, template->immediate, immediate);
    end = replace_number(end, first, &from, template->displacement, displacement);
    return g_string_chunk_insert_len(texts, text, stpcpy(end, first + from) - text);
}

static void move_address(Instruction *instruction, uint64_t distance)
{
    if (instruction_accesses_memory(instruction))
        instruction->memory.displacement = wrapping_add(instruction->memory.displacement, distance);
    else if (instruction->effect.kind == EFFECT_SUM)
        instruction->effect.constant = wrapping_add(instruction->effect.constant, distance);
}

static void renumber(Instruction *instruction, Numbers first, Numbers numbers)
{
    int64_t *constant = &instruction->effect.constant;
    if (first.immediate && *constant)
        *constant = *constant < 0 ? -numbers.immediate : numbers.immediate;
    move_address(instruction, (uint64_t)numbers.displacement - (uint64_t)first.displacement);
}

bool templates_apply(const Interner *templates, const Encoded *encoded, GStringChunk *texts,
                     Instruction *instruction)
{
    if (!encoded->is_whole)
        return false;
    Numbers numbers = numbers_of(encoded);
    Pattern pattern = pattern_of(encoded, numbers);
    uint32_t id = interner_find(templates, &pattern, sizeof pattern);
    if (id == NOT_INTERNED)
        return false;

    const Template *template = interner_item(templates, id);
    *instruction = template->instruction;
    instruction->address = encoded->address;
    if (instruction->traits & TRAIT_PC_RELATIVE)
        move_address(instruction, encoded->address - template->instruction.address);
    if (encoded->x86.distance_size) {
        instruction->target = encoded_target(encoded);
        instruction->text = text_with_numbers(template, instruction->target, 0, texts);
    } else if (memcmp(&numbers, &template->numbers, sizeof numbers) != 0) {
        renumber(instruction, template->numbers, numbers);
        instruction->text = text_with_numbers(template, magnitude(numbers.immediate),
                                              magnitude(numbers.displacement), texts);
    }
    return true;
}

/* Finds a number between `before` and `after`, spelled as replace_number() would spell it. */
static bool find_span(const char *text, const char *before, uint64_t number, char after,
                      TextSpan *span)
{
    char wanted[2 * sizeof(NumberText)];
    char *end = stpcpy(stpcpy(wanted, before), text_hex(number).text);
    memcpy(end, (char[]){after, '\0'}, 2);
    const char *found = strstr(text, wanted);
    size_t skipped = strlen(before);
    if (found)
        *span = (TextSpan){(uint8_t)(found + skipped - text), (uint8_t)(end - wanted - skipped)};
    return found;
}

static bool find_spans(Template *template, const Encoded *encoded)
{
    const char *text = template->instruction.text;
    Numbers numbers = template->numbers;
    if (strlen(text) >= LONGEST_STATEMENT)
        return false;
    if (encoded->x86.distance_size)
        return find_span(text, " ", encoded_target(encoded), '\0', &template->immediate);
    return (!numbers.immediate ||
            find_span(text, "$", magnitude(numbers.immediate), ',', &template->immediate)) &&
           (!numbers.displacement ||
            find_span(text, numbers.displacement < 0 ? "-" : "", magnitude(numbers.displacement),
                      '(', &template->displacement));
}

/* Whether it can serve at another address. Relative operands can be adjusted only on x86. */
static bool is_movable(const Encoded *encoded, const Instruction *instruction)
{
    if (instruction->flow == FLOW_UNKNOWN)
        return false;
    if (instruction->flow != FLOW_NEXT && !(instruction->traits & (TRAIT_INDIRECT | TRAIT_RETURNS)))
        return encoded->x86.distance_size;
    return machine_is_x86(encoded->source->machine) || !(instruction->traits & TRAIT_PC_RELATIVE);
}

void templates_add(Interner *templates, const Encoded *encoded, const Instruction *instruction)
{
    if (!encoded->is_whole || templates->count == MOST_TEMPLATES ||
        !is_movable(encoded, instruction))
        return;
    Numbers numbers = numbers_of(encoded);
    Template template = {pattern_of(encoded, numbers), *instruction, numbers};
    if (find_spans(&template, encoded))
        *(Template *)interner_get(templates, &template.pattern, sizeof(Pattern)) = template;
}
