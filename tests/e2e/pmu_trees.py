"""What Linux's drivers put in sysfs for several processors."""

INTEL_FORMAT = {
    "event": "config:0-7",
    "umask": "config:8-15",
    "edge": "config:18",
    "inv": "config:23",
    "cmask": "config:24-31",
    "ldlat": "config1:0-15",
}
AMD_FORMAT = {**INTEL_FORMAT, "event": "config:0-7,32-35"}
PEBS = {"mem-loads": "event=0xcd,umask=0x1,ldlat=3", "mem-stores": "event=0xd0,umask=0x82"}
SHARES = ("retiring", "bad-spec", "fe-bound", "be-bound")
MORE_SHARES = ("heavy-ops", "br-mispredict", "fetch-lat", "mem-bound")


def slots(*names):
    shares = {f"topdown-{name}": f"event=0x00,umask={0x80 + i:#x}" for i, name in enumerate(names)}
    return {"slots": "event=0x00,umask=0x4", **shares, **PEBS}


def pmu(type, format, events=None, **files):
    return {
        "type": type,
        **{f"format/{name}": text for name, text in format.items()},
        **{f"events/{name}": text for name, text in (events or {}).items()},
        **files,
    }


def x86(vendor, family, model, **pmus):
    alias = f"cpu:type:x86,ven{vendor:04X}fam{family:04X}mod{model:04X}:feature:,0000"
    return {"modalias": alias, "smt/active": 1}, pmus


def intel(model, events, **pmus):
    return x86(0, 6, model, cpu=pmu(4, INTEL_FORMAT, events), **pmus)


def amd(family, model):
    umc = pmu(14, {"event": "config:0-7", "rdwrmask": "config:8-9"}, cpumask=0)
    ibs = pmu(11, {"cnt_ctl": "config:19", "swfilt": "config2:0"})
    return x86(2, family, model, cpu=pmu(4, AMD_FORMAT), ibs_op=ibs, amd_umc_0=umc)


def controller(type):
    events = {"cas_count_read": "event=0x04,umask=0x03", "cas_count_write": "event=0x04,umask=0x0c"}
    for name in list(events):
        events.update({f"{name}.scale": "6.103515625e-5", f"{name}.unit": "MiB"})
    return pmu(type, INTEL_FORMAT, events, cpumask="0,1")


COVE = {**slots(*SHARES, *MORE_SHARES), "mem-loads-aux": "event=0x03,umask=0x82"}
MACHINES = {
    "nhm": intel(0x1A, {}),
    "snb": intel(0x2A, PEBS),
    "ivb": intel(0x3A, PEBS),
    "hsw": intel(0x3C, PEBS),
    "bdw": intel(0x3D, PEBS),
    "skx": intel(0x55, PEBS, uncore_imc_0=controller(20), uncore_imc_1=controller(21)),
    "icx": intel(0x6A, slots(*SHARES)),
    "spr": intel(0x8F, COVE),
    "adl": x86(
        0,
        6,
        0x97,
        cpu_core=pmu(4, INTEL_FORMAT, COVE, cpus=0),
        cpu_atom=pmu(10, INTEL_FORMAT, cpus=1),
    ),
    "zen3": amd(0x19, 0x01),
    "zen4": amd(0x19, 0x11),
    "zen5": amd(0x1A, 0x02),
    "v2": (
        {"cpu0/regs/identification/midr_el1": "0x00000000410fd4f0"},
        {"armv8_pmuv3_0": pmu(8, {"event": "config:0-15"}, cpus="0-1023")},
    ),
    "none": ({}, {}),
}


def write_tree(root, machine):
    cpu, pmus = MACHINES[machine]
    sockets = {f"cpu{n}/topology/physical_package_id": n for n in (0, 1)}
    files = {f"devices/system/cpu/{name}": text for name, text in {**cpu, **sockets}.items()}
    for name, own in pmus.items():
        files.update({f"bus/event_source/devices/{name}/{path}": own[path] for path in own})
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return str(root)
