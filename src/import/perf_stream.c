#include "import/perf_stream.h"

#include "base/sort.h"
#include "collect/perf_sample.h"

#define HEAD_SIZE sizeof(struct perf_event_header)
#define INFLATED_PIECE (512 * KIB)
/* Past this, a recorder that marks no rounds has its records delivered as they are. */
#define MOST_COPIED_BYTES (512 * MIB)
#define LARGEST_RECORD (64 * MIB)

static void feed_run(struct perf_stream *stream, struct record_run *run, struct bytes piece,
                     bool is_lasting);

static void deliver_up_to(struct perf_stream *stream, uint64_t time)
{
    if (!stream->waiting.count)
        return;
    vector_sort_by_leading_key(&stream->waiting);
    struct waiting_record *records = stream->waiting.items;
    size_t due = vector_count_up_to(&stream->waiting, time, time);
    for (const struct waiting_record *each = records; each < records + due; each++) {
        stream->deliver(stream->context, each->event, each->time,
                        (struct bytes){each->data, each->size});
        stream->copied_bytes -= each->is_copy ? each->size : 0;
        free(each->is_copy ? (void *)each->data : nullptr);
    }
    stream->waiting.count -= due;
    memmove(records, records + due, stream->waiting.count * sizeof *records);
}

static struct bytes copy_of(const struct perf_event_attr *layout, struct bytes record)
{
    struct perf_sample sample;
    if (perf_record_head(record).type != PERF_RECORD_SAMPLE ||
        !perf_sample_read(layout, record, &sample))
        sample = (struct perf_sample){};
    size_t room = record.size - sample.stack_space.size + sample.stack.size + sizeof(uint64_t);
    uint8_t *copy = reallocate(nullptr, room, 1);
    return (struct bytes){copy, perf_sample_compact(&sample, record, copy, room)};
}

static void add_to_waiting(struct perf_stream *stream, struct bytes record, bool is_lasting)
{
    uint32_t event = perf_header_event_of(stream->header, record);
    if (event == NONE &&
        (perf_record_head(record).type == PERF_RECORD_SAMPLE || !stream->header->events.count)) {
        stream->unreadable_records++;
        return;
    }
    uint64_t time = event == NONE ? 0 : perf_header_time_of(stream->header, event, record);
    event = event == NONE ? 0 : event;
    const struct perf_event_attr *layout = &stream->header->events.items[event].attributes;
    /* Those with no time tell what was there before; in the oldest files, only samples have one. */
    if (!time || !layout->sample_id_all) {
        stream->deliver(stream->context, event, time, record);
        return;
    }
    record = is_lasting ? record : copy_of(layout, record);
    vector_push(&stream->waiting,
                {time, record.data, (uint32_t)record.size, (uint16_t)event, !is_lasting});
    stream->latest_time = MAX(stream->latest_time, time);
    if ((stream->copied_bytes += is_lasting ? 0 : record.size) > MOST_COPIED_BYTES)
        deliver_up_to(stream, UINT64_MAX);
}

/* All the compressed records are one zstd stream, whose records may straddle them. */
static void inflate(struct perf_stream *stream, struct bytes packed)
{
    if (!stream->decompressor)
        stream->decompressor = ZSTD_createDCtx();
    AUTO_FREE uint8_t *piece = reallocate(nullptr, INFLATED_PIECE, 1);
    ZSTD_inBuffer in = {packed.data, packed.size, 0};
    for (bool is_full = true; (in.pos < in.size || is_full) && !stream->is_damaged;) {
        ZSTD_outBuffer out = {piece, INFLATED_PIECE, 0};
        bool has_failed = ZSTD_isError(ZSTD_decompressStream(stream->decompressor, &out, &in));
        feed_run(stream, &stream->inflated, (struct bytes){piece, out.pos}, false);
        stream->is_damaged |= has_failed;
        is_full = out.pos == out.size;
    }
}

static void take_record(struct perf_stream *stream, struct record_run *run, struct bytes record,
                        bool is_lasting)
{
    uint32_t type = perf_record_head(record).type;
    struct cursor in = cursor_at(record, HEAD_SIZE);
    if (type < PERF_TOOL_ATTRIBUTES) {
        add_to_waiting(stream, record, is_lasting);
    } else if (type == PERF_TOOL_END_OF_ROUND) {
        /* A round empties every CPU's ring, so none still holds what is older than the last. */
        if (!stream->ignores_rounds)
            deliver_up_to(stream, stream->latest_before_round);
        stream->latest_before_round = stream->latest_time;
    } else if (type == PERF_TOOL_AUX_TRACE) {
        stream->trace_bytes += run->to_skip = cursor_u64(&in);
    } else if (type == PERF_TOOL_TRACING_DATA) {
        run->to_skip = cursor_u32(&in);
    } else if (type == PERF_TOOL_COMPRESSED && run == &stream->plain) {
        inflate(stream, cursor_take(&in, cursor_remaining(&in)));
    } else if (type == PERF_TOOL_COMPRESSED_ALIGNED && run == &stream->plain) {
        inflate(stream, cursor_take(&in, cursor_u64(&in)));
    } else {
        perf_header_note(stream->header, record);
    }
}

/* How many bytes the record that starts so is known to need. */
static size_t size_needed(struct perf_stream *stream, struct bytes start)
{
    if (start.size < HEAD_SIZE)
        return HEAD_SIZE;
    struct perf_event_header head = perf_record_head(start);
    size_t size = head.type >= PERF_TOOL_FIRST_OF_SIMPLEPERF ? (size_t)head.misc << 16 | head.size
                                                             : head.size;
    stream->is_damaged |= size < HEAD_SIZE || size > LARGEST_RECORD;
    return size;
}

static void feed_run(struct perf_stream *stream, struct record_run *run, struct bytes piece,
                     bool is_lasting)
{
    struct buffer *unfinished = &run->unfinished;
    struct cursor in = cursor_over(piece);
    for (size_t left; (left = cursor_remaining(&in)) && !stream->is_damaged;) {
        if (run->to_skip) {
            run->to_skip -= cursor_take(&in, MIN(run->to_skip, left)).size;
            continue;
        }
        size_t size = size_needed(stream, unfinished->count ? buffer_bytes(unfinished)
                                                            : (struct bytes){in.at, left});
        if (stream->is_damaged)
            return;
        if (!unfinished->count && size <= left) {
            take_record(stream, run, cursor_take(&in, size), is_lasting);
            continue;
        }
        struct bytes part = cursor_take(&in, MIN(size - unfinished->count, left));
        buffer_append(unfinished, part.data, part.size);
        if (size_needed(stream, buffer_bytes(unfinished)) == unfinished->count) {
            take_record(stream, run, buffer_bytes(unfinished), false);
            unfinished->count = 0;
        }
    }
}

void perf_stream_feed(struct perf_stream *stream, struct bytes piece, bool is_lasting)
{
    feed_run(stream, &stream->plain, piece, is_lasting);
}

bool perf_stream_end_file(struct perf_stream *stream)
{
    bool is_whole =
        !stream->plain.unfinished.count && !stream->plain.to_skip && !stream->is_damaged;
    vector_deinit(&stream->plain.unfinished);
    vector_deinit(&stream->inflated.unfinished);
    stream->plain.to_skip = stream->inflated.to_skip = 0;
    ZSTD_freeDCtx(TAKE(stream->decompressor));
    return is_whole;
}

void perf_stream_finish(struct perf_stream *stream)
{
    perf_stream_end_file(stream);
    deliver_up_to(stream, UINT64_MAX);
    vector_deinit(&stream->waiting);
}
