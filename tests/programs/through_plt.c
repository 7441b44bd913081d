#include "spin.h"

int idle_export(int value);

KEEP int hammer(void)
{
    int value = 0;
    for (double end = thread_seconds() + 0.3; thread_seconds() < end;)
        for (int i = 0; i < 200000; i++)
            value = idle_export(value & 0xff);
    return value;
}

int main(void)
{
    return hammer() < 0;
}
