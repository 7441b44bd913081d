#include "import/perf_import.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/text.h"
#include "import/binaries.h"
#include "import/perf_stream.h"
#include "import/replay.h"
#include "result/folder.h"
#include "result/liveness.h"

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define OLDEST_MAGIC "PERFFILE"
#define MAGIC_SIZE 8
#define PIPE_HEADER_SIZE 16
#define PIECE_SIZE MIB
#define RESIDENT_SIZE (64 * MIB)
#define RECORDS_PER_FLUSH 65536

struct import {
    const struct import_request *request;
    const char *name; /* for messages */
    VECTOR(struct mapped_file) files;
    struct perf_header header;
    struct perf_stream stream;
    struct binary_finder finder;
    struct pipeline pipeline;
    struct replay replay;
    struct run_facts facts;
    struct arena strings;
    uint64_t records;
    bool is_whole;
    struct error *write_error;
};

static bool has_magic(struct bytes start, const char *magic)
{
    return start.size >= MAGIC_SIZE && memcmp(start.data, magic, MAGIC_SIZE) == 0;
}

/* With --threads, perf writes a folder: the header is in "data", and the records in "data.N". */
static char *first_file(const char *path)
{
    return is_folder(path) ? path_within(path, "data") : string_copy(path);
}

bool is_perf_data(const char *path)
{
    struct stat status;
    if (equal(path, "-") ||
        (stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))))
        return true;
    AUTO_FREE char *first = first_file(path);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    return !failed(mapped_file_init(&file, first)) &&
           (has_magic(file.bytes, MAGIC) || has_magic(file.bytes, SWAPPED_MAGIC) ||
            has_magic(file.bytes, OLDEST_MAGIC));
}

static struct error *check_start(const struct import *import, struct bytes start, bool *is_piped)
{
    struct cursor in = cursor_at(start, MAGIC_SIZE);
    *is_piped = cursor_u64(&in) == PIPE_HEADER_SIZE;
    if (has_magic(start, SWAPPED_MAGIC) || has_magic(start, OLDEST_MAGIC))
        return error_new("%s is a perf.data file %s, which Dwell does not import.\n"
                         "Read it with: perf report",
                         import->name,
                         has_magic(start, OLDEST_MAGIC) ? "from before Linux 3.4"
                                                        : "from a big-endian machine");
    if (!has_magic(start, MAGIC))
        return error_new(
            "%s is %s.\nPipe a recording in: perf record -o - PROGRAM | dwell import -",
            import->name, start.size ? "not perf data" : "empty");
    return nullptr;
}

static void flush(struct import *import, const struct end_record *end)
{
    struct pipeline *pipeline = &import->pipeline;
    if (!import->write_error)
        import->write_error = pipeline_flush(pipeline, pipeline->progress.time,
                                             pipeline->progress.cpu_time, UINT64_MAX, end);
    import->stream.is_damaged |= import->write_error != nullptr;
}

static void deliver(void *context, uint32_t event, uint64_t time, struct bytes record)
{
    struct import *import = context;
    /* By now even a pipe has said where it is from. */
    if (!import->records) {
        import->finder.is_from_here = is_running_kernel(&import->header);
        import->finder.lacks_origin = !import->header.release;
    }
    import->replay.is_from_here = import->finder.is_from_here;
    replay_record(&import->replay, event, time, record);
    if (++import->records % RECORDS_PER_FLUSH == 0)
        flush(import, nullptr);
}

static void feed_file(struct import *import, struct bytes records)
{
    for (struct cursor in = cursor_over(records); cursor_remaining(&in);) {
        perf_stream_feed(&import->stream,
                         cursor_take(&in, MIN(cursor_remaining(&in), RESIDENT_SIZE)), true);
        /* Pages that were read would count as memory in use. Those needed again come back. */
        vector_for (file, &import->files)
            madvise((void *)file->bytes.data, file->bytes.size, MADV_DONTNEED);
    }
    import->is_whole &= perf_stream_end_file(&import->stream);
}

