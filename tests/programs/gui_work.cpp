/*
 * gui_work SECONDS: a worker thread runs first and calls parse() from two places; then the main
 * thread runs a template's loop for SECONDS. Two of its names are markup.
 */
#include <map>
#include <pthread.h>
#include <stdlib.h>
#include <string>

#include "spin.h"

extern "C" KEEP void parse(double seconds)
{
    SPIN(seconds);
}

extern "C" KEEP void load()
{
    parse(0.05);
    NOT_A_TAIL_CALL();
}

extern "C" KEEP void step()
{
    parse(0.15);
    NOT_A_TAIL_CALL();
}

static void *work(void *)
{
    pthread_setname_np(pthread_self(), "<b id=x>worker");
    load();
    step();
    return nullptr;
}

namespace shop
{
template <typename T> struct Stock {
    static KEEP void count(double seconds)
    {
        SPIN(seconds); // </script><img id=x src=x> is only a remark
    }
};
} // namespace shop

int main(int count, char **arguments)
{
    pthread_t worker;
    pthread_create(&worker, nullptr, work, nullptr);
    pthread_join(worker, nullptr);
    shop::Stock<std::map<std::string, int>>::count(count > 1 ? atof(arguments[1]) : 0.1);
    return 0;
}
