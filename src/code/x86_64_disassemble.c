#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <pthread.h>

#include "base/text.h"
#include "code/disassembler.h"
#include "code/x86_64.h"

#define ZYDIS_FUNCTIONS(X)                                                                         \
    X(DecoderInit)                                                                                 \
    X(DecoderDecodeFull)                                                                           \
    X(FormatterInit) X(FormatterSetProperty) X(FormatterFormatInstruction) X(MnemonicGetString)

static struct {
#define DECLARE(name) typeof(&Zydis##name) name;
    ZYDIS_FUNCTIONS(DECLARE)
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    char *failure;
} zydis;

static void load(void)
{
    static const ZyanUPointer settings[][2] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    void *library = dlopen(ZYDIS_LIBRARY, RTLD_NOW);
#define LOOK_UP(name) &&(zydis.name = (typeof(zydis.name))dlsym(library, "Zydis" #name))
    if (!(library ZYDIS_FUNCTIONS(LOOK_UP))) {
        zydis.failure = string_copy(dlerror());
        return;
    }
    zydis.DecoderInit(&zydis.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    zydis.FormatterInit(&zydis.formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        zydis.FormatterSetProperty(&zydis.formatter, settings[i][0], settings[i][1]);
}

struct error *x86_64_load_disassembler(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return disassembler_error(ZYDIS_LIBRARY, zydis.failure);
}

struct decoded {
    ZydisDecodedInstruction whole;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const struct instruction *instruction, struct decoded *out)
{
    return ZYAN_SUCCESS(zydis.DecoderDecodeFull(&zydis.decoder, instruction->bytes.data,
                                                instruction->bytes.size, &out->whole,
                                                out->operands)) &&
           out->whole.length == instruction->bytes.size;
}

void x86_64_write(struct buffer *out, const struct instruction *instruction)
{
    struct decoded decoded;
    char text[256];
    if (decode(instruction, &decoded) &&
        ZYAN_SUCCESS(zydis.FormatterFormatInstruction(
            &zydis.formatter, &decoded.whole, decoded.operands, decoded.whole.operand_count_visible,
            text, sizeof text, instruction->address, nullptr))) {
        buffer_text(out, text);
        return;
    }
    write_unknown(out, instruction);
}

static enum operation operation_on(const ZydisDecodedOperand *operand)
{
    ZydisRegister id =
        operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : ZYDIS_REGISTER_NONE;
    return id >= ZYDIS_REGISTER_ZMM0 && id <= ZYDIS_REGISTER_ZMM31   ? OPERATION_VECTOR_512
           : id >= ZYDIS_REGISTER_YMM0 && id <= ZYDIS_REGISTER_YMM31 ? OPERATION_VECTOR_256
           : id >= ZYDIS_REGISTER_XMM0 && id <= ZYDIS_REGISTER_XMM31 ? OPERATION_VECTOR_128
                                                                     : OPERATION_OTHER;
}

/* Such as addsd and cvtss2si. With a "p" first, as in pminsd, "sd" is a type of integer. */
static bool names_one_element(const char *mnemonic)
{
    static const char *const types[][2] = {{"ss", "ss2"}, {"sd", "sd2"}, {"sh", "sh2"}};
    mnemonic += *mnemonic == 'v';
    if (*mnemonic == 'p' || starts_with(mnemonic, "broadcast"))
        return false;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (ends_with(mnemonic, types[i][0]) || strstr(mnemonic, types[i][1]))
            return true;
    return false;
}

/* Scalar code too uses whole registers: to copy, clear or negate one, or to move one element. */
static bool is_housekeeping(const struct decoded *decoded, const char *mnemonic)
{
    const ZydisDecodedOperand *last = &decoded->operands[decoded->whole.operand_count_visible - 1];
    bool has_registers = last > decoded->operands && operation_on(last) && operation_on(last - 1);
    if (decoded->whole.meta.category == ZYDIS_CATEGORY_DATAXFER)
        return has_registers || MAX(last->size, decoded->operands->size) < 128 ||
               ends_with(mnemonic, "movd") || ends_with(mnemonic, "movq");
    if (has_registers && strstr(mnemonic, "xor") && last->reg.value == last[-1].reg.value)
        return true;
    return decoded->whole.meta.category == ZYDIS_CATEGORY_LOGICAL_FP &&
           operation_on(decoded->operands) == OPERATION_VECTOR_128;
}

enum operation x86_64_classify(const struct instruction *instruction)
{
    struct decoded decoded;
    if (!decode(instruction, &decoded))
        return OPERATION_OTHER;
    if (decoded.whole.meta.category == ZYDIS_CATEGORY_X87_ALU)
        return OPERATION_SCALAR;
    enum operation widest = OPERATION_OTHER;
    for (size_t i = 0; i < decoded.whole.operand_count_visible; i++)
        widest = MAX(widest, operation_on(&decoded.operands[i]));
    if (widest == OPERATION_OTHER)
        return widest;
    const char *mnemonic = zydis.MnemonicGetString(decoded.whole.mnemonic);
    return names_one_element(mnemonic)           ? OPERATION_SCALAR
           : is_housekeeping(&decoded, mnemonic) ? OPERATION_OTHER
                                                 : widest;
}
