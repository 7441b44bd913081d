/* Loops of known shape and time. A comment on each loop's line names it for the tests. */
#include "spin.h"

float a[4096], b[4096];
volatile int length = 4096, sink;

KEEP void scale(int count)
{
    for (int pass = 0; pass < 200; pass++) { /* passes */
        for (int i = 0; i < count; i++)      /* vector */
            a[i] = a[i] * 0.5f + b[i];
        NOT_A_TAIL_CALL();
    }
}

KEEP double chain(double value, int count)
{
    for (int i = 0; i < 50 * count; i++) /* scalar */
        value = __builtin_fabs(value) / 1.0001 + 1;
    return value;
}

ALWAYS_INLINE unsigned mix(unsigned value, int count)
{
    for (int i = 0; i < 50 * count; i++) /* inlined */
        value = value * value + (value >> 3) + 1;
    return value;
}

KEEP void host(int count)
{
    sink = (int)mix((unsigned)sink, count); /* call of mix */
}

int main(void)
{
    while (thread_seconds() < 0.2)
        scale(length);
    while (thread_seconds() < 0.4) /* caller */
        sink = (int)chain(sink, length);
    while (thread_seconds() < 0.6)
        host(length);
}
