#include "targets.h"

#include <sys/mman.h>

#include "base/text.h"
#include "collect/jit_files.h"
#include "import/perf_import.h"
#include "project/settings.h"

static char folder[] = "/dev/shm/dwell-fuzz-XXXXXX";

static void remove_folder(void)
{
    folder_remove(folder);
}

const char *fuzz_folder(void)
{
    if (ends_with(folder, "XXXXXX") && (!mkdtemp(folder) || atexit(remove_folder) != 0))
        abort();
    remove_folder();
    mkdir(folder, 0700);
    return folder;
}

void fuzz_write(const char *name, struct bytes contents)
{
    AUTO_FREE char *path = path_within(folder, name);
    if (failed(file_replace(path, &contents, 1, 0600)))
        abort();
}

static void ignore([[maybe_unused]] const char *message)
{
}

static void fuzz_perf_data(struct bytes input)
{
    AUTO_FREE char *path = path_within(fuzz_folder(), "perf.data"),
                   *pattern = path_within(folder, "result");
    fuzz_write("perf.data", input);
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    AUTO_FREE char *result = nullptr;
    error_destroy(perf_import(&(struct import_request){path, pattern, &plan, ignore}, &result,
                              &(uint64_t){}));
}

/* The file grows between two readings. */
static void read_generated_names(struct bytes input, bool is_jitdump)
{
    struct jit_file file = {.descriptor = memfd_create("names", 0)};
    AUTO_VECTOR struct symbol_records symbols = {};
    CLEANUP(arena_deinit) struct arena names = {};
    size_t half = input.size / 2;
    for (uint64_t turn = 0; turn < 2; turn++) {
        struct jit_reading reading = {turn, turn + 1, 0, &symbols, &names};
        if (pwrite(file.descriptor, input.data + turn * half, turn ? input.size - half : half,
                   (off_t)(turn * half)) < 0)
            abort();
        if (is_jitdump)
            jit_file_read_jitdump(&file, &reading);
        else
            jit_file_read_perf_map(&file, &reading, turn);
    }
    jit_file_close(&file);
}

static void fuzz_jitdump(struct bytes input)
{
    read_generated_names(input, true);
}

static void fuzz_perf_map(struct bytes input)
{
    read_generated_names(input, false);
}

static void fuzz_settings(struct bytes input)
{
    fuzz_folder();
    fuzz_write(SETTINGS_FILE, input);
    CLEANUP(settings_deinit) struct settings settings;
    settings_init(&settings, folder);
    error_destroy(settings_save_last_command(&settings, "dwell collect hotspots -- ./app"));
}

const struct fuzz_target *fuzz_target_named(const char *name)
{
    static const struct fuzz_target targets[] = {
        {"recording", fuzz_recording}, {"names", fuzz_names},
        {"code", fuzz_code},           {"cache", fuzz_cache},
        {"question", fuzz_question},   {"frame-rules", fuzz_frame_rules},
        {"perf-data", fuzz_perf_data}, {"jitdump", fuzz_jitdump},
        {"perf-map", fuzz_perf_map},   {"settings", fuzz_settings},
    };
    for (size_t i = 0; name && i < COUNT_OF(targets); i++)
        if (equal(name, targets[i].name))
            return &targets[i];
    return nullptr;
}
