/*
 * The x86-64 instructions that compilers use most, and what their bytes alone say of them. This
 * sees every instruction of every sampled function, so it looks things up where it could branch.
 */
#include "code/x86.h"

typedef struct {
    uint8_t fields;    /* a bit for each value of ModRM's middle field with which it is common */
    uint8_t has_modrm; /* the rest of its layout: */
    uint8_t immediate;
    Flow flow;
} OpcodeForm;

static const OpcodeForm forms[128] = {
    ['-'] = {0xff},
    ['b'] = {0xff, 0, 1},
    ['z'] = {0xff, 0, 4},
    ['r'] = {0xff},       /* push and pop, of the register in the opcode */
    ['c'] = {0xff, 0, 1}, /* moves of a constant to that register */
    ['v'] = {0xff, 0, 4},
    ['m'] = {0xff, 1},
    ['B'] = {0xff, 1, 1},
    ['Z'] = {0xff, 1, 4},
    ['l'] = {0xff, 1}, /* lea */
    ['x'] = {0xff, 1}, /* movslq */
    ['0'] = {0x01, 1},
    ['1'] = {0x01, 1, 1},
    ['4'] = {0x01, 1, 4},
    ['s'] = {0xbf, 1},
    ['S'] = {0xbf, 1, 1}, /* shifts */
    ['n'] = {0xfc, 1},    /* neg and its like */
    ['i'] = {0x43, 1},    /* inc, dec and push */
    ['?'] = {0xff, 0, 1, FLOW_BRANCH},
    ['!'] = {0xff, 0, 4, FLOW_BRANCH},
    ['j'] = {0xff, 0, 1, FLOW_JUMP},
    ['J'] = {0xff, 0, 4, FLOW_JUMP},
    ['C'] = {0xff, 0, 4, FLOW_CALL},
};

/* The form of each opcode, and then of each that follows 0x0f. A dot is not common. */
static const char opcodes[] = "mmmmbz..mmmmbz.."
                              "mmmmbz..mmmmbz.."
                              "mmmmbz..mmmmbz.."
                              "mmmmbz..mmmmbz.."
                              "................"
                              "rrrrrrrrrrrrrrrr"
                              "...x....zZbB...."
                              "????????????????"
                              "BZ.Bmm..mmmm.l.."
                              "........--......"
                              "........bz......"
                              "ccccccccvvvvvvvv"
                              "SS....14........"
                              "ssss............"
                              "........CJ.j...."
                              "......1n.......i"

                              "................"
                              "mm.............."
                              "........mm......"
                              "................"
                              "mmmmmmmmmmmmmmmm"
                              ".......m........"
                              "................"
                              "................"
                              "!!!!!!!!!!!!!!!!"
                              "0000000000000000"
                              "...............m"
                              "......mm......mm"
                              "................"
                              "................"
                              "................"
                              "................";

/* Of ModRM and what it brings with it. */
static unsigned operand_size(uint8_t modrm, uint8_t sib)
{
    unsigned mode = modrm >> 6, has_sib = (mode != 3) & ((modrm & 7) == 4);
    unsigned lacks_base = (mode == 0) & (((has_sib ? sib : modrm) & 7) == 5);
    return 1 + has_sib + (mode == 1) + 4 * ((mode == 2) | lacks_base);
}

/* Any field that holds the register's number counts, even one that is only read. */
static bool names_frame_pointer(uint8_t rex, uint8_t modrm)
{
    return (((modrm >> 3 & 7) == X86_BP) & !(rex & REX_R)) |
           (((modrm & 0xc7) == (0xc0 | X86_BP)) & !(rex & REX_B));
}

/* It is invalid without an address, and may be padding if its base can be its destination. */
static bool is_odd_lea(uint8_t rex, uint8_t modrm, uint8_t sib)
{
    unsigned base = ((modrm & 7) == 4 ? sib : modrm) & 7;
    return (modrm >= 0xc0) | ((base == (modrm >> 3 & 7u)) & (!(rex & REX_R) == !(rex & REX_B)));
}

bool x86_outline(const uint8_t bytes[X86_LONGEST], Outline *outline)
{
    unsigned has_rex = bytes[0] >> 4 == 4, is_escaped = bytes[has_rex] == 0x0f;
    const uint8_t *opcode = bytes + has_rex + is_escaped;
    uint8_t rex = bytes[0] & -has_rex, modrm = opcode[1];
    uint8_t letter = (uint8_t)opcodes[is_escaped << 8 | *opcode];
    OpcodeForm form = forms[letter];
    unsigned operand = operand_size(modrm, opcode[2]) & -(unsigned)form.has_modrm;
    bool is_wide = rex & REX_W;
    bool names_register = (letter == 'r') | (letter == 'c') | (letter == 'v');
    *outline = (Outline){
        .size =
            has_rex + is_escaped + 1 + operand + form.immediate + 4 * ((letter == 'v') & is_wide),
        .flow = form.flow,
        .is_common = true,
        .spares_frame_pointer = !((form.has_modrm & names_frame_pointer(rex, modrm)) |
                                  (names_register & ((*opcode & 7) == X86_BP))),
    };
    bool is_odd =
        ((letter == 'l') & is_odd_lea(rex, modrm, opcode[2])) | ((letter == 'x') & !is_wide);
    return form.fields >> (modrm >> 3 & 7) & !is_odd;
}
