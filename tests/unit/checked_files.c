#include "profile/checked_files.h"
#include "base/file.h"
#include "unit.h"

TEST(a_checked_file_is_forgotten_once_it_changes_or_is_copied)
{
    char folder[] = "/tmp/dwell-unit-XXXXXX";
    assert_non_null(mkdtemp(folder));
    setenv("XDG_CACHE_HOME", folder, true);
    const struct stat file = {.st_ino = 7, .st_size = 100 * MIB, .st_ctim = {1000, 1}};
    struct stat changed = file, copied = file;
    changed.st_ctim.tv_nsec++;
    copied.st_ino++;

    assert_false(was_checked(&file, 5));
    note_checked(&file, 5);
    assert_true(was_checked(&file, 5));
    assert_false(was_checked(&changed, 5) || was_checked(&copied, 5) ||
                 was_checked(&file, 5 + 256));
    folder_remove(folder);
}
