/* Encodings and formulas are the vendors' published ones, except where a comment says otherwise. */
#include "pmu/generic_events.h"
#include "pmu/processors.h"

#define OFTEN CYCLES_PERIOD
#define BY_SLOT 10000019
#define SELDOM 100003
#define TOP FOR_TOP_DOWN
#define FRONT FOR_FRONT_END
#define UOPS FOR_UOPS

// clang-format off
const char *const common_formulas[] = {
    "#cycles = cycles ?? cpu-cycles ?? CPU_CLK_UNHALTED.THREAD ?? CPU_CLK_UNHALTED.CORE ?? ls_not_halted_cyc",
    "#instructions = instructions ?? INST_RETIRED.ANY ?? ex_ret_instr ?? INST_RETIRED",
    "#mispredicts = branch-misses ?? BR_MISP_RETIRED.ALL_BRANCHES ?? ex_ret_brn_misp",
    "#slots = #width * #cycles",
    "#thousands = #instructions / 1000",
    "#cpi = #cycles / #instructions",
    "#ipc = #instructions / #cycles",
    "#light_operations = #retiring - #heavy_operations",
    "#fetch_bandwidth = #frontend_bound - #fetch_latency",
    "#machine_clears = #bad_speculation - #branch_mispredict",
    "#core_bound = #backend_bound - #memory_bound",
    "#frontend_stalls = (stalled-cycles-frontend ?? STALL_FRONTEND) / #cycles",
    "#backend_stalls = (stalled-cycles-backend ?? STALL_BACKEND) / #cycles",
    "#branch_miss_rate = #mispredicts / (branches ?? branch-instructions ?? BR_INST_RETIRED.ALL_BRANCHES)",
    "#cache_miss_rate = cache-misses / cache-references",
    "#branch_mpki = #mispredicts / #thousands",
    "#l1d_mpki = L1-dcache-load-misses / #thousands",
    "#llc_mpki = (LLC-load-misses ?? cache-misses) / #thousands",
    "#dtlb_mpki = dTLB-load-misses / #thousands",
    "#l1i_mpki = L1-icache-load-misses / #thousands",
    "#itlb_mpki = iTLB-load-misses / #thousands",
    "#retired_per_instruction = #retired / #instructions",
    "#issued_per_instruction = #issued / #instructions",
    nullptr,
};

/* Intel's large cores. */

static const struct vendor_event intel_events[] = {
    {"branch-misses", nullptr, 0, TOP},
    {"IDQ_UOPS_NOT_DELIVERED.CORE", "event=0x9c,umask=1", OFTEN, TOP | FRONT},
    {"IDQ.DSB_UOPS", "event=0x79,umask=8", OFTEN, FRONT},
    {"IDQ.MITE_UOPS", "event=0x79,umask=4", OFTEN, FRONT},
    {},
};

static const char *const intel_formulas[] = {
    "#retired = UOPS_RETIRED.RETIRE_SLOTS ?? UOPS_RETIRED.SLOTS",
    "#issued = UOPS_ISSUED.ANY",
    "#undelivered = IDQ_UOPS_NOT_DELIVERED.CORE ?? IDQ_BUBBLES.CORE",
    "#empty_cycles = IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE",
    "#branch_mispredict = #bad_speculation * (#mispredicts / (#mispredicts + MACHINE_CLEARS.COUNT) ?? 0 * #mispredicts * MACHINE_CLEARS.COUNT)",
    "#microcode = #retired / #issued * IDQ.MS_UOPS / #slots",
    "#memory_bound = #backend_bound * min(1, (CYCLE_ACTIVITY.STALLS_MEM_ANY + EXE_ACTIVITY.BOUND_ON_STORES) / #backend_cycles)",
    "#backend_cycles = CYCLE_ACTIVITY.STALLS_TOTAL + EXE_ACTIVITY.1_PORTS_UTIL + #retiring * EXE_ACTIVITY.2_PORTS_UTIL + EXE_ACTIVITY.BOUND_ON_STORES",
    "#decoded_cache_share = IDQ.DSB_UOPS / (IDQ.DSB_UOPS + IDQ.MITE_UOPS + IDQ.MS_UOPS)",
    "#execution_stalls = CYCLE_ACTIVITY.STALLS_TOTAL / #cycles",
    nullptr,
};

