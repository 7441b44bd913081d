// Plenty of inlined library code.
#include <algorithm>
#include <cstdio>
#include <map>
#include <string>
#include <vector>

int main()
{
    std::map<std::string, std::vector<int>> index;
    for (int i = 0; i < 900000; i++)
        index[std::to_string(i * 7919L % 5003) + " takes a heap block"].push_back(i * 31 % 1009);
    long total = 0;
    for (auto &entry : index) {
        std::sort(entry.second.begin(), entry.second.end(),
                  [](int a, int b) { return a % 97 < b % 97; });
        total += entry.second[0];
    }
    std::printf("%ld\n", total);
}
