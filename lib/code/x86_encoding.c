/* The length and the fields of an x86 instruction, from the layout of the opcode maps alone. */
#include "base/cursor.h"
#include "code/x86.h"

/*
 * What follows each opcode:
 *   .  nothing        m  ModRM              p  it is a prefix      a  an address
 *   b  a byte         B  ModRM and a byte   w  two bytes           e  three bytes
 *   z  2 or 4 bytes   Z  ModRM and as z     v  2, 4 or 8 bytes     f  a far pointer
 *   j  a short jump   J  a near jump        g  as B or m           G  as Z or m
 *   r  a ModRM that always names a register
 */
static const char one_byte_map[] = "mmmmbz..mmmmbz.."
                                   "mmmmbz..mmmmbz.."
                                   "mmmmbzp.mmmmbzp."
                                   "mmmmbzp.mmmmbzp."
                                   "................"
                                   "................"
                                   "..mmppppzZbB...."
                                   "jjjjjjjjjjjjjjjj"
                                   "BZBBmmmmmmmmmmmm"
                                   "..........f....."
                                   "aaaa....bz......"
                                   "bbbbbbbbvvvvvvvv"
                                   "BBw.mmBZe.w..b.."
                                   "mmmmbb..mmmmmmmm"
                                   "jjjjbbbbJJfj...."
                                   "p.pp..gG......mm";

static const char two_byte_map[] = "mmmm.........m.B"
                                   "mmmmmmmmmmmmmmmm"
                                   "rrrr....mmmmmmmm"
                                   "................"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "BBBBmmm.mm..mmmm"
                                   "JJJJJJJJJJJJJJJJ"
                                   "mmmmmmmmmmmmmmmm"
                                   "...mBmmm...mBmmm"
                                   "mmmmmmmmmmBmmmmm"
                                   "mmBmBBBm........"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm"
                                   "mmmmmmmmmmmmmmmm";

typedef struct {
    Cursor cursor;
    bool is_64;
    bool short_operand; /* there is a 0x66 prefix */
    X86Encoding *encoding;
} Reader;

static inline int64_t read_signed(Cursor *cursor, unsigned size)
{
    if (size == sizeof(uint32_t))
        return (int32_t)cursor_u32(cursor);
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)cursor_u8(cursor) << 8 * i;
    return sign_extend(value, 8 * size);
}

static uint8_t peek(const Reader *reader)
{
    Cursor copy = reader->cursor;
    return cursor_u8(&copy);
}

/* Returns the first byte that is not a prefix. */
static uint8_t read_prefixes(Reader *reader)
{
    X86Encoding *encoding = reader->encoding;
    for (;;) {
        uint8_t byte = cursor_u8(&reader->cursor);
        if (reader->is_64 && (byte & 0xf0) == 0x40) {
            encoding->rex = byte & 0xf;
            continue;
        }
        if (one_byte_map[byte] != 'p')
            return byte;
        encoding->rex = 0;
        reader->short_operand |= byte == 0x66;
        encoding->short_address |= byte == 0x67;
        if (byte == 0xf2 || byte == 0xf3 || (byte == 0x66 && !encoding->selector))
            encoding->selector = byte;
        if (byte == 0x64 || byte == 0x65)
            encoding->segment = byte;
    }
}

/* Outside 64-bit mode, and for AMD's XOP, these bytes are also older instructions. */
static bool starts_vector_prefix(const Reader *reader, uint8_t byte)
{
    if (byte == 0x8f)
        return (peek(reader) & 0x1f) >= 8;
    return (byte == 0xc4 || byte == 0xc5 || byte == 0x62) &&
           (reader->is_64 || peek(reader) >= 0xc0);
}

static void read_vector_prefix(Reader *reader, uint8_t escape)
{
    static const uint8_t selectors[] = {0, 0x66, 0xf3, 0xf2};
    X86Encoding *encoding = reader->encoding;
    uint8_t first = cursor_u8(&reader->cursor);
    uint8_t second = escape == 0xc5 ? first & 0x7f : cursor_u8(&reader->cursor);
    if (escape == 0xc5)
        first = (first & 0x80) | 0x61;

    encoding->scheme = X86_VEX;
    encoding->map = first & 0x1f;
    encoding->rex = (reader->is_64 ? (first >> 5) ^ 7 : 0) | (second & 0x80 ? REX_W : 0);
    encoding->third = (second >> 3 & 0xf) ^ 0xf;
    encoding->selector = selectors[second & 3];
    encoding->vector_size = second & 4 ? 32 : 16;
    if (escape != 0x62)
        return;

    uint8_t last = cursor_u8(&reader->cursor);
    encoding->scheme = X86_EVEX;
    encoding->map = first & 7;
    encoding->reg_high = first & 0x10 ? 0 : 16;
    encoding->third |= last & 8 ? 0 : 16;
    encoding->mask = last & 7;
    encoding->broadcast = last & 0x10;
    encoding->vector_size = 16 << MIN(last >> 5 & 3, 2);
    encoding->zeroing = last & 0x80;
}