static const struct vendor_event nehalem_events[] = {
    {"UOPS_RETIRED.RETIRE_SLOTS", "event=0xc2,umask=2", OFTEN, UOPS},
    {"UOPS_ISSUED.ANY", "event=0x0e,umask=1", OFTEN, UOPS},
    {},
};

static const struct vendor_event sandy_bridge_to_ice_lake_events[] = {
    {"UOPS_ISSUED.ANY", "event=0x0e,umask=1", OFTEN, TOP | UOPS},
    {"MACHINE_CLEARS.COUNT", "event=0xc3,umask=1,cmask=1,edge", SELDOM, TOP},
    {"CYCLE_ACTIVITY.STALLS_TOTAL", "event=0xa3,umask=4,cmask=4", OFTEN, TOP | UOPS},
    {},
};

static const struct vendor_event four_wide_events[] = {
    {"UOPS_RETIRED.RETIRE_SLOTS", "event=0xc2,umask=2", OFTEN, TOP | UOPS},
    {"IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=1,cmask=4", OFTEN, TOP | FRONT},
    {"CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", "event=0x3c,umask=2", 25013, TOP | FRONT | ONLY_WITH_SMT},
    {"CPU_CLK_UNHALTED.REF_XCLK", "event=0x3c,umask=1", 25013, TOP | FRONT | ONLY_WITH_SMT},
    {},
};

static const char *const four_wide_formulas[] = {
    "#alone = min(1, CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE / CPU_CLK_UNHALTED.REF_XCLK)",
    "#slots = #width * (#cycles / 2 * (1 + #alone) ?? CPU_CLK_UNHALTED.THREAD_ANY / 2 ?? #cycles)",
    "#recovery = INT_MISC.RECOVERY_CYCLES_ANY / 2 ?? INT_MISC.RECOVERY_CYCLES",
    "#retiring = #retired / #slots",
    "#frontend_bound = #undelivered / #slots",
    "#bad_speculation = (#issued - #retired + #width * #recovery) / #slots",
    "#backend_bound = 1 - #frontend_bound - (#issued + #width * #recovery) / #slots",
    "#fetch_latency = #width * #empty_cycles / #slots",
    nullptr,
};

static const struct vendor_event sandy_bridge_events[] = {
    {"CYCLE_ACTIVITY.STALLS_MEM_ANY", "event=0xa3,umask=6,cmask=6", OFTEN, TOP},
    {"INT_MISC.RECOVERY_CYCLES", "event=0x0d,umask=3,cmask=1", OFTEN, TOP},
    {"IDQ.MS_UOPS", "event=0x79,umask=0x30", OFTEN, TOP | FRONT},
    {"RESOURCE_STALLS.SB", "event=0xa2,umask=8", OFTEN, TOP},
    {"RS_EVENTS.EMPTY_CYCLES", "event=0x5e,umask=1", OFTEN, TOP},
    {"UOPS_EXECUTED.CYCLES_GE_1_UOP_EXEC", "event=0xb1,umask=1,cmask=1", OFTEN, TOP},
    {"UOPS_EXECUTED.CYCLES_GE_2_UOPS_EXEC", "event=0xb1,umask=1,cmask=2", OFTEN, TOP},
    {"UOPS_EXECUTED.CYCLES_GE_3_UOPS_EXEC", "event=0xb1,umask=1,cmask=3", OFTEN, TOP},
    {},
};

