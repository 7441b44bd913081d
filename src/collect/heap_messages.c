#include "collect/heap_messages.h"

#include "base/cursor.h"

void decode_heap_block(struct agent_decoder *decoder, const struct agent_message *message,
                       struct thread *thread)
{
    struct pipeline *pipeline = decoder->pipeline;
    struct cursor in = cursor_over(message->body);
    struct wire_block block;
    cursor_read(&in, &block, sizeof block);
    if (!block.size) {
        data_objects_free(&pipeline->objects, thread->process->pid, block.address);
        return;
    }
    /* A thread that allocates without pause can afford only its caller. */
    enum stack_end end = agent_unwind(decoder, message, thread, &in);
    if (end == STACK_END_COUNT)
        end = stack_tree_unwind_place(&pipeline->stacks, thread->process, block.caller);
    data_objects_allocate(&pipeline->objects, &pipeline->stacks, end, thread->process->pid,
                          block.address, block.size);
}