static struct error *read_mapped(struct import *import, struct bytes file)
{
    bool is_piped;
    TRY(check_start(import, file, &is_piped));
    struct bytes records = {file.data + PIPE_HEADER_SIZE, file.size - PIPE_HEADER_SIZE};
    struct error *error =
        is_piped ? nullptr : perf_header_read(&import->header, file, &records, &import->is_whole);
    if (error) {
        struct error *worded =
            error_new("%s is a perf.data file, but %s.\nCopy or record it again.", import->name,
                      error->message);
        error_destroy(error);
        return worded;
    }
    feed_file(import, records);
    return nullptr;
}

static struct error *map_file(struct import *import, const char *path)
{
    struct mapped_file file;
    TRY(mapped_file_init(&file, path));
    vector_push(&import->files, file);
    import->finder.latest_date = from_timespec(file.status.st_mtim);
    return nullptr;
}

static struct error *read_files(struct import *import)
{
    const char *path = import->request->path;
    AUTO_FREE char *first = first_file(path);
    TRY(map_file(import, first));
    CLEANUP(string_vector_deinit) string_vector names = folder_list(path);
    vector_for (name, &names) {
        AUTO_FREE char *part = path_within(path, *name);
        if (starts_with(*name, "data."))
            TRY(map_file(import, part));
    }
    import->stream.ignores_rounds = import->files.count > 1;
    TRY(read_mapped(import, import->files.items[0].bytes));
    for (size_t i = 1; i < import->files.count; i++)
        feed_file(import, import->files.items[i].bytes);
    return nullptr;
}

/* Appends what there is; false at the end. */
static bool read_more(int descriptor, struct buffer *bytes)
{
    vector_reserve(bytes, PIECE_SIZE);
    ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, bytes->items + bytes->count, PIECE_SIZE));
    bytes->count += (size_t)MAX(size, 0);
    return size > 0;
}

static struct error *read_pipe(struct import *import, int descriptor, struct buffer *bytes)
{
    if (isatty(descriptor))
        return error_new("nothing is piped in.\nUse: perf record -o - PROGRAM | dwell import -");
    fcntl(descriptor, F_SETPIPE_SZ, PIECE_SIZE);
    import->finder.latest_date = UINT64_MAX;
    while (bytes->count < PIPE_HEADER_SIZE && read_more(descriptor, bytes)) {
    }
    bool is_piped;
    TRY(check_start(import, buffer_bytes(bytes), &is_piped));
    if (!is_piped) { /* its end is needed first */
        while (read_more(descriptor, bytes)) {
        }
        return read_mapped(import, buffer_bytes(bytes));
    }
    size_t start = PIPE_HEADER_SIZE;
    do {
        perf_stream_feed(&import->stream,
                         (struct bytes){bytes->items + start, bytes->count - start}, false);
        bytes->count = start = 0;
    } while (!import->stream.is_damaged && read_more(descriptor, bytes));
    import->is_whole = perf_stream_end_file(&import->stream);
    return nullptr;
}

static struct error *read_all(struct import *import)
{
    const char *path = import->request->path;
    struct stat status;
    bool is_input = equal(path, "-");
    bool is_pipe = is_input || (stat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
                                !S_ISDIR(status.st_mode));
    AUTO_CLOSE int descriptor = is_input  ? dup(STDIN_FILENO)
                                : is_pipe ? open(path, O_RDONLY | O_CLOEXEC)
                                          : -1;
    AUTO_BUFFER struct buffer bytes = {};
    struct error *error = !is_pipe         ? read_files(import)
                          : descriptor < 0 ? error_from_errno("cannot read %s", import->name)
                                           : read_pipe(import, descriptor, &bytes);
    perf_stream_finish(&import->stream);
    if (!error && !import->header.events.count)
        return error_new("%s ends before it names an event.\nRecord it again.", import->name);
    return error;
}

/* The facts come first in a recording, and are given again now that all are known. */
static void complete_facts(struct import *import)
{
    const struct perf_header *header = &import->header;
    struct run_facts *facts = &import->facts;
    facts->command = header->command ?: import->name;
    facts->host = header->host;
    facts->system =
        header->release ? arena_format(&import->strings, "Linux %s", header->release) : "";
    facts->architecture = header->architecture;
    facts->cpu_name = header->cpu_name;
    facts->cpu_id = header->cpu_id;
    facts->cpu_count = header->cpu_count;
    if (header->date)
        facts->start_date = header->date + import->pipeline.origin - header->clock_at_date;
    vector_for (event, &header->events) {
        facts->kernel_sampled |= !event->attributes.exclude_kernel;
        facts->stack_copy_size = MAX(facts->stack_copy_size, event->attributes.sample_stack_user);
    }
    recorder_add_facts(&import->pipeline.recorder, facts);
}

