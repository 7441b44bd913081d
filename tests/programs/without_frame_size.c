/* GCC describes roomy_caller's frame by the stack pointer, which endless() gives no way to find. */
#include <signal.h>
#include <unistd.h>

#include "spin.h"

void endless(void);

KEEP void roomy_caller(void)
{
    volatile char room[300] = {0};
    endless();
    room[0]++;
}

static void finish(int number)
{
    _exit(number != SIGALRM);
}

int main(void)
{
    signal(SIGALRM, finish);
    ualarm(100000, 0);
    roomy_caller();
    return 1;
}
