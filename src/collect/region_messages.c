#include "collect/region_messages.h"

#include "base/cursor.h"

void decode_region_opener(struct agent_decoder *decoder, const struct agent_message *message,
                          struct thread *thread)
{
    struct cursor in = cursor_over(message->body);
    uint64_t place = cursor_u64(&in);
    enum stack_end end = agent_unwind(decoder, message, thread, &in);
    if (end != STACK_END_COUNT)
        region_log_open(&decoder->pipeline->regions, &decoder->pipeline->stacks, thread, place,
                        end);
}

void decode_region_entry(struct agent_decoder *, const struct agent_message *message,
                         struct thread *thread)
{
    struct cursor in = cursor_over(message->body);
    thread->waits.region_place = cursor_u64(&in);
}

void decode_region(struct agent_decoder *decoder, const struct agent_message *message,
                   struct thread *thread)
{
    struct pipeline *pipeline = decoder->pipeline;
    struct cursor in = cursor_over(message->body);
    struct wire_region region;
    cursor_read(&in, &region, sizeof region);
    uint64_t end = pipeline->tasks.now,
             begin = MIN(subtract_or_zero(region.begin, pipeline->origin), end);
    uint64_t span = end - begin, most = span * region.threads;
    region.function[sizeof region.function - 1] = '\0';
    if (!region.is_nested)
        thread->waits.region_place = 0;
    if (region.threads && !pipeline->waits.is_paused)
        row_buffer_add(
            &pipeline->rows, SERIES_REGIONS,
            &(struct region_row){begin, span, tasks_record_id(&pipeline->tasks, thread),
                                 stack_tree_place(&pipeline->stacks, thread->process, region.place),
                                 recorder_text(&pipeline->recorder, region.function),
                                 region.is_at_body, region.threads, region.is_nested != 0, span, 1,
                                 MIN(region.imbalance, most), MIN(region.lock_time, most)});
}
