#include "collect/address_space.h"
#include "unit.h"

TEST(a_later_mapping_replaces_what_it_overlaps)
{
    enum {
        ADDRESSES = 200
    };
    uint64_t model[ADDRESSES] = {};
    AUTO_VECTOR struct address_space space = {};
    for (uint64_t step = 1; step < 2000; step++) {
        uint64_t start = random_below(ADDRESSES), size = random_below(step % 50 + 1);
        uint64_t end = MIN(start + size, ADDRESSES);
        address_space_insert(&space, (struct mapping){start, end, .bias = step});
        for (uint64_t address = 0; address < ADDRESSES; address++) {
            model[address] = address >= start && address < end ? step : model[address];
            const struct mapping *found = address_space_find(&space, address);
            assert_int_equal(found ? found->bias : 0, model[address]);
        }
    }
}
