/* Threads post entries to one ledger, and take turns. A threading analysis shows why. */
#include <pthread.h>
#include <stdio.h>

#define THREADS 4
#define ENTRIES 2000

static pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned long balance;

static unsigned long check(volatile unsigned long entry)
{
    for (int round = 0; round < 100000; round++)
        entry = entry * 6364136223846793005UL + 1;
    return entry >> 56;
}

static void post(unsigned long entry)
{
#ifdef CHECK_FIRST
    unsigned long amount = check(entry);
    pthread_mutex_lock(&ledger_lock);
#else
    pthread_mutex_lock(&ledger_lock);
    unsigned long amount = check(entry);
#endif
    balance += amount;
    pthread_mutex_unlock(&ledger_lock);
}

static void *clerk(void *unused)
{
    for (unsigned long entry = 0; entry < ENTRIES; entry++)
        post(entry);
    return unused;
}

int main(void)
{
    pthread_t clerks[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&clerks[i], NULL, clerk, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(clerks[i], NULL);
    printf("The balance is %lu.\n", balance);
    return 0;
}