static const char *const sandy_bridge_formulas[] = {
    "#heavy_operations = #microcode",
    "#busy_cycles = above(#ipc, 1.8, UOPS_EXECUTED.CYCLES_GE_3_UOPS_EXEC, UOPS_EXECUTED.CYCLES_GE_2_UOPS_EXEC)",
    "#starved_cycles = above(#fetch_latency, 0.1, RS_EVENTS.EMPTY_CYCLES, 0)",
    "#backend_cycles = CYCLE_ACTIVITY.STALLS_TOTAL + UOPS_EXECUTED.CYCLES_GE_1_UOP_EXEC - #busy_cycles - #starved_cycles + RESOURCE_STALLS.SB",
    "#memory_bound = #backend_bound * min(1, (CYCLE_ACTIVITY.STALLS_MEM_ANY + RESOURCE_STALLS.SB) / #backend_cycles)",
    nullptr,
};

static const struct vendor_event skylake_events[] = {
    {"CYCLE_ACTIVITY.STALLS_MEM_ANY", "event=0xa3,umask=0x14,cmask=20", OFTEN, TOP},
    {"INT_MISC.RECOVERY_CYCLES", "event=0x0d,umask=1", OFTEN, TOP},
    {"IDQ.MS_UOPS", "event=0x79,umask=0x30", OFTEN, FRONT},
    {"UOPS_RETIRED.MACRO_FUSED", "event=0xc2,umask=4", OFTEN, TOP},
    {"EXE_ACTIVITY.BOUND_ON_STORES", "event=0xa6,umask=0x40", OFTEN, TOP},
    {"EXE_ACTIVITY.1_PORTS_UTIL", "event=0xa6,umask=2", OFTEN, TOP},
    {"EXE_ACTIVITY.2_PORTS_UTIL", "event=0xa6,umask=4", OFTEN, TOP},
    {},
};

static const char *const skylake_formulas[] = {
    "#heavy_operations = (#retired + UOPS_RETIRED.MACRO_FUSED - #instructions) / #slots",
    nullptr,
};

/*
 * From Ice Lake on, the processor works the shares out itself, as the topdown-* events. They cannot
 * be sampled, so they serve for the whole program, and these events for its parts.
 */
static const struct vendor_event slot_events[] = {
    {"TOPDOWN.SLOTS_P", "event=0xa4,umask=1", BY_SLOT, TOP | FRONT},
    {"TOPDOWN.BACKEND_BOUND_SLOTS", "event=0xa4,umask=2", BY_SLOT, TOP},
    {"UOPS_RETIRED.SLOTS", "event=0xc2,umask=2", OFTEN, TOP | UOPS},
    {},
};

static const char *const slot_formulas[] = {
    "#slots = TOPDOWN.SLOTS_P ?? TOPDOWN.SLOTS ?? slots",
    "#sum = topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound",
    "#dropped = INT_MISC.UOP_DROPPING / #slots ?? 0",
    "#cleared = 0",
    "#retiring = topdown-retiring / #sum ?? #retired / #slots",
    "#frontend_bound = (topdown-fe-bound / #sum ?? #undelivered / #slots) - #dropped",
    "#backend_bound = (topdown-be-bound / #sum ?? TOPDOWN.BACKEND_BOUND_SLOTS / #slots) + #cleared",
    "#bad_speculation = 1 - #retiring - #frontend_bound - #backend_bound",
    "#fetch_latency = (topdown-fetch-lat / #sum ?? IDQ_BUBBLES.FETCH_LATENCY / #cycles ?? #width * #empty_cycles / #slots) - #dropped",
    nullptr,
};

static const struct vendor_event ice_lake_events[] = {
    {"IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=1,cmask=5", OFTEN, TOP | FRONT},
    {"INT_MISC.CLEARS_COUNT", "event=0x0d,umask=1,cmask=1,edge", SELDOM, TOP},
    {"INT_MISC.UOP_DROPPING", "event=0x0d,umask=0x10", OFTEN, TOP | FRONT},
    {"IDQ.MS_UOPS", "event=0x79,umask=0x30", OFTEN, TOP | FRONT},
    {"CYCLE_ACTIVITY.STALLS_MEM_ANY", "event=0xa3,umask=0x14,cmask=20", OFTEN, TOP},
    {"EXE_ACTIVITY.BOUND_ON_STORES", "event=0xa6,umask=0x40,cmask=2", OFTEN, TOP},
    {"EXE_ACTIVITY.1_PORTS_UTIL", "event=0xa6,umask=2", OFTEN, TOP},
    {"EXE_ACTIVITY.2_PORTS_UTIL", "event=0xa6,umask=4", OFTEN, TOP},
    {},
};

