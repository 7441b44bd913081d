#include "spin.h"

void labelled(long turns), untabled(long turns);

static KEEP void repeat(void (*work)(long))
{
    for (double end = thread_seconds() + 0.15; thread_seconds() < end;)
        work(400000);
}

int main(void)
{
    repeat(labelled);
    repeat(untabled);
    return 0;
}
