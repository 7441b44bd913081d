// Templates that the compiler inlines many levels deep.
#include <cstdio>
#include <map>
#include <regex>
#include <string>

int main()
{
    const std::regex address(R"((\w+)\.(\w+)@(\w+)\.(org|com|net))");
    std::map<std::string, int> counts;
    for (int i = 0; i < 400000; i++) {
        std::string line = "from user" + std::to_string(i % 997) + ".name@example" +
                           std::to_string(i % 89) + ".org, sent today";
        std::smatch match;
        if (std::regex_search(line, match, address))
            counts[match[1].str() + match[3].str()]++;
    }
    std::printf("%zu\n", counts.size());
}
