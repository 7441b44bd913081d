#include "remote/link.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ioctl.h>

#include "base/file.h"

#define HEARTBEAT SECOND
#define READ_SIZE (64 * KIB)
#define LARGEST_MESSAGE (8 * MIB)

void link_init(struct link *link, int in, int out)
{
    *link = (struct link){in, out, .last_heard = clock_now()};
    fcntl(in, F_SETFL, O_NONBLOCK);
    fcntl(out, F_SETFL, O_NONBLOCK);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        link->streams[i].descriptor = -1;
}

static void close_stream(struct stream *stream)
{
    close_at(&stream->descriptor);
    stream->descriptor = -1;
    vector_deinit(&stream->pending);
}

void link_deinit(struct link *link)
{
    close_at(&link->in);
    close_at(&link->out);
    vector_deinit(&link->received);
    vector_deinit(&link->unsent);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        close_stream(&link->streams[i]);
}

void link_send(struct link *link, enum message_type type, struct bytes payload)
{
    uint32_t head[] = {type, (uint32_t)payload.size};
    buffer_append(&link->unsent, head, sizeof head);
    buffer_append(&link->unsent, payload.data, payload.size);
    link->last_sent = clock_now();
}

void link_send_buffer(struct link *link, enum message_type type, struct buffer *payload)
{
    link_send(link, type, buffer_bytes(payload));
    payload->count = 0;
}

void link_send_numbers(struct link *link, enum message_type type, const uint64_t *numbers,
                       size_t count)
{
    AUTO_BUFFER struct buffer payload = {};
    buffer_varints(&payload, numbers, count);
    link_send_buffer(link, type, &payload);
}

ssize_t read_some(int descriptor, struct buffer *out)
{
    vector_reserve(out, READ_SIZE);
    ssize_t size = read(descriptor, out->items + out->count, READ_SIZE);
    out->count += (size_t)MAX(size, 0);
    return size < 0 && errno != EAGAIN && errno != EINTR ? 0 : size;
}

static void drop_start(struct buffer *buffer, size_t size)
{
    buffer->count -= size;
    if (size)
        memmove(buffer->items, buffer->items + size, buffer->count);
}

/* Writes pieces of at most that size while there is room. Gives -1 if there never will be. */
static ssize_t write_some(int descriptor, struct buffer *bytes, size_t piece)
{
    struct pollfd room = {.fd = descriptor, .events = POLLOUT};
    size_t done = 0;
    while (done < bytes->count && poll(&room, 1, 0) == 1) {
        ssize_t size = write(descriptor, bytes->items + done, MIN(bytes->count - done, piece));
        if (size < 0 && errno != EAGAIN && errno != EINTR)
            return -1;
        if (size <= 0)
            break;
        done += (size_t)size;
    }
    drop_start(bytes, done);
    return (ssize_t)done;
}

static ssize_t read_source(struct link *link, size_t number)
{
    struct stream *stream = &link->streams[number];
    AUTO_BUFFER struct buffer payload = {};
    buffer_varint(&payload, number);
    ssize_t size = read_some(stream->descriptor, &payload);
    if (size >= 0)
        link_send_buffer(link, MESSAGE_STREAM_BYTES, &payload);
    stream->untaken += (size_t)MAX(size, 0);
    if (!size)
        close_stream(stream);
    return size;
}

/* A sink may be the user's terminal or pipe, which must stay in blocking mode. */
static void write_sink(struct link *link, size_t number)
{
    struct stream *stream = &link->streams[number];
    ssize_t size = write_some(stream->descriptor, &stream->pending, PIPE_BUF);
    if (size < 0)
        close_stream(stream);
    if (size)
        link_send_numbers(link, MESSAGE_STREAM_TAKEN, (uint64_t[]){number, (uint64_t)MAX(size, 0)},
                          2);
}

