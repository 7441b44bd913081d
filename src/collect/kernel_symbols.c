/*
 * The kernel takes over 50 ms to print /proc/kallsyms, so the table is kept in the user's cache:
 * a fingerprint, a count, the symbols by address, then their names.
 */
#include "collect/kernel_symbols.h"

#include <xxhash.h>

#include "base/cursor.h"
#include "base/sort.h"
#include "base/text.h"
#include "collect/kallsyms_excerpt.h"

#define TABLE_HEADER_SIZE (2 * sizeof(uint64_t))
/* Past this, an address is in code that the list does not show. */
#define LARGEST_FUNCTION (256 * KIB)

/* Changes with a reboot, and when a module comes or goes. */
static uint64_t fingerprint(void)
{
    AUTO_FREE char *boot = file_read_text("/proc/sys/kernel/random/boot_id");
    AUTO_FREE char *modules = file_read_text("/proc/modules");
    uint64_t hash = boot ? XXH3_64bits(boot, strlen(boot)) : 0;
    for (char *rest = modules, *line; hash && (line = strsep(&rest, "\n"));) {
        const char *address = strstr(line, " 0x");
        if (address)
            hash = XXH3_64bits_withSeed(address, strlen(address),
                                        hash ^ XXH3_64bits(line, strcspn(line, " ")));
    }
    return hash;
}

static bool adopt(struct kernel_symbols *symbols, struct bytes table, uint64_t expected)
{
    struct cursor in = cursor_over(table);
    uint64_t found = cursor_u64(&in), count = cursor_u64(&in);
    if (in.overrun || found != expected || table.data[table.size - 1] ||
        count > cursor_remaining(&in) / sizeof(struct kernel_symbol))
        return false;
    symbols->table = table;
    symbols->sorted.items = (const struct kernel_symbol *)in.at;
    symbols->sorted.count = count;
    return true;
}

static void build_table(struct buffer *table, char *text, uint64_t mark)
{
    AUTO_VECTOR VECTOR(struct kernel_symbol) list = {};
    AUTO_BUFFER struct buffer names = {};
    buffer_string(&names, "");
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        char *after;
        uint64_t address = strtoull(line, &after, 16);
        if (!address || strlen(after) < 4 || starts_with(after + 3, "__pfx_"))
            continue;
        /* BPF programs come and go within one boot, and data only marks where code ends. */
        const char *name = after + 3;
        bool is_code = strchr("tTwW", after[1]) && !strstr(name, "[bpf]") && !equal(name, "_etext");
        vector_push(&list, {address, is_code ? names.count : 0});
        if (is_code) {
            buffer_append(&names, name, strcspn(name, ".\t"));
            buffer_string(&names, "");
        }
    }
    vector_sort_by_leading_key(&list);
    uint64_t header[] = {mark, list.count};
    vector_for (symbol, &list)
        symbol->name += TABLE_HEADER_SIZE + list.count * sizeof *symbol;
    buffer_append(table, header, sizeof header);
    buffer_append(table, list.items, list.count * sizeof *list.items);
    buffer_append(table, names.items, names.count);
}

static void *load(void *argument)
{
    struct kernel_symbols *symbols = argument;
    uint64_t mark = fingerprint();
    char *text = file_read_text("/proc/kallsyms");
    build_table(&symbols->built, text, mark);
    free(text);
    struct bytes table = buffer_bytes(&symbols->built);
    adopt(symbols, table, mark);
    symbols->ready = true;
    AUTO_FREE char *path = user_file_path(USER_CACHE, "kernel-symbols");
    if (path && mark && symbols->sorted.count)
        error_destroy(user_file_replace(path, &table, 1));
    return nullptr;
}

void kernel_symbols_load_only(struct kernel_symbols *symbols, u64_vector *addresses)
{
    AUTO_FREE char *text = kallsyms_excerpt(addresses);
    symbols->built.count = symbols->sorted.count = 0;
    build_table(&symbols->built, text, 0);
    adopt(symbols, buffer_bytes(&symbols->built), 0);
}

bool kernel_symbols_poll(struct kernel_symbols *symbols)
{
    if (symbols->started)
        return symbols->ready;
    symbols->started = true;
    AUTO_FREE char *path = user_file_path(USER_CACHE, "kernel-symbols");
    if (path && !failed(mapped_file_init(&symbols->cached, path)) &&
        adopt(symbols, symbols->cached.bytes, fingerprint()))
        symbols->ready = true;
    else
        symbols->has_loader = pthread_create(&symbols->loader, nullptr, load, symbols) == 0;
    return symbols->ready;
}

void kernel_symbols_wait(struct kernel_symbols *symbols)
{
    if (symbols->has_loader)
        pthread_join(symbols->loader, nullptr);
    else if (symbols->started && !symbols->ready)
        load(symbols);
    symbols->has_loader = false;
}

const char *kernel_symbol_name(const struct kernel_symbols *symbols,
                               const struct kernel_symbol *symbol)
{
    struct cursor in = cursor_at(symbols->table, symbol->name);
    return cursor_string(&in);
}

const struct kernel_symbol *kernel_symbols_find(const struct kernel_symbols *symbols,
                                                uint64_t runtime_address)
{
    size_t before = vector_count_up_to(&symbols->sorted, address, runtime_address);
    const struct kernel_symbol *symbol = before ? &symbols->sorted.items[before - 1] : nullptr;
    if (!symbol || runtime_address - symbol->address > LARGEST_FUNCTION ||
        !*kernel_symbol_name(symbols, symbol))
        return nullptr;
    return symbol;
}

void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
    if (symbols->has_loader)
        pthread_join(symbols->loader, nullptr);
    mapped_file_deinit(&symbols->cached);
    vector_deinit(&symbols->built);
}
