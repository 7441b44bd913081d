#include "collect/jit_files.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"

#define READ_SIZE (64 * KIB)
#define LONGEST_ENTRY (16 * KIB)
#define MOST_SYMBOLS 2000000

#define CLOCK_SLACK SECOND          /* the file grows while it is read */
#define GIVE_UP (UINT64_C(1) << 60) /* a size that leads past the end of any file */

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_HAS_PROCESSOR_CLOCK 1
#define JITDUMP_RECORD_HEAD_SIZE 16
enum {
    JIT_CODE_LOAD,
    JIT_CODE_MOVE,
};

static bool read_more(struct jit_file *file)
{
    vector_reserve(&file->unread, READ_SIZE);
    ssize_t size = pread(file->descriptor, file->unread.items + file->unread.count, READ_SIZE,
                         (off_t)file->offset);
    file->offset += (uint64_t)MAX(size, 0);
    file->unread.count += (size_t)MAX(size, 0);
    return size > 0;
}

static void discard(struct jit_file *file, uint64_t size)
{
    size_t present = MIN(size, file->unread.count);
    file->unread.count -= present;
    memmove(file->unread.items, file->unread.items + present, file->unread.count);
    file->offset += size - present;
}

static void add_symbol(const struct jit_reading *reading, struct symbol_record symbol)
{
    if (symbol.size && *symbol.name && reading->symbols->count < MOST_SYMBOLS) {
        symbol.name = arena_string(reading->names, symbol.name);
        vector_push(reading->symbols, symbol);
    }
}

static void read_line(const struct jit_reading *reading, char *line)
{
    struct symbol_record symbol = {.earliest_time = reading->last_time,
                                   .latest_time = reading->time};
    char *rest = line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0);
    symbol.start = strtoull(rest, &rest, 16);
    symbol.size = strtoull(rest, &rest, 16);
    for (char *end = rest + strlen(rest); end > rest && isspace((uint8_t)end[-1]);)
        *--end = '\0';
    symbol.name = rest + strspn(rest, " \t");
    if (symbol.name > rest)
        add_symbol(reading, symbol);
}

void jit_file_read_perf_map(struct jit_file *file, const struct jit_reading *reading, bool is_last)
{
    while (read_more(file)) {
        char *start = (char *)file->unread.items, *end = start + file->unread.count, *line = start;
        for (char *line_end; (line_end = memchr(line, '\n', (size_t)(end - line)));
             line = line_end + 1) {
            *line_end = '\0';
            read_line(reading, line);
        }
        discard(file, (size_t)((end - line > (ptrdiff_t)LONGEST_ENTRY ? end : line) - start));
    }
    if (is_last)
        read_line(reading, buffer_as_string(&file->unread));
}

/* Few runtimes move code, so the index is made when one does. */
static const char *name_at(struct jit_file *file, const struct symbol_records *symbols,
                           uint64_t start)
{
    for (; file->symbols_indexed < symbols->count; file->symbols_indexed++)
        *map_slot(&file->symbol_by_start, symbols->items[file->symbols_indexed].start) =
            file->symbols_indexed;
    uint32_t index = map_get(&file->symbol_by_start, start);
    return index == NONE ? "" : symbols->items[index].name;
}

static void read_code_record(struct jit_file *file, const struct jit_reading *reading,
                             uint32_t type, uint64_t clock, struct cursor *in)
{
    struct symbol_record symbol = {
        .earliest_time = reading->last_time, .latest_time = reading->time, .name = ""};
    /* The clock is the writer's choice. A time outside this run is from some other clock. */
    if (!file->has_own_clock && clock >= reading->origin &&
        clock - reading->origin <= reading->time + CLOCK_SLACK)
        symbol.earliest_time = symbol.latest_time = clock - reading->origin;
    cursor_take(in, 2 * sizeof(uint32_t) + sizeof(uint64_t)); /* the process, thread and mapping */
    uint64_t old_start = type == JIT_CODE_MOVE ? cursor_u64(in) : 0;
    symbol.start = cursor_u64(in);
    symbol.size = cursor_u64(in);
    cursor_u64(in); /* its index */
    if (type == JIT_CODE_LOAD)
        symbol.name = cursor_string(in);
    else
        symbol.name = name_at(file, reading->symbols, old_start);
    if (!in->overrun)
        add_symbol(reading, symbol);
}

/* Gives the size of what was read; 0 if more bytes are needed. The code itself is not waited for.
 */
static uint64_t read_jitdump_entry(struct jit_file *file, const struct jit_reading *reading,
                                   struct cursor in)
{
    size_t available = cursor_remaining(&in);
    if (available < (file->is_past_header ? JITDUMP_RECORD_HEAD_SIZE : JITDUMP_HEADER_SIZE))
        return 0;
    if (!file->is_past_header) {
        uint32_t magic = cursor_u32(&in);
        cursor_u32(&in);
        uint32_t size = cursor_u32(&in);
        cursor_take(&in, 3 * sizeof(uint32_t) + sizeof(uint64_t));
        file->has_own_clock = cursor_u64(&in) & JITDUMP_HAS_PROCESSOR_CLOCK;
        file->is_past_header = true;
        return magic == JITDUMP_MAGIC ? MAX(size, JITDUMP_HEADER_SIZE) : GIVE_UP;
    }
    uint32_t type = cursor_u32(&in), size = cursor_u32(&in);
    uint64_t clock = cursor_u64(&in);
    if (size < JITDUMP_RECORD_HEAD_SIZE)
        return GIVE_UP;
    if (type > JIT_CODE_MOVE)
        return size;
    if (available < MIN(size, LONGEST_ENTRY))
        return 0;
    struct cursor body =
        cursor_over(cursor_take(&in, MIN(size, available) - JITDUMP_RECORD_HEAD_SIZE));
    read_code_record(file, reading, type, clock, &body);
    return size;
}

void jit_file_read_jitdump(struct jit_file *file, const struct jit_reading *reading)
{
    while (read_more(file)) {
        uint64_t done = 0, size;
        while ((
            size = read_jitdump_entry(file, reading, cursor_at(buffer_bytes(&file->unread), done))))
            done += size;
        discard(file, done);
    }
}

void jit_file_close(struct jit_file *file)
{
    close_at(&file->descriptor);
    vector_deinit(&file->unread);
    map_deinit(&file->symbol_by_start);
    *file = (struct jit_file){.descriptor = -1};
}
