/* For each LIBRARY SECONDS pair: loads it, says where, calls it and unloads it. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    for (int i = 1; i + 1 < count; i += 2) {
        void *library = dlopen(arguments[i], RTLD_LAZY);
        void (*entry)(double) = library ? (void (*)(double))dlsym(library, "entry") : NULL;
        if (!entry)
            return 1;
        printf("%p\n", (void *)entry);
        fflush(stdout);
        entry(strtod(arguments[i + 1], NULL));
        dlclose(library);
    }
    return 0;
}