static struct pollfd watch_stream(struct stream *stream)
{
    if (stream->has_ended && !stream->pending.count)
        close_stream(stream);
    bool has_work = stream->is_source ? stream->untaken < LINK_WINDOW : stream->pending.count;
    return (struct pollfd){has_work ? stream->descriptor : -1, stream->is_source ? POLLIN : POLLOUT,
                           0};
}

void link_work(struct link *link, struct pollfd *others, size_t count, uint64_t longest_wait)
{
    drop_start(&link->received, link->taken);
    link->taken = 0;
    if (clock_now() - link->last_sent >= HEARTBEAT)
        link_send(link, MESSAGE_ALIVE, (struct bytes){});
    struct pollfd all[STREAM_COUNT + 2 + count], *own = all + STREAM_COUNT;
    for (size_t i = 0; i < STREAM_COUNT; i++)
        all[i] = watch_stream(&link->streams[i]);
    own[0] = (struct pollfd){link->in, POLLIN, 0};
    own[1] = (struct pollfd){link->unsent.count ? link->out : -1, POLLOUT, 0};
    for (size_t i = 0; i < count; i++)
        own[2 + i] = (struct pollfd){others[i].fd, others[i].events, 0};
    poll(all, STREAM_COUNT + 2 + count, (int)(MIN(longest_wait, HEARTBEAT / 2) / MILLISECOND));
    for (size_t i = 0; i < count; i++)
        others[i] = own[2 + i];

    for (size_t i = 0; i < STREAM_COUNT; i++) {
        if (all[i].revents && link->streams[i].is_source)
            read_source(link, i);
        else if (all[i].revents)
            write_sink(link, i);
    }
    /* What the other end said before it went is still to be read. */
    if (write_some(link->out, &link->unsent, SIZE_MAX) < 0)
        link->unsent.count = 0;
    ssize_t size = read_some(link->in, &link->received);
    if (size > 0)
        link->last_heard = clock_now();
    else if (!size || clock_now() - link->last_heard > LONGEST_SILENCE)
        link->state = link->state ?: size ? LINK_SILENT : LINK_CLOSED;
}

static void take_own(struct link *link, enum message_type type, struct cursor *in)
{
    struct stream *stream = &link->streams[cursor_index(in, STREAM_COUNT)];
    if (type == MESSAGE_STREAM_TAKEN && stream->is_source) {
        uint64_t size = cursor_varint(in);
        stream->untaken = subtract_or_zero(stream->untaken, size);
        if (!size)
            close_stream(stream);
    } else if (type == MESSAGE_STREAM_BYTES && !stream->is_source && stream->descriptor >= 0) {
        stream->has_ended |= !cursor_remaining(in);
        buffer_append(&stream->pending, in->at, cursor_remaining(in));
    }
}

bool link_next(struct link *link, enum message_type *type, struct cursor *payload)
{
    for (;;) {
        struct cursor in = cursor_at(buffer_bytes(&link->received), link->taken);
        uint32_t code = cursor_u32(&in), size = cursor_u32(&in);
        if (code > MESSAGE_GOODBYE || size > LARGEST_MESSAGE) {
            link->state = LINK_GARBLED;
            return false;
        }
        *type = code;
        *payload = cursor_over(cursor_take(&in, size));
        if (in.overrun)
            return false;
        link->taken = link->received.count - cursor_remaining(&in);
        if (*type > MESSAGE_STREAM_TAKEN)
            return true;
        take_own(link, *type, payload);
    }
}

void link_drain_sources(struct link *link)
{
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        int left = 0;
        if (link->streams[i].is_source)
            ioctl(link->streams[i].descriptor, FIONREAD, &left);
        for (ssize_t size = 1; left > 0 && size > 0; left -= (int)size)
            size = read_source(link, i);
    }
}

void link_drain_sinks(struct link *link)
{
    for (struct stream *stream = link->streams; stream < link->streams + STREAM_COUNT; stream++)
        if (stream->pending.count)
            (void)!file_write_all(stream->descriptor, buffer_bytes(&stream->pending));
}
