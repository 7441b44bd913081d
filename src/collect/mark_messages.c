#include "collect/mark_messages.h"

#include "agent/wire.h"

/* Pausing leaves out the part of a span that came before the pause's end. */
static void add_span(struct pipeline *pipeline, struct thread *thread, enum marked_kind kind,
                     const struct wire_mark *mark, const char *name)
{
    uint64_t end =
        MIN(subtract_or_zero(mark->begin + mark->span, pipeline->origin), pipeline->tasks.now);
    uint64_t begin = MIN(subtract_or_zero(mark->begin, pipeline->origin), end);
    if (pipeline->waits.is_paused || (kind == MARKED_FRAME && begin < pipeline->waits.counts_from))
        return;
    begin = MIN(MAX(begin, pipeline->waits.counts_from), end);
    row_buffer_add(&pipeline->rows, SERIES_MARKED_SPANS,
                   &(struct marked_row){begin, end - begin,
                                        tasks_record_id(&pipeline->tasks, thread), kind,
                                        recorder_text(&pipeline->recorder, name), end - begin, 1});
}

void decode_mark(struct pipeline *pipeline, struct thread *thread, uint64_t time, struct bytes body)
{
    struct cursor in = cursor_over(body);
    struct wire_mark mark;
    cursor_read(&in, &mark, sizeof mark);
    const char *name = cursor_string(&in), *current_task = cursor_string(&in);
    if (in.overrun)
        return;
    switch (mark.kind) {
    case MARK_TASK_END:
        add_span(pipeline, thread, MARKED_TASK, &mark, name);
        [[fallthrough]];
    case MARK_TASK_BEGIN:
        thread->marked_task.count = 0;
        buffer_text(&thread->marked_task, current_task);
        break;
    case MARK_OVERLAPPED_TASK:
        add_span(pipeline, thread, MARKED_TASK, &mark, name);
        break;
    case MARK_EVENT:
    case MARK_FRAME:
        add_span(pipeline, thread, mark.kind == MARK_EVENT ? MARKED_EVENT : MARKED_FRAME, &mark,
                 name);
        break;
    case MARK_COUNTER:
        row_buffer_add(&pipeline->rows, SERIES_MARKED_COUNTERS,
                       (uint64_t[]){time, tasks_record_id(&pipeline->tasks, thread),
                                    recorder_text(&pipeline->recorder, name), mark.value});
        break;
    case MARK_THREAD_NAME:
        thread->has_given_name = false;
        tasks_rename(&pipeline->tasks, thread, name);
        thread->has_given_name = true;
        break;
    case MARK_OBJECT_NAME:
        wait_log_name_object(&pipeline->waits, thread->process, mark.value, name);
        break;
    case MARK_CODE:
        pipeline_name_code(pipeline, thread->process,
                           (struct symbol_record){0, mark.value, mark.size, time, time, name});
        break;
    case MARK_PAUSE:
    case MARK_RESUME:
        pipeline->asked_to = mark.kind == MARK_PAUSE ? ASKED_TO_PAUSE : ASKED_TO_RESUME;
        break;
    default:
        break;
    }
}
