#include "result/recording.h"
#include "base/file.h"
#include "result/folder.h"
#include "result/recorder.h"
#include "unit.h"

static void add_random_records(struct recorder *recorder, struct recording *model)
{
    uint64_t choice = random_below(3);
    if (choice == 0 || !model->locations.count) {
        struct recorded_location location = {(uint32_t)random_below(2),
                                             random_below(0) >> random_below(64), NULL};
        assert_int_equal(recorder_add_location(recorder, location.module, location.address),
                         vector_push(&model->locations, location));
    } else if (choice == 1) {
        struct recorded_node node = {
            (uint32_t)(model->nodes.count - 1 -
                       random_below(random_below(2) ? 1 : model->nodes.count)),
            (uint32_t)random_below(model->locations.count)};
        assert_int_equal(recorder_add_node(recorder, node.parent, node.location),
                         vector_push(&model->nodes, node));
    } else {
        struct recorded_sample sample = {random_below(1000000) * 10, 0,
                                         (uint32_t)random_below(model->nodes.count), 1};
        recorder_add_sample(recorder, sample.time, sample.thread, sample.node);
        vector_push(&model->samples, sample);
    }
}

static void write_random_recording(const char *path, struct recording *model)
{
    CLEANUP(recorder_deinit) struct recorder recorder = {0};
    assert_null(recorder_init(&recorder, path));
    recorder_add_facts(&recorder, &(struct run_facts){.interval = 1000, .time_unit = 10});
    for (uint32_t i = 0; i < 2; i++)
        recorder_add_module(&recorder, i,
                            &(struct module_record){MODULE_FILE, false, "/a", "ab", ""});
    recorder_add_process(&recorder, 0, &(struct process_record){.pid = 1, .name = "a"});
    recorder_add_thread(&recorder, 0, &(struct thread_record){.name = "a"});
    vector_extend(&model->nodes, FIRST_NODE);
    for (int step = 0; step < 6000; step++) {
        add_random_records(&recorder, model);
        if (!random_below(300))
            assert_null(recorder_flush(&recorder, &(struct progress_record){0}, NULL));
    }
    assert_null(recorder_flush(&recorder, &(struct progress_record){0}, &(struct end_record){0}));
}

TEST(what_is_recorded_is_read_back)
{
    char folder[] = "/tmp/dwell-unit-XXXXXX";
    AUTO_FREE char *path = result_path(mkdtemp(folder), "recording");
    CLEANUP(recording_deinit) struct recording model = {0};
    write_random_recording(path, &model);
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    assert_null(mapped_file_init(&file, path));
    folder_remove(folder);

    CLEANUP(recording_deinit) struct recording read;
    assert_null(recording_init(&read, file.bytes, path));
    assert_true(read.has_end && !read.damaged_bytes);
    assert_int_equal(read.samples.count, model.samples.count);
    for (size_t i = 0; i < model.samples.count; i++)
        assert_memory_equal(&read.samples.items[i], &model.samples.items[i],
                            offsetof(struct recorded_sample, ticks) + sizeof(uint32_t));
    assert_int_equal(read.nodes.count, model.nodes.count);
    assert_memory_equal(read.nodes.items + FIRST_NODE, model.nodes.items + FIRST_NODE,
                        (model.nodes.count - FIRST_NODE) * sizeof *model.nodes.items);
    assert_int_equal(read.locations.count, model.locations.count);
    for (size_t i = 0; i < model.locations.count; i++) {
        assert_int_equal(read.locations.items[i].module, model.locations.items[i].module);
        assert_int_equal(read.locations.items[i].address, model.locations.items[i].address);
    }
}
