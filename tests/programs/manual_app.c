/* The manual's "app": it has the functions that the manual names. An argument is its seconds. */
#include <stdlib.h>
#include <time.h>

#define BLOCK (4 << 20)

__attribute__((noinline)) static void solve(volatile char *block)
{
    for (int i = 0; i < BLOCK; i++)
        block[i]++;
}

__attribute__((noinline)) static void work(void)
{
    for (volatile int i = 0; i < BLOCK; i++) {
    }
}

int main(int count, char **arguments)
{
    long seconds = count > 1 ? strtol(arguments[1], NULL, 10) : 0;
    char *block = calloc(1, BLOCK);
    while (clock() < seconds * CLOCKS_PER_SEC + CLOCKS_PER_SEC / 10) {
        solve(block);
        work();
    }
    free(block);
    return 0;
}
