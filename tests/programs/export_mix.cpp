/* Functions that an export could confuse, each with a known time, in two threads. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include "spin.h"

extern "C" void other_file(void);
extern "C" void library(void);

KEEP void overloaded(int)
{
    SPIN(0.05);
}

KEEP void overloaded(double)
{
    SPIN(0.15);
}

ALWAYS_INLINE void inlined()
{
    SPIN(0.2);
}

KEEP void host()
{
    inlined();
    NOT_A_TAIL_CALL();
}

extern "C" {
static KEEP void helper()
{
    SPIN(0.05);
}

static KEEP void twin()
{
    SPIN(0.05);
}
}

static KEEP void *worker(void *name)
{
    pthread_setname_np(pthread_self(), static_cast<const char *>(name));
    host();
    return nullptr;
}

static KEEP void use_kernel()
{
    static char bytes[1 << 16];
    int source = open("/dev/urandom", O_RDONLY);
    for (double end = thread_seconds() + 0.05; thread_seconds() < end;)
        if (read(source, bytes, sizeof bytes) < 0)
            return;
}

int main(int, char **arguments)
{
    overloaded(1);
    overloaded(1.0);
    pthread_t thread;
    pthread_create(&thread, nullptr, worker, arguments[1]);
    pthread_join(thread, nullptr);
    helper();
    other_file();
    twin();
    library();
    use_kernel();
    return 0;
}
