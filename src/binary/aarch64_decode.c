/* The encodings are in chapter C4 of the Arm Architecture Reference Manual. */
#include "binary/aarch64_decode.h"

#include "base/cursor.h"

#define NOP 0xd503201f

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return word >> lowest & ((1u << count) - 1);
}

static int64_t signed_bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (int64_t)bits(word, lowest, count) -
           ((int64_t)bits(word, lowest + count - 1, 1) << count);
}

static uint8_t register_or_sp(uint32_t word, unsigned lowest)
{
    return (uint8_t)bits(word, lowest, 5);
}

static uint8_t register_or_zero(uint32_t word, unsigned lowest)
{
    return register_or_sp(word, lowest) == A64_SP ? A64_NO_REGISTER : register_or_sp(word, lowest);
}

static void read_control(uint32_t word, struct a64_instruction *out)
{
    if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
        out->kind = bits(word, 31, 1) ? A64_CALL : A64_JUMP;
        out->immediate = signed_bits(word, 0, 26) * A64_SIZE;
    } else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000) {
        out->kind = A64_BRANCH; /* b.cond, cbz */
        out->immediate = signed_bits(word, 5, 19) * A64_SIZE;
    } else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
        out->kind = A64_BRANCH;
        out->immediate = signed_bits(word, 5, 14) * A64_SIZE;
    } else if ((word & 0xfe9f0000) == 0xd61f0000) { /* br, blr, ret, and those that authenticate */
        static const enum a64_kind kinds[] = {A64_JUMP, A64_CALL, A64_RETURN, A64_TRAP};
        out->kind = kinds[bits(word, 21, 2)];
        out->base = register_or_sp(word, 5) == A64_SP ? A64_LR : register_or_sp(word, 5);
    } else if ((word & 0xff000003) == 0xd4000000) { /* brk, hlt */
        out->kind = A64_TRAP;
    } else if (word == NOP) {
        out->kind = A64_PADDING;
    }
}

enum indexing {
    POST_INDEXED = 1,
    PRE_INDEXED = 3,
};

static void read_transfer(uint32_t word, struct a64_instruction *out)
{
    bool is_vector = bits(word, 26, 1), moves_words;
    uint32_t size = bits(word, 30, 2), indexing = 0;
    if ((word & 0x3a000000) == 0x28000000) { /* a pair */
        indexing = bits(word, 23, 2);
        moves_words = !is_vector && size == 2;
        out->immediate = signed_bits(word, 15, 7) * (4 << (is_vector ? size : size / 2));
        out->second = moves_words ? register_or_zero(word, 10) : A64_NO_REGISTER;
    } else if ((word & 0x3b200000) == 0x38000000 || (word & 0x3b000000) == 0x39000000) {
        bool is_scaled = bits(word, 24, 1);
        indexing = is_scaled ? 0 : bits(word, 10, 2);
        moves_words = !is_vector && size == 3 && !bits(word, 23, 1);
        out->immediate = is_scaled ? bits(word, 10, 12) << size : signed_bits(word, 12, 9);
    } else {
        return;
    }
    out->kind = bits(word, 22, 1) ? A64_LOAD : A64_STORE;
    out->result = moves_words ? register_or_zero(word, 0) : A64_NO_REGISTER;
    out->base = register_or_sp(word, 5);
    out->writeback = indexing == POST_INDEXED || indexing == PRE_INDEXED ? out->immediate : 0;
    if (indexing == POST_INDEXED)
        out->immediate = 0;
}

static void read_arithmetic(uint32_t word, struct a64_instruction *out)
{
    int64_t sign = bits(word, 30, 1) ? -1 : 1;
    out->result = register_or_zero(word, 0);
    if ((word & 0xbf800000) == 0x91000000) { /* add and sub of a constant; mov to or from sp */
        *out = (struct a64_instruction){word, A64_ADD, register_or_sp(word, 0),
                                        .base = register_or_sp(word, 5)};
        out->immediate = sign * (bits(word, 10, 12) << 12 * bits(word, 22, 1));
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov of a register */
        out->kind = A64_ADD;
        out->base = register_or_zero(word, 16);
    } else if ((word & 0xff800000) == 0xd2800000) { /* mov of a constant */
        out->kind = A64_ADD;
        out->immediate = (int64_t)((uint64_t)bits(word, 5, 16) << 16 * bits(word, 21, 2));
    } else if ((word & 0xbfe0fc00) == 0x8b206000) { /* add and sub of a register, where sp may be */
        *out = (struct a64_instruction){word,
                                        A64_ADD_TWO,
                                        register_or_sp(word, 0),
                                        register_or_zero(word, 16),
                                        register_or_sp(word, 5),
                                        sign,
                                        0};
    } else if ((word & 0x9f000000) == 0x90000000) {
        out->kind = A64_PAGE;
        out->immediate = (signed_bits(word, 5, 19) * 4 + bits(word, 29, 2)) * 4096;
    } else if ((word & 0xff800000) == 0x92000000 || (word & 0xbfe00000) == 0x8b200000) {
        out->result = register_or_sp(word, 0); /* and; the other forms of add and sub */
    }
}

struct a64_instruction a64_decode(struct bytes code)
{
    struct cursor in = cursor_over(code);
    uint32_t word = cursor_u32(&in);
    struct a64_instruction out = {word, A64_OTHER, A64_NO_REGISTER, A64_NO_REGISTER,
                                  .base = A64_NO_REGISTER};
    if (word >> 16 == 0) /* udf */
        out.kind = A64_TRAP;
    else if (bits(word, 26, 3) == 5)
        read_control(word, &out);
    else if (bits(word, 26, 3) == 4 || bits(word, 25, 3) == 5)
        read_arithmetic(word, &out);
    else if (bits(word, 27, 1) && !bits(word, 25, 1))
        read_transfer(word, &out);
    else if ((word & 0xffa0f800) == 0x04205000) /* addvl, addpl */
        out.result = register_or_sp(word, 0);
    return out;
}
