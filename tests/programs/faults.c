/* Touches known numbers of pages: of a global, and of two heap blocks, from known callers. */
#include <stdlib.h>
#include <sys/prctl.h>

#define PAGE 4096
#define NOINLINE __attribute__((noinline))

static char table[2000 * PAGE] __attribute__((aligned(PAGE)));

static NOINLINE void touch(volatile char *start, size_t pages)
{
    for (size_t i = 0; i < pages; i++) {
        start[i * PAGE] = 1;
        for (volatile int wait = 0; wait < 8000; wait++)
            continue;
    }
}

static NOINLINE char *make_grid(size_t pages)
{
    char *grid = malloc(pages * PAGE); /* the grid's line */
    __asm__ volatile("" : "+r"(grid));
    return grid;
}

static NOINLINE void load(void)
{
    touch(table, sizeof table / PAGE);
    __asm__ volatile("");
}

static NOINLINE void step(void)
{
    char *grid = make_grid(4000);
    touch(grid, 4000);
    free(grid);
    /* It takes the grid's place. */
    char *scratch = calloc(4000, PAGE); /* the scratch's line */
    touch(scratch, 2000);
    free(scratch);
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    load();
    step();
    return 0;
}
