// Functions that are local to this file, for which gcc's DWARF has no mangled names.
#include "spin.h"

template <typename Work> static KEEP void call(Work work)
{
    work();
}

ALWAYS_INLINE void local(int)
{
    SPIN(0.05);
}

ALWAYS_INLINE void local(const char *)
{
    SPIN(0.1);
}

int main()
{
    call([] { SPIN(0.05); });
    call([] { SPIN(0.15); });
    local(1);
    local("");
}
