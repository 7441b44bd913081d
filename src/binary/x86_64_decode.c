#include "binary/x86_64_decode.h"

#include "base/cursor.h"

/*
 * What follows each opcode:
 *   .  nothing      m  ModRM         b  imm8    w  imm16   z  imm16 or imm32   d  imm32
 *   x  invalid      M  ModRM, imm8   Z  ModRM, imm16 or imm32                  o  an address
 *   p  a prefix     v  an immediate of the operand's size    e  ENTER's three bytes
 *   t  ModRM, and an immediate if it is TEST                 V  a VEX or EVEX prefix
 */
static const char one_byte_forms[] = "mmmmbzxxmmmmbzx." /* 00 */
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzpxmmmmbzpx"
                                     "mmmmbzpxmmmmbzpx"
                                     "pppppppppppppppp" /* 40 */
                                     "................"
                                     "xxVmppppzZbM...."
                                     "bbbbbbbbbbbbbbbb"
                                     "MZxMmmmmmmmmmmmm" /* 80 */
                                     "..........x....."
                                     "oooo....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "MMw.VVMZe.w..bx." /* c0 */
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbbbbbddxb...."
                                     "p.pp..tt......mm";
static const char two_byte_forms[] = "mmmmx.....x.xm.M" /* 00 */
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmxxxxmmmmmmmm"
                                     "......x.mxMxxxxx"
                                     "mmmmmmmmmmmmmmmm" /* 40 */
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "MMMMmmm.mmxxmmmm"
                                     "dddddddddddddddd" /* 80 */
                                     "mmmmmmmmmmmmmmmm"
                                     "...mMmxx...mMmmm"
                                     "mmmmmmmmmmMmmmmm"
                                     "mmMmMMMm........" /* c0 */
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

enum {
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
};

static uint8_t extend(unsigned number, bool high)
{
    return (uint8_t)((number & 7) | (high ? 8 : 0));
}

static char read_vector_opcode(struct cursor *in, uint8_t prefix)
{
    unsigned map = prefix == 0xc5 ? 1 : cursor_u8(in) & 7;
    cursor_take(in, prefix == 0x62 ? 2 : 1);
    uint8_t opcode = cursor_u8(in);
    if (map == 1 && (opcode == 0x77 || two_byte_forms[opcode] == 'M'))
        return two_byte_forms[opcode];
    return map == 3 ? 'M' : 'm';
}

static void read_modrm(struct cursor *in, uint8_t rex, struct x86_instruction *out)
{
    uint8_t modrm = cursor_u8(in);
    unsigned mode = modrm >> 6, base = modrm & 7;
    out->reg = extend(modrm >> 3, rex & REX_R);
    out->rm_is_memory = mode != 3;
    out->rip_relative = mode == 0 && base == 5;
    bool indexed = false;
    if (mode != 3 && base == 4) {
        uint8_t sib = cursor_u8(in);
        base = sib & 7;
        indexed = extend(sib >> 3, rex & REX_X) != 4;
    }
    bool absolute = mode == 0 && base == 5;
    out->rm = absolute || indexed ? X86_NO_BASE : extend(base, rex & REX_B);
    out->displacement = cursor_fixed_signed(in, mode == 1 ? 1 : (mode == 2 || absolute) ? 4 : 0);
}

static size_t immediate_size(char form, const struct x86_instruction *instruction, size_t operand)
{
    switch (form) {
    case 'b':
    case 'M':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'o':
        return 8;
    case 'z':
    case 'Z':
        return MIN(operand, 4);
    case 'v':
        return operand;
    case 't':
        if ((instruction->reg & 7) >= 2)
            return 0;
        return instruction->opcode == 0xf6 ? 1 : MIN(operand, 4);
    default:
        return 0;
    }
}

bool x86_decode(struct bytes code, struct x86_instruction *out)
{
    *out = (struct x86_instruction){};
    struct cursor in = cursor_over((struct bytes){code.data, MIN(code.size, 15)});
    uint8_t rex = 0, byte;
    size_t operand_size = 4;
    while (one_byte_forms[byte = cursor_u8(&in)] == 'p') {
        rex = (byte & 0xf0) == 0x40 ? byte : 0;
        if (byte == 0x66)
            operand_size = 2;
    }
    out->wide = rex & REX_W;
    out->opcode = byte;
    out->opcode_register = extend(byte, rex & REX_B);
    char form = one_byte_forms[byte];
    if (form == 'V') {
        form = read_vector_opcode(&in, byte);
        out->opcode = X86_OTHER;
    } else if (byte == 0x0f) {
        byte = cursor_u8(&in);
        form = two_byte_forms[byte];
        out->opcode = X86_TWO_BYTE + byte;
        if (byte == 0x38 || byte == 0x3a) {
            cursor_u8(&in);
            out->opcode = X86_OTHER;
        }
    }
    if (form == 'm' || form == 'M' || form == 'Z' || form == 't')
        read_modrm(&in, rex, out);
    size_t size = immediate_size(form, out, out->wide ? 8 : operand_size);
    out->immediate = cursor_fixed_signed(&in, size);
    out->length = (unsigned)(in.at - code.data);
    return form != 'x' && !in.overrun;
}
