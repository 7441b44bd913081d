#include <capstone/capstone.h>
#include <dlfcn.h>
#include <pthread.h>

#include "base/cursor.h"
#include "code/aarch64.h"
#include "code/disassembler.h"

static struct {
    typeof(&cs_open) open;
    typeof(&cs_disasm) disasm;
    typeof(&cs_free) free;
    typeof(&cs_close) close;
    char *failure;
} capstone;

static void load(void)
{
    void *library = dlopen(CAPSTONE_LIBRARY, RTLD_NOW);
#define LOOK_UP(name) (capstone.name = (typeof(capstone.name))dlsym(library, "cs_" #name))
    if (!(library && LOOK_UP(open) && LOOK_UP(disasm) && LOOK_UP(free) && LOOK_UP(close)))
        capstone.failure = string_copy(dlerror());
}

struct error *aarch64_load_disassembler(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return disassembler_error(CAPSTONE_LIBRARY, capstone.failure);
}

/* A handle serves one thread, and costs little. */
void aarch64_write(struct buffer *out, const struct instruction *instruction)
{
    csh handle = 0;
    cs_insn *decoded = nullptr;
    if (capstone.open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle) == CS_ERR_OK &&
        capstone.disasm(handle, instruction->bytes.data, instruction->bytes.size,
                        instruction->address, 1, &decoded)) {
        buffer_format(out, "%s%s%s", decoded->mnemonic, *decoded->op_str ? " " : "",
                      decoded->op_str);
        capstone.free(decoded, 1);
    } else {
        write_unknown(out, instruction);
    }
    capstone.close(&handle);
}

/* By the encoding, which also covers the extensions that the disassembler does not know. */
enum operation aarch64_classify(const struct instruction *instruction)
{
    /* The first that fits counts. */
    static const struct {
        uint32_t mask, pattern;
        enum operation operation;
    } classes[] = {
        {0xff20c000, 0x0420c000, OPERATION_OTHER},           /* SVE: counting elements */
        {0xff000000, 0x25000000, OPERATION_OTHER},           /* SVE: predicates */
        {0x1e000000, 0x04000000, OPERATION_VECTOR_SCALABLE}, /* the rest of SVE */
        {0x9ff80400, 0x0f000400, OPERATION_OTHER},           /* movi */
        {0x9fe08400, 0x0e000400, OPERATION_OTHER},           /* dup, ins, umov */
        {0xff3ffc00, 0x1e204000, OPERATION_OTHER},           /* fmov between registers */
        {0x7f36fc00, 0x1e260000, OPERATION_OTHER},           /* fmov to and from integers */
        {0x1e000000, 0x1e000000, OPERATION_SCALAR},          /* arithmetic */
        {0x5e000000, 0x4e000000, OPERATION_VECTOR_128},
        {0x5e000000, 0x0e000000, OPERATION_VECTOR_64},
        {0xff000000, 0x4c000000, OPERATION_VECTOR_128}, /* ld1 to ld4, st1 to st4 */
        {0xff000000, 0x0c000000, OPERATION_VECTOR_64},
        {0xfe000000, 0xac000000, OPERATION_VECTOR_128}, /* pairs of whole registers */
        {0xfe800000, 0x3c800000, OPERATION_VECTOR_128}, /* one whole register */
        {0x3e000000, 0x2c000000, OPERATION_SCALAR},     /* pairs of elements */
        {0x3e000000, 0x3c000000, OPERATION_SCALAR},     /* one element */
    };
    struct cursor in = cursor_over(instruction->bytes);
    uint32_t word = cursor_u32(&in);
    bool copies_register =
        (word & 0xbfe0fc00) == 0x0ea01c00 && (word >> 16 & 31) == (word >> 5 & 31);
    for (size_t i = 0; i < COUNT_OF(classes) && !copies_register; i++)
        if ((word & classes[i].mask) == classes[i].pattern)
            return classes[i].operation;
    return OPERATION_OTHER;
}
