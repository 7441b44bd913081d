#include "collect/data_objects.h"

#include <search.h>

/* Below the stack pointer: the red zone, and a frame that is being made. */
#define STACK_MARGIN (4 * KIB)
#define LARGEST_STACK (1024 * MIB)

/* A site is these, from the innermost, and then one whose address is how the stack ends. */
struct site_frame {
    struct module *module;
    uint64_t address;
};

struct heap_block {
    uint64_t start, end;
    uint32_t site;
};

/* Blocks that overlap are equal. */
static int by_place(const void *a, const void *b)
{
    const struct heap_block *left = a, *right = b;
    return (left->start >= right->end) - (left->end <= right->start);
}

static void **heap_of(struct data_objects *objects, uint32_t pid)
{
    uint32_t *index = map_slot(&objects->heap_by_pid, pid);
    if (*index == NONE)
        *index = vector_push(&objects->heaps, nullptr);
    return &objects->heaps.items[*index];
}

static struct heap_block *find_block(void **heap, uint64_t start, uint64_t end)
{
    struct heap_block **found = tfind(&(struct heap_block){start, end, 0}, heap, by_place);
    return found ? *found : nullptr;
}

static void remove_blocks(void **heap, uint64_t start, uint64_t end)
{
    for (struct heap_block *block; (block = find_block(heap, start, end)); free(block))
        tdelete(block, heap, by_place);
}

static uint32_t site_of(struct data_objects *objects, const struct stack_tree *tree,
                        enum stack_end end)
{
    AUTO_VECTOR VECTOR(struct site_frame) frames = {};
    vector_for (frame, &tree->frames) {
        const struct location *location = &tree->locations.items[*frame];
        location->module->is_pinned = true;
        vector_push(&frames, {location->module, location->address});
    }
    vector_push(&frames, {nullptr, end});
    return intern(&objects->sites, frames.items, frames.count * sizeof *frames.items);
}

static uint32_t node_of_site(const struct data_objects *objects, struct stack_tree *tree,
                             uint32_t site)
{
    const struct site_frame *frame = interned(&objects->sites, site);
    for (tree->frames.count = 0; frame->module; frame++)
        vector_push(&tree->frames, stack_tree_location(tree, frame->module, frame->address));
    return stack_tree_commit(tree, (uint32_t)frame->address);
}

void data_objects_allocate(struct data_objects *objects, const struct stack_tree *tree,
                           enum stack_end end, uint32_t pid, uint64_t address, uint64_t size)
{
    if (address + size <= address)
        return;
    struct heap_block *block = allocate(1, sizeof *block);
    *block = (struct heap_block){address, address + size, site_of(objects, tree, end)};
    void **heap = heap_of(objects, pid);
    remove_blocks(heap, block->start, block->end); /* whose release was missed */
    tsearch(block, heap, by_place);
}

void data_objects_free(struct data_objects *objects, uint32_t pid, uint64_t address)
{
    remove_blocks(heap_of(objects, pid), address, MAX(address + 1, address));
}

void data_objects_forget_heap(struct data_objects *objects, uint32_t pid)
{
    uint32_t index = map_get(&objects->heap_by_pid, pid);
    if (index != NONE)
        tdestroy(TAKE(objects->heaps.items[index]), free);
}

static bool name_object(struct data_objects *objects, struct stack_tree *tree,
                        const struct process *process, struct access_row *access)
{
    const struct heap_block *block =
        find_block(heap_of(objects, process->pid), access->address, access->address + 1);
    if (block) {
        access->site = node_of_site(objects, tree, block->site);
        access->object_size = block->end - block->start;
        return true;
    }
    struct global global;
    if (!global_find(&process->space, access->address, &global))
        return false;
    bool is_agents = code_role_of(global.module) == CODE_AGENT;
    access->object = recorder_text(tree->recorder, is_agents ? "[Dwell's agent]" : global.name ?: "[static data]");
    access->module = recorder_text(tree->recorder, path_name(global.module->record.path));
    access->object_size = global.size;
    return true;
}

/* The copy stops at a page that is not resident, but the rules tell where the last frame ends. */
static bool is_on_stack(const struct stack_tree *tree, const struct capture *capture,
                        uint64_t address)
{
    uint64_t start = capture->stack.runtime_address;
    uint64_t unwound = capture->registers.values[REGISTER_CFA] - start;
    uint64_t size =
        MAX(capture->stack.bytes.size, tree->has_switched || unwound > LARGEST_STACK ? 0 : unwound);
    return start && address + STACK_MARGIN - start < STACK_MARGIN + size;
}

void data_objects_record(struct data_objects *objects, struct stack_tree *tree,
                         const struct process *process, const struct capture *capture,
                         struct access_row access)
{
    bool is_kernels = access.address >> 63;
    bool is_stack = is_on_stack(tree, capture, access.address);
    access.address = is_kernels ? 0 : access.address;
    access.site = NONE;
    if (!access.address || !name_object(objects, tree, process, &access))
        access.object = recorder_text(tree->recorder, is_kernels ? "[kernel]"
                                                      : is_stack ? "[stack]"
                                                                 : "[unknown]");
    recorder_add_row(tree->recorder, SERIES_ACCESSES, &access);
}

void data_objects_deinit(struct data_objects *objects)
{
    vector_for (heap, &objects->heaps)
        tdestroy(*heap, free);
    vector_deinit(&objects->heaps);
    intern_table_deinit(&objects->sites);
    map_deinit(&objects->heap_by_pid);
}
