/* Its main thread ends at once, and another works on for good. */
#include <pthread.h>

static void *work(void *unused)
{
    for (volatile unsigned turns = 0;; turns++)
        continue;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_exit(NULL);
}