static const char *const ice_lake_formulas[] = {
    "#cleared = #width * INT_MISC.CLEARS_COUNT / #slots ?? 0",
    /* Intel adds instructions of a few operations each, which costs three more counters. */
    "#heavy_operations = #microcode",
    nullptr,
};

static const struct vendor_event cove_events[] = {
    {"TOPDOWN.BR_MISPREDICT_SLOTS", "event=0xa4,umask=8", BY_SLOT, TOP},
    {"TOPDOWN.MEMORY_BOUND_SLOTS", "event=0xa4,umask=0x10", BY_SLOT, TOP},
    {"UOPS_RETIRED.HEAVY", "event=0xc2,umask=1", OFTEN, TOP},
    {"UOPS_ISSUED.ANY", "event=0xae,umask=1", OFTEN, UOPS},
    {"CYCLE_ACTIVITY.STALLS_TOTAL", "event=0xa3,umask=4,cmask=4", OFTEN, UOPS},
    {"IDQ.MS_UOPS", "event=0x79,umask=0x20", OFTEN, FRONT},
    {},
};

static const char *const cove_formulas[] = {
    "#heavy_operations = topdown-heavy-ops / #sum ?? UOPS_RETIRED.HEAVY / #slots",
    "#branch_mispredict = topdown-br-mispredict / #sum ?? TOPDOWN.BR_MISPREDICT_SLOTS / #slots",
    "#memory_bound = topdown-mem-bound / #sum ?? TOPDOWN.MEMORY_BOUND_SLOTS / #slots",
    nullptr,
};

static const struct vendor_event golden_cove_events[] = {
    {"IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", "event=0x9c,umask=1,cmask=6", OFTEN, TOP | FRONT},
    {"INT_MISC.UOP_DROPPING", "event=0xad,umask=0x10", OFTEN, TOP | FRONT},
    {},
};

static const struct vendor_event lion_cove_events[] = {
    {"IDQ_BUBBLES.FETCH_LATENCY", "event=0x9c,umask=4", OFTEN, TOP | FRONT},
    {},
};

/* Intel's small cores. */

static const struct vendor_event mont_events[] = {
    {"TOPDOWN_FE_BOUND.FRONTEND_LATENCY", "event=0x71,umask=0x72", OFTEN, TOP | FRONT},
    {"TOPDOWN_BAD_SPECULATION.MISPREDICT", "event=0x73,umask=4", OFTEN, TOP},
    {"UOPS_ISSUED.ANY", "event=0x0e", OFTEN, UOPS},
    {},
};

static const struct vendor_event gracemont_to_skymont_events[] = {
    {"LD_HEAD.ANY_AT_RET", "event=0x05,umask=0xff", OFTEN, TOP},
    {"UOPS_RETIRED.MS", "event=0xc2,umask=1", OFTEN, TOP},
    {},
};

static const struct vendor_event gracemont_events[] = {
    {"TOPDOWN_FE_BOUND.ALL", "event=0x71", OFTEN, TOP | FRONT},
    {"TOPDOWN_BE_BOUND.ALL", "event=0x74", BY_SLOT, TOP},
    {"TOPDOWN_RETIRING.ALL", "event=0xc2", OFTEN, TOP | UOPS},
    {},
};

static const struct vendor_event crestmont_events[] = {
    {"TOPDOWN_FE_BOUND.ALL", "event=0x71", OFTEN, TOP | FRONT},
    {"TOPDOWN_BE_BOUND.ALL", "event=0x74", BY_SLOT, TOP},
    {"TOPDOWN_RETIRING.ALL", "event=0x72", OFTEN, TOP | UOPS},
    {},
};

