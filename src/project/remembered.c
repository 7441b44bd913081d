#include "project/remembered.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "result/container.h"
#include "result/folder.h"

/* Named after the recording's first chunk, which stays the same when the result grows or moves. */
static char *memory_path(const char *result)
{
    AUTO_FREE char *path = result_first_recording(result);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    if (failed(mapped_file_init(&file, path)))
        return nullptr;
    AUTO_FREE char *hash = content_hash(container_first_chunk(file.bytes));
    AUTO_FREE char *name = string_format("search-folders/%s", hash);
    return user_file_path(USER_STATE, name);
}

void recall_search_folders(struct search_plan *plan, const char *result)
{
    AUTO_FREE char *path = memory_path(result);
    CLEANUP(mapped_file_deinit) struct mapped_file file = {};
    if (!path || failed(mapped_file_init(&file, path)))
        return;
    /* A folder that has since gone is passed over. */
    for (struct cursor in = cursor_over(file.bytes); cursor_remaining(&in);)
        error_destroy(search_plan_add(plan, cursor_string(&in), SEARCH_ALL));
}

void remember_search_folders(const struct search_plan *plan, const char *result)
{
    AUTO_FREE char *path = memory_path(result);
    AUTO_BUFFER struct buffer list = {};
    vector_for (folder, &plan->folders) {
        AUTO_FREE char *option = search_folder_option(folder);
        buffer_string(&list, option);
    }
    struct bytes contents = buffer_bytes(&list);
    if (path)
        error_destroy(user_file_replace(path, &contents, 1));
}
