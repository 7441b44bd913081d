#include "../fuzz/targets.h"
#include "unit.h"

#define FINDINGS FUZZ_SOURCE "/tests/fuzz/findings"

/* A file is named TARGET.WHAT: a fault that it showed, or "reach" for new code. The sanitizers end
 * the run at a fault. */
TEST(what_the_fuzzer_found_is_survived)
{
    CLEANUP(string_vector_deinit) string_vector names = folder_list(FINDINGS);
    assert_true(names.count > 0);
    vector_for (name, &names) {
        AUTO_FREE char *path = path_within(FINDINGS, *name);
        AUTO_FREE char *target_name = string_copy_part(*name, strcspn(*name, "."));
        CLEANUP(mapped_file_deinit) struct mapped_file file = {};
        const struct fuzz_target *target = fuzz_target_named(target_name);
        assert_non_null(target);
        assert_null(mapped_file_init(&file, path));
        target->run(file.bytes);
    }
}
