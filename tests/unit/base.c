#include "base/cursor.h"
#include "base/file.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"
#include "unit.h"

TEST(a_map_agrees_with_an_array)
{
    enum {
        KEYS = 500
    };
    AUTO_FREE uint32_t *model = allocate_indexes(KEYS);
    CLEANUP(map_deinit) struct map map = {};
    for (uint32_t step = 0; step < 50000; step++) {
        uint64_t key = random_below(KEYS);
        assert_int_equal(map_get(&map, key << 20), model[key]);
        model[key] = random_below(2) ? step : NONE;
        if (model[key] == NONE)
            map_remove(&map, key << 20);
        else
            *map_slot(&map, key << 20) = step;
    }
}

TEST(sorting_is_ordered_and_stable)
{
    for (size_t count = 0; count < 3000; count = count * 2 + 1) {
        AUTO_VECTOR VECTOR(struct {
            uint64_t key;
            uint64_t place;
        }) list = {};
        uint64_t places = 0;
        for (size_t i = 0; i < count; i++)
            vector_push(&list, {random_below(40) << random_below(60), i});
        vector_sort_by_leading_key(&list);
        for (size_t i = 0; i < count; i++) {
            places += list.items[i].place + 1;
            assert_true(!i || (COMPARE(list.items[i - 1].key, list.items[i].key)
                                   ?: COMPARE(list.items[i - 1].place, list.items[i].place)) < 0);
        }
        assert_int_equal(places, count * (count + 1) / 2);
    }
}

TEST(varints_are_leb128)
{
    /* The examples of DWARF 5, section 7.6. */
    AUTO_BUFFER struct buffer out = {};
    buffer_varint(&out, 12857);
    buffer_signed_varint(&out, -129);
    buffer_signed_varint(&out, 127);
    assert_memory_equal(out.items, "\xb9\x64\xff\x7e\xff\x00", 6);

    for (int i = 0; i < 2000; i++) {
        int64_t value = (int64_t)random_below(0) >> random_below(64);
        out.count = 0;
        buffer_signed_varint(&out, value);
        buffer_varint(&out, (uint64_t)value);
        struct cursor in = cursor_over(buffer_bytes(&out));
        assert_int_equal(cursor_signed_varint(&in), value);
        assert_int_equal(cursor_varint(&in), value);
        assert_false(in.overrun);
        cursor_u8(&in);
        assert_true(in.overrun);
    }
}

TEST(paths_are_joined_by_their_text)
{
    static const char *const cases[][3] = {
        {"/a/b", "../c/./d.h", "/a/c/d.h"},
        {"/a", "/b//c", "/b/c"},
        {"./nptl", "../sysdeps/x.h", "sysdeps/x.h"},
        {"a", "../../b/../c", "../c"},
        {"", "x.c", "x.c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *path = path_join(cases[i][0], cases[i][1]);
        assert_string_equal(path, cases[i][2]);
    }
}

TEST(wide_characters_take_two_columns)
{
    assert_int_equal(text_width("aé漢"), 4);
    assert_int_equal(text_fitting("aé漢", 3), strlen("aé"));
}
