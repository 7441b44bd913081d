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
                                             random_below(0) >> random_below(64), nullptr};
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

/* Where a flush ended, and how many samples there were by then. */
struct flush {
    size_t end, samples;
};

struct written {
    struct recording model;
    struct mapped_file file;
    VECTOR(struct flush) flushes;
};

static void written_deinit(struct written *written)
{
    recording_deinit(&written->model);
    mapped_file_deinit(&written->file);
    vector_deinit(&written->flushes);
}

static void flush(struct recorder *recorder, struct written *written, const struct end_record *end)
{
    assert_null(recorder_flush(recorder, &(struct progress_record){}, end));
    vector_push(&written->flushes,
                {(size_t)lseek(recorder->descriptor, 0, SEEK_END), written->model.samples.count});
}

static void write_random_recording(struct written *written, int steps)
{
    *written = (struct written){};
    struct recording *model = &written->model;
    char folder[] = "/tmp/dwell-unit-XXXXXX";
    AUTO_FREE char *path = result_path(mkdtemp(folder), "recording");
    CLEANUP(recorder_deinit) struct recorder recorder = {};
    assert_null(recorder_init(&recorder, path));
    recorder_add_facts(&recorder, &(struct run_facts){.interval = 1000, .time_unit = 10});
    for (uint32_t i = 0; i < 2; i++)
        recorder_add_module(&recorder, i,
                            &(struct module_record){MODULE_FILE, false, "/a", "ab", ""});
    recorder_add_process(&recorder, 0, &(struct process_record){.pid = 1, .name = "a"});
    recorder_add_thread(&recorder, 0, &(struct thread_record){.name = "a"});
    vector_extend(&model->nodes, FIRST_NODE);
    flush(&recorder, written, nullptr);
    for (int step = 0; step < steps; step++) {
        add_random_records(&recorder, model);
        if (!random_below((uint64_t)steps / 20))
            flush(&recorder, written, nullptr);
    }
    flush(&recorder, written, &(struct end_record){});
    assert_null(mapped_file_init(&written->file, path));
    folder_remove(folder);
}

TEST(what_is_recorded_is_read_back)
{
    CLEANUP(written_deinit) struct written written;
    write_random_recording(&written, 6000);
    const struct recording model = written.model;
    CLEANUP(recording_deinit) struct recording read;
    assert_null(recording_init(&read, written.file.bytes, "recording"));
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

TEST(a_recording_cut_at_any_length_keeps_its_whole_chunks)
{
    CLEANUP(written_deinit) struct written written;
    write_random_recording(&written, 400);
    const struct flush *last = written.flushes.items;
    for (size_t size = last->end; size < written.file.bytes.size; size++) {
        last += last[1].end == size;
        CLEANUP(recording_deinit) struct recording read;
        assert_null(recording_init(&read, (struct bytes){written.file.bytes.data, size}, "cut"));
        assert_int_equal(read.samples.count, last->samples);
        assert_false(read.has_end);
    }
}

TEST(a_flip_in_any_byte_is_noticed_and_costs_only_its_chunk)
{
    CLEANUP(written_deinit) struct written written;
    write_random_recording(&written, 400);
    AUTO_BUFFER struct buffer copy = {};
    buffer_append(&copy, written.file.bytes.data, written.file.bytes.size);
    const struct flush *last = written.flushes.items;
    for (size_t at = last->end; at < copy.count; at++) {
        last += last[1].end == at;
        copy.items[at] ^= (uint8_t)(1 << random_below(8));
        CLEANUP(recording_deinit) struct recording read;
        assert_null(recording_init(&read, buffer_bytes(&copy), "flipped"));
        assert_true(read.damaged_bytes || !read.has_end);
        assert_int_equal(read.samples.count,
                         written.model.samples.count - (last[1].samples - last->samples));
        copy.items[at] = written.file.bytes.data[at];
    }
}

TEST(samples_that_compress_to_nothing_are_read_back)
{
    char folder[] = "/tmp/dwell-unit-XXXXXX";
    AUTO_FREE char *path = result_path(mkdtemp(folder), "recording");
    CLEANUP(recorder_deinit) struct recorder recorder = {};
    assert_null(recorder_init(&recorder, path));
    recorder_add_facts(&recorder, &(struct run_facts){.interval = 1000, .time_unit = 10});
    recorder_add_process(&recorder, 0, &(struct process_record){.pid = 1, .name = "a"});
    recorder_add_thread(&recorder, 0, &(struct thread_record){.name = "a"});
    const size_t count = 3000000;
    for (size_t i = 0; i < count; i++)
        recorder_add_sample(&recorder, i * 1000, 0, STACK_NO_RULE);
    assert_null(recorder_flush(&recorder, &(struct progress_record){}, nullptr));
    CLEANUP(mapped_file_deinit) struct mapped_file file;
    assert_null(mapped_file_init(&file, path));
    folder_remove(folder);

    CLEANUP(recording_deinit) struct recording read;
    assert_null(recording_init_outline(&read, file.bytes, path));
    assert_int_equal(read.sample_count, count);
}
