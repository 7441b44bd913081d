/* libFuzzer's entry. DWELL_FUZZ names the target. */
#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fuzz_target *target = fuzz_target_named(getenv("DWELL_FUZZ"));
    if (!target)
        abort();
    target->run((struct bytes){data, size});
    return 0;
}
