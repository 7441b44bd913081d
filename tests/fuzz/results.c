/* An input is the records of a stored file, as they are inside their checksummed chunks. */
#include "export/exports.h"
#include "profile/build.h"
#include "profile/cache.h"
#include "profile/events.h"
#include "profile/generated_names.h"
#include "profile/stored_code.h"
#include "report/reports.h"
#include "result/compaction.h"
#include "result/folder.h"
#include "targets.h"
#include "viewer/inquiry.h"

#define SAMPLE_RESULT FUZZ_SOURCE "/tests/stored/threading-2"
#define ROWS_TO_BE_CACHED 200000

static void write_container(const char *name, const char *magic, struct bytes records)
{
    CLEANUP(container_writer_deinit) struct container_writer writer;
    container_writer_init(&writer, magic);
    buffer_append(&writer.records, records.data, records.size);
    container_end_chunk(&writer);
    fuzz_write(name, buffer_bytes(&writer.output));
}

static void complete(struct profile *profile)
{
    profile->result = string_copy("result");
    profile_read_facts(profile);
    profile_choose_measure(profile);
}

static bool build_from(struct profile *profile, const char *path, const char *names_folder)
{
    *profile = (struct profile){};
    CLEANUP(mapped_file_deinit) struct mapped_file file = {};
    CLEANUP(recording_deinit) struct recording recording = {};
    CLEANUP(stored_names_deinit) struct stored_names names = {};
    if (failed(mapped_file_init(&file, path) ?: recording_init(&recording, file.bytes, path) ?: stored_names_load(&names, names_folder)))
        return false;
    label_generated_code(&recording);
    profile_build(profile, &recording, &names);
    return true;
}

static void write_everything(struct profile *profile)
{
    complete(profile);
    CLEANUP(view_deinit) struct view view;
    view_init(&view, profile, &(struct view_options){});
    struct output output = {fopen("/dev/null", "we"), .delimiter = ","};
    for (size_t i = 0; i < report_type_count; i++)
        error_destroy(report_write(&output, &report_types[i],
                                   &(struct report_request){&view, 1, .is_brief = true}));
    error_destroy(export_folded(&output, &view));
    error_destroy(export_trace(&output, &view));
    output_finish(&output);
    fclose(output.file);
}

void fuzz_recording(struct bytes input)
{
    const char *folder = fuzz_folder();
    AUTO_FREE char *path = path_within(folder, "recording"),
                   *draft_path = path_within(folder, "draft");
    write_container("recording", RECORDING_MAGIC, input);
    CLEANUP(profile_deinit) struct profile profile;
    if (build_from(&profile, path, folder))
        write_everything(&profile);
    /* What a remote collector sends is thinned here. */
    CLEANUP(recorder_deinit) struct recorder draft = {};
    error_destroy(compact(
        &(struct compaction){path, UINT64_MAX, 1000000000, 1000000, 250000, 0, UINT64_MAX, 4},
        draft_path, &draft));
}

void fuzz_names(struct bytes input)
{
    const char *folder = fuzz_folder();
    write_container(RESULT_NAMES, "DWELLNAM", input);
    CLEANUP(profile_deinit) struct profile profile;
    if (build_from(&profile, SAMPLE_RESULT "/" RESULT_RECORDING, folder))
        write_everything(&profile);
}

void fuzz_code(struct bytes input)
{
    const char *folder = fuzz_folder();
    write_container(RESULT_CODE, "DWELLCOD", input);
    CLEANUP(stored_code_deinit) struct stored_code code = {};
    error_destroy(stored_code_load(&code, folder));
}

static void build_sample(struct profile *profile)
{
    if (!build_from(profile, SAMPLE_RESULT "/" RESULT_RECORDING, SAMPLE_RESULT))
        abort();
}

/* An input changes bytes of a good profile's columns: each time a column, a place and a value. */
void fuzz_cache(struct bytes input)
{
    const char *folder = fuzz_folder();
    CLEANUP(profile_deinit) struct profile good;
    build_sample(&good);
    size_t real_samples = good.sample_nodes.count;
    while (good.sample_nodes.count < ROWS_TO_BE_CACHED) {
        vector_push(&good.sample_nodes, STACK_DAMAGED);
        vector_push(&good.sample_times, 0);
        vector_push(&good.sample_threads, 0);
        vector_push(&good.sample_weights, 0);
    }
#define COLUMN_BYTES(name)                                                                         \
    {(uint8_t *)good.name.items, good.name.count * sizeof *good.name.items, 0},
    struct buffer columns[] = {{(uint8_t *)&good.run, sizeof good.run, 0},
                               PROFILE_COLUMNS(COLUMN_BYTES)};
    for (struct cursor in = cursor_over(input); cursor_remaining(&in);) {
        struct buffer *column = &columns[cursor_u8(&in) % COUNT_OF(columns)];
        uint16_t place = cursor_u16(&in);
        uint8_t value = cursor_u8(&in);
        /* Saving adds these up, and so trusts them. */
        bool is_trusted = column->items == (uint8_t *)good.sample_nodes.items ||
                          column->items == (uint8_t *)good.sample_threads.items;
        if (column->count && !is_trusted)
            column->items[place % column->count] = value;
    }
    profile_cache_save(&good, folder, 1);
    CLEANUP(profile_deinit) struct profile loaded;
    if (!profile_cache_load(&loaded, folder, 1))
        return;
    loaded.sample_nodes.count = loaded.sample_times.count = real_samples;
    loaded.sample_threads.count = loaded.sample_weights.count = real_samples;
    write_everything(&loaded);
}

/* An input is what the GUI's page sends. */
void fuzz_question(struct bytes input)
{
    CLEANUP(profile_deinit) struct profile profile;
    build_sample(&profile);
    complete(&profile);
    CLEANUP(search_plan_deinit) struct search_plan plan = {};
    struct inquiry inquiry = {{&profile, &profile}, 1 + input.size % 2, &plan, {nullptr}};
    json_t *question = json_loadb((const char *)input.data, input.size, 0, nullptr);
    if (question)
        json_decref(inquiry_answer(&inquiry, question));
    json_decref(question);
    inquiry_deinit(&inquiry);
}
