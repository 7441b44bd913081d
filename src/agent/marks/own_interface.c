/* What include/dwell.h calls. */
#include "agent/marks/marks.h"

#define DWELL_DISABLE
#include "../../../include/dwell.h"

EXPORTED void dwell_mark_1(int call, const char *name, double value)
{
    if (!marks_start())
        return;
    name = name ? marks_keep(name, SIZE_MAX) : nullptr;
    switch (call) {
    case DWELL_CALL_TASK_BEGIN:
        mark_task_begin(name);
        break;
    case DWELL_CALL_TASK_END:
        mark_task_end();
        break;
    case DWELL_CALL_FRAME_BEGIN:
        mark_span_begin(MARK_FRAME, name, name, 0);
        break;
    case DWELL_CALL_FRAME_END:
        mark_span_end(MARK_FRAME, name, 0);
        break;
    case DWELL_CALL_EVENT:
        mark_tell((struct wire_mark){.kind = MARK_EVENT}, name);
        break;
    case DWELL_CALL_COUNTER:
        mark_counter(name, value);
        break;
    case DWELL_CALL_THREAD_NAME:
        mark_tell((struct wire_mark){.kind = MARK_THREAD_NAME}, name);
        break;
    case DWELL_CALL_PAUSE:
    case DWELL_CALL_RESUME:
        mark_tell((struct wire_mark){.kind = call == DWELL_CALL_PAUSE ? MARK_PAUSE : MARK_RESUME},
                  nullptr);
        break;
    default:
        break;
    }
}
