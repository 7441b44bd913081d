#include "import/kernel.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/text.h"

#define KERNEL_PATH "[kernel.kallsyms]"

bool is_running_kernel(struct perf_header *header)
{
    struct bytes id = perf_header_build_id(header, KERNEL_PATH);
    if (id.size) {
        uint8_t notes[4 * KIB];
        AUTO_CLOSE int descriptor = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
        ssize_t size = read(descriptor, notes, sizeof notes);
        return size > 0 && memmem(notes, (size_t)size, id.data, id.size);
    }
    struct utsname names;
    uname(&names);
    return equal(header->host ?: "", names.nodename) && equal(header->release ?: "", names.release);
}

/* "/lib/modules/.../snd-pcm.ko.xz" is "[snd_pcm]". */
static char *module_name(const char *path)
{
    const char *name = path_name(path), *end = strstr(name, ".ko");
    char *bracketed = end ? string_format("[%.*s]", (int)(end - name), name) : string_copy(name);
    for (char *dash = bracketed; (dash = strchr(dash, '-'));)
        *dash = '_';
    return bracketed;
}

void recorded_kernel_map(struct recorded_kernel *kernel, struct stack_tree *tree,
                         const struct mapping_event *mapping)
{
    if (starts_with(mapping->path, KERNEL_PATH)) {
        free(kernel->anchor_name);
        kernel->anchor_name = string_copy(mapping->path + strlen(KERNEL_PATH));
        kernel->anchor_address = mapping->file_offset;
    } else if (*mapping->path == '[' || strstr(mapping->path, ".ko")) {
        AUTO_FREE char *name = module_name(mapping->path);
        struct module *module = module_table_add(tree->modules, MODULE_KERNEL, name);
        module->is_pinned = true;
        address_space_insert(&kernel->modules,
                             (struct mapping){.runtime_start = mapping->runtime_start,
                                              .runtime_end = mapping->runtime_start + mapping->size,
                                              .module = module});
    }
}

static void compare(struct recorded_kernel *kernel, struct kernel_symbols *symbols)
{
    kernel->was_compared = true;
    kernel_symbols_poll(symbols);
    kernel_symbols_wait(symbols);
    vector_for (symbol, &symbols->sorted) {
        if (equal(kernel_symbol_name(symbols, symbol), kernel->anchor_name)) {
            kernel->has_names = true;
            kernel->shift = symbol->address - kernel->anchor_address;
            return;
        }
    }
}

uint32_t recorded_kernel_location(struct recorded_kernel *kernel, bool is_running,
                                  struct stack_tree *tree, uint64_t runtime_address)
{
    /* A module may since have been replaced by another, so its functions stay unnamed. */
    const struct mapping *mapping = address_space_find(&kernel->modules, runtime_address);
    if (mapping)
        return stack_tree_location(tree, mapping->module, 0);
    /* A precise sample may have the user's address, and the mode of the kernel just entered. */
    if (kernel->anchor_address >> 63 && !(runtime_address >> 63))
        return stack_tree_location(tree, tree->unknown, 0);
    if (is_running && kernel->anchor_name && kernel->anchor_address && !kernel->was_compared)
        compare(kernel, &tree->kernel_symbols);
    const struct kernel_symbol *symbol =
        kernel->has_names
            ? kernel_symbols_find(&tree->kernel_symbols, runtime_address + kernel->shift)
            : nullptr;
    return stack_tree_location(tree, tree->kernel, symbol ? symbol->address : 0);
}

void recorded_kernel_deinit(struct recorded_kernel *kernel)
{
    vector_deinit(&kernel->modules);
    free(kernel->anchor_name);
}