static PRINTF_LIKE(2) void notify(const struct import *import, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *raw = string_vformat(format, arguments);
    va_end(arguments);
    AUTO_BUFFER struct buffer message = {};
    text_make_printable(&message, raw);
    import->request->notify(buffer_as_string(&message));
}

static void tell_what_is_missing(const struct import *import)
{
    uint64_t unreadable = import->stream.unreadable_records + import->replay.unreadable_records;
    if (!import->is_whole)
        notify(import, "%s %s. What it holds up to there is imported.", import->name,
               import->stream.is_damaged ? "is damaged" : "was never finished, or is cut short");
    if (unreadable)
        notify(import, "%" PRIu64 " damaged record%s left out.", unreadable,
               unreadable == 1 ? " is" : "s are");
    if (import->stream.trace_bytes)
        notify(import, "its hardware trace is left out. To make samples of it first: "
                       "perf inject --itrace=i100us -i FILE -o NEW");
    vector_for (name, &import->finder.unverified)
        notify(import,
               "the recording has no build ID for %s, so the file of that name in the "
               "search folders is taken on trust.",
               *name);
}

static struct error *run(struct import *import, const char *result)
{
    import->facts = (struct run_facts){
        .run_id = arena_format(&import->strings, "%" PRIx64 "-%x", clock_read(CLOCK_REALTIME),
                               (unsigned)getpid()),
        .analysis = "import",
        .sampler = SAMPLER_NAME_IMPORTED,
        .version = DWELL_VERSION,
        .interval = MILLISECOND,
        .time_unit = MICROSECOND,
    };
    liveness_describe_self(&import->facts, &import->strings);
    /* As for the whole machine, no thread's clock is to be read. */
    TRY(pipeline_init(&import->pipeline, &(struct collect_request){.is_system_wide = true}, result,
                      &import->facts, 0));
    import->pipeline.modules.find_file = binary_finder_open;
    import->pipeline.modules.finder = &import->finder;
    TRY(read_all(import));
    replay_finish(&import->replay);
    complete_facts(import);
    stack_tree_name_kernel(&import->pipeline.stacks, true);
    flush(import, import->is_whole ? &(struct end_record){.how = PROGRAM_ENDED} : nullptr);
    TRY(TAKE(import->write_error));
    tell_what_is_missing(import);
    return nullptr;
}

/* The result shows what the recording does, which may be every process of a machine. */
static struct error *keep_private(const char *path, const char *result)
{
    struct stat status, own;
    bool is_shared = stat(path, &status) == 0 && status.st_mode & S_IROTH;
    return is_shared || (stat(result, &own) == 0 && own.st_uid != geteuid()) ||
                   chmod(result, 0700) == 0
               ? nullptr
               : error_from_errno("cannot make %s private", result);
}

struct error *perf_import(const struct import_request *request, char **result, uint64_t *samples)
{
    bool was_there;
    TRY(result_create(request->result_pattern, "imp", result, &was_there));
    struct import import = {
        .request = request,
        .name = equal(request->path, "-") ? "standard input" : request->path,
        .stream = {&import.header, deliver, .context = &import},
        .finder = {.plan = request->plan},
        .replay = {.pipeline = &import.pipeline, .header = &import.header},
        .is_whole = true,
    };
    struct error *error = keep_private(request->path, *result) ?: run(&import, *result);
    *samples = import.replay.samples;
    error_destroy(import.write_error);
    replay_deinit(&import.replay);
    pipeline_deinit(&import.pipeline);
    perf_header_deinit(&import.header);
    string_vector_deinit(&import.finder.unverified);
    vector_for (file, &import.files)
        mapped_file_deinit(file);
    vector_deinit(&import.files);
    arena_deinit(&import.strings);
    if (error)
        result_abandon(*result, was_there);
    return error;
}
