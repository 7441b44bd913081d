#include "remote/fetcher.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "result/folder.h"

#define IDENTITY_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

static void forget_file(struct fetcher *fetcher)
{
    if (fetcher->draft) {
        close_at(&fetcher->descriptor);
        unlink(fetcher->draft);
    }
    free(TAKE(fetcher->draft));
    free(TAKE(fetcher->path));
}

void fetcher_deinit(struct fetcher *fetcher)
{
    if (fetcher->is_checking)
        pthread_join(fetcher->checker, nullptr);
    forget_file(fetcher);
    intern_table_deinit(&fetcher->identities);
    string_vector_deinit(&fetcher->paths);
}

void fetcher_consider(void *context, const struct module_record *module)
{
    struct fetcher *fetcher = context;
    const char *identity = module->identity;
    /* An identity becomes a file's name. */
    if (*identity && !identity[strspn(identity, IDENTITY_CHARACTERS)] && !module->unread &&
        intern_string(&fetcher->identities, identity) == fetcher->paths.count)
        vector_push(&fetcher->paths, string_copy(module->path));
}

static void *check(void *context)
{
    struct fetcher *fetcher = context;
    bool is_here =
        fetcher->host_has(fetcher->context, fetcher->checked_identity, fetcher->checked_path);
    return is_here ? nullptr : fetcher;
}

bool fetcher_work(struct fetcher *fetcher, struct link *link)
{
    void *is_lacking = nullptr;
    if (fetcher->is_checking && pthread_tryjoin_np(fetcher->checker, &is_lacking) != 0)
        return true;
    if (is_lacking) {
        AUTO_BUFFER struct buffer wish = {};
        buffer_string(&wish, fetcher->checked_identity);
        buffer_string(&wish, fetcher->checked_path);
        link_send_buffer(link, MESSAGE_WANT_FILE, &wish);
    }
    fetcher->is_checking = false;
    if (fetcher->checked == fetcher->paths.count)
        return false;
    fetcher->checked_identity = interned(&fetcher->identities, (uint32_t)fetcher->checked);
    fetcher->checked_path = fetcher->paths.items[fetcher->checked++];
    fetcher->is_checking = pthread_create(&fetcher->checker, nullptr, check, fetcher) == 0;
    return true;
}

/* The copy is no more readable than the original. */
static struct error *start_file(struct fetcher *fetcher, struct cursor *in)
{
    const char *identity = cursor_string(in);
    mode_t mode = (cursor_varint(in) & 0044) | 0600;
    if (!intern_has(&fetcher->identities, identity))
        return nullptr;
    AUTO_FREE char *folder = result_path(fetcher->result, RESULT_BINARIES);
    TRY(folder_make(folder, 0777));
    fetcher->path = path_within(folder, identity);
    fetcher->draft = file_draft_path(fetcher->path);
    fetcher->descriptor = open(fetcher->draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return fetcher->descriptor < 0 ? error_from_errno("cannot write %s", fetcher->path) : nullptr;
}

static struct error *add_to_file(struct fetcher *fetcher, struct bytes bytes)
{
    bool is_good = bytes.size ? file_write_all(fetcher->descriptor, bytes)
                              : rename(fetcher->draft, fetcher->path) == 0;
    return is_good ? nullptr : error_from_errno("cannot write %s", fetcher->path);
}

struct error *fetcher_take(struct fetcher *fetcher, enum message_type type, struct cursor *in)
{
    bool is_start = type == MESSAGE_FILE_START, is_end = !cursor_remaining(in);
    if (is_start)
        forget_file(fetcher);
    struct error *error = is_start ? start_file(fetcher, in)
                          : fetcher->draft
                              ? add_to_file(fetcher, cursor_take(in, cursor_remaining(in)))
                              : nullptr;
    if (error || is_end)
        forget_file(fetcher);
    return error;
}
