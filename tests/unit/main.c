#include "base/vector.h"
#include "unit.h"

static VECTOR(struct CMUnitTest) tests;

void register_test(struct CMUnitTest test)
{
    vector_push(&tests, test);
}

uint64_t random_below(uint64_t limit)
{
    static unsigned short seed[3] = {1, 2, 3};
    uint64_t value = pair_key((uint32_t)jrand48(seed), (uint32_t)jrand48(seed));
    return limit ? value % limit : value;
}

int main(void)
{
    return _cmocka_run_group_tests("unit", tests.items, tests.count, nullptr, nullptr) != 0;
}
