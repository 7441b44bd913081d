#include <stdexcept>

#include "spin.h"

KEEP void fail(int depth)
{
    if (!depth)
        throw std::runtime_error("no");
    fail(depth - 1);
    NOT_A_TAIL_CALL();
}

int main()
{
    for (double end = thread_seconds() + 0.4; thread_seconds() < end;) {
        for (int i = 0; i < 100; i++) {
            try {
                fail(5);
            } catch (const std::exception &) {
            }
        }
    }
}
