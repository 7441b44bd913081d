#include "agent/tracing/local_scope.h"

#include <dlfcn.h>
#include <link.h>

#include "agent/agent.h"
#include "agent/arch.h"

/* A library's code. Its handle is kept, so that it is never unloaded. */
static struct scope {
    uint64_t start;
    _Atomic uint64_t size; /* set last */
    void *handle;
} scopes[MOST_SCOPES];
static _Atomic uint32_t scope_count;

struct search {
    uint64_t address; /* or 0, for the library that is next by `skips` */
    size_t skips;
    const char *path;
    uint64_t start, size;
};

static int find_library(struct dl_phdr_info *object, [[maybe_unused]] size_t size, void *context)
{
    struct search *search = context;
    search->path = object->dlpi_name;
    if (!search->address)
        return !search->skips--;
    for (const Elf64_Phdr *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++) {
        search->start = object->dlpi_addr + part->p_vaddr;
        search->size = part->p_memsz;
        if (part->p_type == PT_LOAD && search->address - search->start < search->size)
            return 1;
    }
    return 0;
}

static void *handle_of(struct search *search)
{
    return dl_iterate_phdr(find_library, search) ? dlopen(search->path, RTLD_LAZY | RTLD_NOLOAD)
                                                 : nullptr;
}

/* null for our own, which the program's handle would give. */
static void *look_in(void *handle, const char *name)
{
    void *function = handle ? dlsym(handle, name) : nullptr;
    return function == dlsym(RTLD_DEFAULT, name) ? nullptr : function;
}

/* After a tail call, the return address may be in a library that has no use for the function. */
static void *look_near(void *handle, const char *name)
{
    void *function = look_in(handle, name);
    for (size_t skips = 0; !function; skips++) {
        struct search search = {.skips = skips};
        function = look_in(handle_of(&search), name);
        if (search.skips != SIZE_MAX)
            break;
    }
    return function;
}

void *find_in_scope(const char *name, struct scoped_function *cache, uint64_t caller)
{
    if (!cache->is_not_global && find_next(name, &cache->global))
        return cache->global;
    cache->is_not_global = true;
    uint32_t index = 0, count = MIN(scope_count, MOST_SCOPES);
    while (index < count && caller - scopes[index].start >= scopes[index].size)
        index++;
    if (index == count) {
        struct search search = {.address = caller};
        void *handle = handle_of(&search);
        if (!handle || count == MOST_SCOPES || (index = scope_count++) >= MOST_SCOPES)
            return look_near(handle, name);
        scopes[index].handle = handle;
        scopes[index].start = search.start;
        scopes[index].size = search.size;
    }
    if (!cache->by_scope[index])
        cache->by_scope[index] = look_near(scopes[index].handle, name);
    return cache->by_scope[index];
}
