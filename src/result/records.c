#include "result/records.h"

#define FACT(name)                                                                                 \
    {#name, offsetof(struct run_facts, name),                                                      \
     _Generic((struct run_facts){}.name, uint64_t: true, default: false)}

const struct fact_field fact_fields[] = {
    FACT(run_id),
    FACT(analysis),
    FACT(sampler),
    FACT(command),
    FACT(version),
    FACT(host),
    FACT(system),
    FACT(architecture),
    FACT(cpu_name),
    FACT(cpu_id),
    FACT(cpu_count),
    FACT(collector_scope),
    FACT(collector_pid),
    FACT(collector_birth),
    FACT(start_date),
    FACT(interval),
    FACT(time_unit),
    FACT(kernel_sampled),
    FACT(stack_copy_size),
    FACT(kept_time),
    FACT(slow_frame_time),
    FACT(fast_frame_time),
    FACT(job),
    FACT(rank),
    FACT(rank_count),
    FACT(shared_clock),
    FACT(shared_start_date),
    FACT(shared_clock_error),
    FACT(own_clock_error),
};
const size_t fact_field_count = COUNT_OF(fact_fields);
