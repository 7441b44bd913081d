/* full_node_rank RANKS: waits until that many have started, works, and waits for them again. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "spin.h"

static void meet(int ranks)
{
    int roll = open("/tmp/roll", O_WRONLY | O_CREAT | O_APPEND, 0666);
    if (write(roll, "x", 1) != 1)
        exit(1);
    off_t place = lseek(roll, 0, SEEK_CUR);
    for (struct stat now;
         fstat(roll, &now) == 0 && now.st_size < (place + ranks - 1) / ranks * ranks;)
        usleep(100000);
}

KEEP void work(void)
{
    SPIN(0.04);
}

int main(int count, char **arguments)
{
    int ranks = atoi(arguments[count - 1]);
    meet(ranks);
    work();
    meet(ranks);
    return 0;
}