/* Returns the letter for what follows the opcode. */
static char read_opcode(Reader *reader)
{
    X86Encoding *encoding = reader->encoding;
    uint8_t byte = read_prefixes(reader);
    if (starts_vector_prefix(reader, byte)) {
        read_vector_prefix(reader, byte);
        byte = cursor_u8(&reader->cursor);
    } else if (byte == 0x0f) {
        byte = cursor_u8(&reader->cursor);
        encoding->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        if (encoding->map != 1)
            byte = cursor_u8(&reader->cursor);
    }
    encoding->opcode = byte;

    if (encoding->scheme == X86_LEGACY && encoding->map < 2)
        return (encoding->map ? two_byte_map : one_byte_map)[byte];
    if (encoding->map == 1)
        return byte == 0x77 ? '.' : two_byte_map[byte] == 'B' ? 'B' : 'm';
    return encoding->map == 3 || encoding->map == 8 ? 'B' : encoding->map == 10 ? 'Z' : 'm';
}

static void read_modrm(Reader *reader, bool only_registers)
{
    X86Encoding *encoding = reader->encoding;
    encoding->has_modrm = true;
    encoding->modrm = cursor_u8(&reader->cursor);
    unsigned mode = encoding->modrm >> 6, base = encoding->modrm & 7;
    if (mode == 3 || only_registers)
        return;

    bool is_16 = encoding->short_address && !reader->is_64;
    if (base == 4 && !is_16) {
        encoding->sib = cursor_u8(&reader->cursor);
        base = encoding->sib & 7;
    }
    bool is_long = mode == 2 || (mode == 0 && base == (is_16 ? 6 : 5));
    encoding->displacement_size = is_long ? (is_16 ? 2 : 4) : mode;
    encoding->displacement = read_signed(&reader->cursor, encoding->displacement_size);
}

static unsigned immediate_size(const Reader *reader, char letter)
{
    const X86Encoding *encoding = reader->encoding;
    unsigned word = reader->short_operand && !(encoding->rex & REX_W) ? 2 : 4;
    bool is_test = (encoding->modrm >> 3 & 7) < 2;
    switch (letter) {
    case 'b':
    case 'B':
    case 'j':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'z':
    case 'Z':
    case 'J':
        return word;
    case 'v':
        return encoding->rex & REX_W ? 8 : word;
    case 'a':
        return (reader->is_64 ? 8 : 4) >> encoding->short_address;
    case 'f':
        return reader->is_64 ? 0 : word + 2;
    case 'g':
        return is_test;
    case 'G':
        return is_test ? word : 0;
    default:
        return 0;
    }
}

bool x86_measure(Machine machine, const uint8_t *bytes, size_t size, X86Encoding *encoding)
{
    *encoding = (X86Encoding){.wait = size > 2 && bytes[0] == 0x9b && (bytes[1] & 0xf8) == 0xd8};
    Reader reader = {
        .cursor = cursor_over(bytes, MIN(size, X86_LONGEST), G_BYTE_ORDER == G_BIG_ENDIAN),
        .is_64 = machine == MACHINE_X86_64,
        .encoding = encoding,
    };
    cursor_skip(&reader.cursor, encoding->wait);

    char letter = read_opcode(&reader);
    if (letter == 'm' || letter == 'B' || letter == 'Z' || letter == 'g' || letter == 'G' ||
        letter == 'r')
        read_modrm(&reader, letter == 'r');
    encoding->immediate_size = immediate_size(&reader, letter);
    encoding->immediate = read_signed(&reader.cursor, encoding->immediate_size);
    if (letter == 'j' || letter == 'J')
        encoding->distance_size = encoding->immediate_size;
    encoding->size = reader.cursor.at - bytes;
    return !reader.cursor.failed;
}
