// The standard library's locks. Each is held, or its value withheld, for 50 ms.
#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include "spin.h"

using namespace std::chrono_literals;

namespace store
{
std::mutex index_lock;
std::shared_mutex cache_lock;
} // namespace store

KEEP void rebuild(std::mutex &own, std::promise<void> &locked, std::promise<int> &answer)
{
    std::lock_guard<std::mutex> third(own);
    {
        std::unique_lock<std::shared_mutex> second(store::cache_lock);
        {
            std::lock_guard<std::mutex> first(store::index_lock);
            locked.set_value();
            std::this_thread::sleep_for(50ms);
        }
        std::this_thread::sleep_for(50ms);
    }
    std::this_thread::sleep_for(50ms);
    answer.set_value(0);
    std::this_thread::sleep_for(50ms);
}

KEEP int query(std::mutex &own, std::future<int> answer)
{
    std::lock_guard<std::mutex> first(store::index_lock);
    std::shared_lock<std::shared_mutex> second(store::cache_lock);
    int value = answer.get();
    std::lock_guard<std::mutex> third(own);
    return value;
}

int main()
{
    auto own = std::make_unique<std::mutex>();
    std::promise<void> locked;
    std::promise<int> answer;
    std::thread thread([&] { rebuild(*own, locked, answer); });
    locked.get_future().wait();
    int value = query(*own, answer.get_future());
    thread.join();
    return value;
}
