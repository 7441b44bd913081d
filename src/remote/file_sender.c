#include "remote/file_sender.h"

#include "base/text.h"
#include "result/folder.h"

#define LARGEST_WHILE_COLLECTING (4 * MIB)
#define PIECE_SIZE (64 * KIB)

static void forget(struct file_sender *sender, struct wanted_file *wanted)
{
    free(wanted->identity);
    free(wanted->path);
    *wanted = sender->wanted.items[--sender->wanted.count];
}

void file_sender_deinit(struct file_sender *sender)
{
    while (sender->wanted.count)
        forget(sender, sender->wanted.items);
    vector_deinit(&sender->wanted);
    elf_file_destroy(sender->file);
}

void file_sender_add(struct file_sender *sender, struct cursor *wish)
{
    char *identity = string_copy(cursor_string(wish));
    vector_push(&sender->wanted, {identity, string_copy(cursor_string(wish)), false});
}

static struct elf_file *open_build(const char *path, const char *identity)
{
    struct elf_file *file = nullptr;
    if (!failed(elf_file_open(path, &file)) && equal(elf_file_identity(file), identity))
        return file;
    elf_file_destroy(file);
    return nullptr;
}

/* One that is not found yet may still be rescued. One that never is, finalize reports. */
static void start_next(struct file_sender *sender, struct link *link, bool is_collecting)
{
    for (size_t i = sender->wanted.count; i-- && !sender->file;) {
        struct wanted_file *wanted = &sender->wanted.items[i];
        if (wanted->waits_for_end && is_collecting)
            continue;
        AUTO_FREE char *part = path_within(RESULT_BINARIES, wanted->identity);
        AUTO_FREE char *rescued = result_path(sender->result, part);
        struct elf_file *file =
            open_build(rescued, wanted->identity) ?: open_build(wanted->path, wanted->identity);
        if (is_collecting && (!file || file->image.size > LARGEST_WHILE_COLLECTING)) {
            wanted->waits_for_end = true;
            elf_file_destroy(file);
            continue;
        }
        if (file) {
            AUTO_BUFFER struct buffer head = {};
            buffer_string(&head, wanted->identity);
            buffer_varint(&head, file->mapping.status.st_mode);
            link_send_buffer(link, MESSAGE_FILE_START, &head);
        }
        sender->file = file;
        sender->sent = 0;
        forget(sender, wanted);
    }
}

bool file_sender_work(struct file_sender *sender, struct link *link, bool is_collecting)
{
    while (link->unsent.count < LINK_WINDOW) {
        start_next(sender, link, is_collecting);
        if (!sender->file)
            break;
        struct bytes image = sender->file->image;
        struct bytes piece = {image.data + sender->sent,
                              MIN(image.size - sender->sent, PIECE_SIZE)};
        link_send(link, MESSAGE_FILE_BYTES, piece);
        sender->sent += piece.size;
        if (!piece.size)
            elf_file_destroy(TAKE(sender->file));
    }
    return sender->file || sender->wanted.count;
}