static const struct vendor_event skymont_events[] = {
    {"TOPDOWN_FE_BOUND.ALL", "event=0x9c,umask=1", OFTEN, TOP | FRONT},
    {"TOPDOWN_BE_BOUND.ALL", "event=0xa4,umask=2", BY_SLOT, TOP},
    {"TOPDOWN_RETIRING.ALL", "event=0xc2,umask=2", OFTEN, TOP | UOPS},
    {},
};

static const char *const mont_formulas[] = {
    "#retired = TOPDOWN_RETIRING.ALL ?? topdown-retiring",
    "#issued = UOPS_ISSUED.ANY",
    "#retiring = #retired / #slots",
    "#frontend_bound = (TOPDOWN_FE_BOUND.ALL ?? topdown-fe-bound) / #slots",
    "#backend_bound = (TOPDOWN_BE_BOUND.ALL ?? topdown-be-bound) / #slots",
    "#bad_speculation = 1 - #retiring - #frontend_bound - #backend_bound",
    "#fetch_latency = TOPDOWN_FE_BOUND.FRONTEND_LATENCY / #slots",
    "#branch_mispredict = TOPDOWN_BAD_SPECULATION.MISPREDICT / #slots",
    /* These two are our own: microcode, and the cycles in which a load holds up retirement. */
    "#heavy_operations = UOPS_RETIRED.MS / #slots",
    "#memory_bound = LD_HEAD.ANY_AT_RET / #cycles",
    nullptr,
};

/* AMD. */

static const struct vendor_event zen_events[] = {
    {"ex_ret_ops", "event=0xc1", OFTEN, UOPS},
    {},
};

static const char *const zen_formulas[] = {
    "#retired = ex_ret_ops",
    nullptr,
};

static const struct vendor_event zen_slot_events[] = {
    {"branch-misses", nullptr, 0, TOP},
    {"ex_ret_ops", "event=0xc1", OFTEN, TOP | UOPS},
    {"ex_ret_ucode_ops", "event=0x1c2", OFTEN, TOP},
    {"de_src_op_disp.all", "event=0xaa,umask=7", OFTEN, TOP | FRONT | UOPS},
    {"de_src_op_disp.op_cache", "event=0xaa,umask=2", OFTEN, FRONT},
    {"de_no_dispatch_per_slot.no_ops_from_frontend", "event=0x1a0,umask=1", BY_SLOT, TOP | FRONT},
    {"de_no_dispatch_per_slot.backend_stalls", "event=0x1a0,umask=0x1e", BY_SLOT, TOP},
    {"de_no_dispatch_per_slot.smt_contention", "event=0x1a0,umask=0x60", BY_SLOT, TOP | ONLY_WITH_SMT},
    {"ex_no_retire.not_complete", "event=0xd6,umask=2", OFTEN, TOP},
    {"ex_no_retire.load_not_complete", "event=0xd6,umask=0xa2", OFTEN, TOP},
    {},
};

static const struct vendor_event zen_4_events[] = {
    {"de_no_dispatch_per_slot.no_ops_from_frontend_in_any", "event=0x1a0,umask=1,cmask=6", OFTEN, TOP | FRONT},
    {"resyncs_or_nc_redirects", "event=0x96", SELDOM, TOP},
    {},
};

static const struct vendor_event zen_5_events[] = {
    {"de_no_dispatch_per_slot.no_ops_from_frontend_in_any", "event=0x1a0,umask=1,cmask=8", OFTEN, TOP | FRONT},
    {"bp_redirects.resync", "event=0x9f,umask=1", SELDOM, TOP},
    {},
};

static const char *const zen_slot_formulas[] = {
    "#issued = de_src_op_disp.all",
    "#retiring = #retired / #slots",
    "#frontend_bound = de_no_dispatch_per_slot.no_ops_from_frontend / #slots",
    "#backend_bound = de_no_dispatch_per_slot.backend_stalls / #slots",
    "#smt_contention = de_no_dispatch_per_slot.smt_contention / #slots",
    "#bad_speculation = (#issued - #retired) / #slots",
    "#heavy_operations = ex_ret_ucode_ops / #slots",
    "#fetch_latency = de_no_dispatch_per_slot.no_ops_from_frontend_in_any / #cycles",
    "#restarts = resyncs_or_nc_redirects ?? bp_redirects.resync",
    "#branch_mispredict = #bad_speculation * (#mispredicts / (#mispredicts + #restarts) ?? 0 * #mispredicts * #restarts)",
    "#memory_bound = #backend_bound * ex_no_retire.load_not_complete / ex_no_retire.not_complete",
    "#decoded_cache_share = de_src_op_disp.op_cache / #issued",
    nullptr,
};

