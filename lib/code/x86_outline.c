/* The x86-64 instructions that compilers use most, and what their bytes alone say of them. */
#include "code/x86.h"

/*
 * For each opcode:
 *   .  it is not common     n  it leads to the next     r  likewise, and it names a register
 *   b  a branch             j  a jump                   c  a call
 *   l  lea                  0  as n, if ModRM's middle field is zero
 *   s  a shift              t  test and its like        i  inc, dec and push
 */
static const char classes[2][256] = {
    "nnnnnn..nnnnnn.."
    "nnnnnn..nnnnnn.."
    "nnnnnn..nnnnnn.."
    "nnnnnn..nnnnnn.."
    "................"
    "nnnnnnnnrrrrrrrr"
    "........nnnn...."
    "bbbbbbbbbbbbbbbb"
    "nn.nnn..nnnn.l.."
    "........nn......"
    "........nn......"
    "rrrrrrrrrrrrrrrr"
    "ss....00........"
    "ssss............"
    "........cj.j...."
    "......tt.......i",

    "................"
    "nn.............."
    "........nn......"
    "................"
    "nnnnnnnnnnnnnnnn"
    ".......n........"
    "................"
    "................"
    "bbbbbbbbbbbbbbbb"
    "0000000000000000"
    "...............n"
    "......nn......nn"
    "................"
    "................"
    "................"
    "................",
};

static int class_of(const X86Encoding *encoding)
{
    if (encoding->has_prefix || encoding->wait || encoding->scheme != X86_LEGACY ||
        encoding->map > 1)
        return '.';
    /* movslq is valid only with REX.W. */
    if (encoding->map == 0 && encoding->opcode == 0x63 && encoding->rex & REX_W)
        return 'n';
    return classes[encoding->map][encoding->opcode];
}

static bool is_common(const X86Encoding *encoding, int class)
{
    /* A bit for each value of ModRM's middle field. */
    static const uint8_t allowed[128] = {
        ['n'] = 0xff, ['r'] = 0xff, ['b'] = 0xff, ['j'] = 0xff, ['c'] = 0xff,
        ['l'] = 0xff, ['0'] = 0x01, ['s'] = 0xbf, ['t'] = 0xfd, ['i'] = 0x43,
    };
    /* A lea that adds nothing may be padding. */
    return allowed[class] >> (encoding->modrm >> 3 & 7) & 1 &&
           (class != 'l' || encoding->displacement);
}

/* Any field that holds the register's number counts, even one that is only read. */
static bool may_write_frame_pointer(const X86Encoding *encoding, int class)
{
    bool is_first = (encoding->modrm >> 3 & 7) == X86_BP && !(encoding->rex & REX_R);
    bool is_second = (encoding->modrm & 0xc7) == (0xc0 | X86_BP) && !(encoding->rex & REX_B);
    bool is_in_opcode = class == 'r' && (encoding->opcode & 7) == X86_BP;
    return is_first | is_second | is_in_opcode;
}

bool x86_outline(const X86Encoding *encoding, Outline *outline)
{
    static const Flow flows[128] = {['b'] = FLOW_BRANCH, ['j'] = FLOW_JUMP, ['c'] = FLOW_CALL};
    int class = class_of(encoding);
    *outline = (Outline){.size = encoding->size,
                         .flow = flows[class],
                         .is_common = true,
                         .spares_frame_pointer = !may_write_frame_pointer(encoding, class)};
    return is_common(encoding, class);
}
