/* The collector's end of the wire, whether the agent is the sampler or runs beside perf events. */
#pragma once

#include "collect/source.h"

/* Sets the source's `agent` and `bell`, and adds to its environment. `duties` are agent_duty. */
[[nodiscard]] struct error *
agent_link_create(struct source *source, const struct collect_request *request, uint32_t duties);
void agent_link_destroy(struct agent_link *link);

/* The pipeline is ready. */
void agent_link_begin(struct agent_link *link);
/*
 * Takes the messages so far. The pipeline gets each just before the first later event of the
 * source's, or from agent_link_deliver_rest.
 */
void agent_link_gather(struct agent_link *link);
void agent_link_deliver_rest(struct agent_link *link);

void agent_link_set_paused(struct agent_link *link, bool is_paused);
/* Lets the threads that asked for a pause or resume go on. */
void agent_link_confirm_wish(struct agent_link *link);
/* Records the open waits up to now, before a pause or after the stop. */
void agent_link_cut_waits(struct agent_link *link, uint64_t time);
void agent_link_stop(struct agent_link *link);

/* How often the kernel looks at a thread's CPU-time timers. */
uint64_t scheduler_tick(void);