/* Arm. */

static const struct vendor_event neoverse_events[] = {
    {"STALL_FRONTEND", "event=0x23", OFTEN, TOP | FRONT | UOPS},
    {"STALL_BACKEND", "event=0x24", OFTEN, TOP | UOPS},
    {},
};

static const char *const neoverse_n1_formulas[] = {
    "#frontend_bound = #frontend_stalls",
    "#backend_bound = #backend_stalls",
    nullptr,
};

static const struct vendor_event neoverse_slot_events[] = {
    {"STALL_SLOT", "event=0x3f", BY_SLOT, TOP},
    {"STALL_SLOT_FRONTEND", "event=0x3e", BY_SLOT, TOP | FRONT},
    {"STALL_SLOT_BACKEND", "event=0x3d", BY_SLOT, TOP},
    {"OP_SPEC", "event=0x3b", OFTEN, TOP | UOPS},
    {"OP_RETIRED", "event=0x3a", OFTEN, TOP | UOPS},
    {},
};

static const char *const neoverse_slot_formulas[] = {
    "#retired = OP_RETIRED",
    "#issued = OP_SPEC",
    "#miscounted = 0",
    "#used = 1 - (STALL_SLOT - #miscounted) / #slots",
    "#retiring = #used * #retired / #issued",
    "#frontend_bound = (STALL_SLOT_FRONTEND - #miscounted) / #slots - #frontend_recovery",
    "#backend_bound = STALL_SLOT_BACKEND / #slots - #backend_recovery",
    "#bad_speculation = #used * (1 - #retired / #issued) + #frontend_recovery + #backend_recovery",
    nullptr,
};

static const struct vendor_event neoverse_2_events[] = {
    {"BR_MIS_PRED", "event=0x10", 50021, TOP | FRONT},
    {"STALL_BACKEND_MEM", "event=0x4005", OFTEN, TOP},
    {},
};

static const char *const neoverse_2_formulas[] = {
    "#frontend_recovery = BR_MIS_PRED / #cycles",
    "#backend_recovery = 3 * BR_MIS_PRED / #cycles",
    /* Arm gives these cores no second level, so this one is our own. */
    "#fetch_latency = #frontend_stalls - #frontend_recovery",
    "#memory_bound = #backend_bound * STALL_BACKEND_MEM / STALL_BACKEND",
    nullptr,
};

static const char *const neoverse_v1_formulas[] = {
    "#frontend_recovery = 4 * BR_MIS_PRED / #cycles",
    "#backend_recovery = 0",
    nullptr,
};

static const char *const early_neoverse_n2_formulas[] = {
    "#miscounted = #cycles",
    nullptr,
};

static const struct vendor_event neoverse_3_events[] = {
    {"STALL_FRONTEND_FLUSH", "event=0x8162", OFTEN, TOP | FRONT},
    {"STALL_FRONTEND_MEMBOUND", "event=0x8158", OFTEN, TOP | FRONT},
    {"STALL_BACKEND_MEMBOUND", "event=0x8164", OFTEN, TOP},
    {},
};

static const char *const neoverse_3_formulas[] = {
    "#frontend_recovery = STALL_FRONTEND_FLUSH / #cycles",
    "#backend_recovery = 0",
    "#fetch_latency = #frontend_bound * STALL_FRONTEND_MEMBOUND / STALL_FRONTEND",
    "#memory_bound = #backend_bound * STALL_BACKEND_MEMBOUND / STALL_BACKEND",
    nullptr,
};

