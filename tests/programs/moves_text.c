/* Covers work() with an anonymous copy of itself; with an argument, a copy that differs. */
#include <string.h>
#include <sys/mman.h>

#include "spin.h"

#define PAGE 4096

KEEP __attribute__((section("movable"), aligned(PAGE))) void work(void)
{
    SPIN(0.3);
}
__asm__(".section movable\n.balign 4096\n.fill 4096\n.text");

int main(int count, char **arguments)
{
    (void)arguments;
    static char copy[PAGE];
    void *page = (void *)work;
    memcpy(copy, page, PAGE);
    copy[PAGE - 1] ^= count > 1;
    if (mmap(page, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != page)
        return 1;
    memcpy(page, copy, PAGE);
    work();
    return 0;
}