#define INTEL(models) "GenuineIntel-6-@(" models ")"
#define LARGE_CORES "!(cpu_atom|cpu_lowpower)"
#define FOUR_WIDE(own) \
    {own##_events, four_wide_events, sandy_bridge_to_ice_lake_events, intel_events}, \
    {own##_formulas, four_wide_formulas, intel_formulas}
#define COVE(own) {own##_events, cove_events, slot_events, intel_events}, {cove_formulas, slot_formulas, intel_formulas}
#define MONT(own) {own##_events, mont_events, gracemont_to_skymont_events}, {mont_formulas}
#define NEOVERSE(generation, ...) \
    {neoverse_##generation##_events, neoverse_slot_events, neoverse_events}, \
    {__VA_ARGS__ neoverse_##generation##_formulas, neoverse_slot_formulas}

/* The first that fits is taken. */
const struct processor processors[] = {
    {"Nehalem and Westmere", INTEL("1A|1E|1F|2E|25|2C|2F"), "*", 4, {nehalem_events}, {intel_formulas}},
    {"Sandy Bridge to Broadwell", INTEL("2A|2D|3A|3E|3C|3F|45|46|3D|47|4F|56"), "*", 4, FOUR_WIDE(sandy_bridge)},
    {"Skylake to Cooper Lake", INTEL("4E|5E|55|66|8E|9E|A5|A6"), "*", 4, FOUR_WIDE(skylake)},
    {"Ice Lake to Rocket Lake", INTEL("6A|6C|7D|7E|8C|8D|A7"), "*", 5,
     {ice_lake_events, slot_events, sandy_bridge_to_ice_lake_events, intel_events},
     {ice_lake_formulas, slot_formulas, intel_formulas}},
    {"Golden Cove to Redwood Cove", INTEL("8F|CF|AD|AE|97|9A|B7|BA|BF|AA|AC|B5"), LARGE_CORES, 6, COVE(golden_cove)},
    {"Lion Cove and Cougar Cove", INTEL("BD|C5|C6|CC"), LARGE_CORES, 8, COVE(lion_cove)},
    {"Gracemont", INTEL("97|9A|B7|BA|BF|BE"), "*", 5, MONT(gracemont)},
    {"Crestmont", INTEL("AA|AC|B5|AF|B6"), "*", 6, MONT(crestmont)},
    {"Crestmont", INTEL("C5"), "cpu_lowpower", 6, MONT(crestmont)},
    {"Skymont", INTEL("BD|C5|C6"), "*", 8, MONT(skymont)},
    {"Darkmont", INTEL("CC|DD"), "*", 8, {skymont_events, mont_events}, {mont_formulas}},
    {"Zen to Zen 3", "AuthenticAMD-@(23-*|25-[0245]?)", "*", 6, {zen_events}, {zen_formulas}},
    {"Zen 4", "AuthenticAMD-25-*", "*", 6, {zen_4_events, zen_slot_events}, {zen_slot_formulas, zen_formulas}},
    {"Zen 5", "AuthenticAMD-26-[012467]?", "*", 8, {zen_5_events, zen_slot_events}, {zen_slot_formulas, zen_formulas}},
    {"Neoverse N1", "Arm-D0C-*", "*", 1, {neoverse_events}, {neoverse_n1_formulas}},
    {"Neoverse V1", "Arm-D40-*", "*", 8, NEOVERSE(2, neoverse_v1_formulas,)},
    {"Neoverse V2", "Arm-D4F-*", "*", 8, NEOVERSE(2, )},
    {"Neoverse N2 before r0p3", "Arm-D49-r0p[012]", "*", 5, NEOVERSE(2, early_neoverse_n2_formulas,)},
    {"Neoverse N2", "Arm-D49-*", "*", 5, NEOVERSE(2, )},
    {"Neoverse N3", "Arm-D8E-*", "*", 5, NEOVERSE(3, )},
    {"Neoverse V3", "Arm-D8[34]-*", "*", 10, NEOVERSE(3, )},
};
// clang-format on
const size_t processor_count = COUNT_OF(processors);
