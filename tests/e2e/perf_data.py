"""Writes perf.data as perf writes it to a pipe, for what these machines cannot record."""

import struct

from support import PROJECT, Result

SHARED = PROJECT.parent / "shared"
IP, TID, TIME, ADDR, PERIOD, BRANCHES = 1, 2, 4, 8, 1 << 8, 1 << 11
WEIGHT, DATA_SOURCE, IDENTIFIER = 1 << 14, 1 << 15, 1 << 16
SAMPLE_ID_ALL, CALL_STACK, IN_USER = 1 << 18, 1 << 11, 2
PID = 100


def padded(text):
    return text.encode() + bytes(8 - len(text) % 8)


class PerfData:
    def __init__(self, *events, cpu_id="", fields=0):
        self.bytes = bytearray(b"PERFILE2" + struct.pack("Q", 16))
        self.ids = {name: number + 1 for number, name in enumerate(events)}
        self.fields = fields | IDENTIFIER | IP | TID | TIME | PERIOD
        self.time = 1000
        for name, id in self.ids.items():
            attributes = struct.pack("IIQQQQQ", 4, 80, id, 1, self.fields, 0, SAMPLE_ID_ALL)
            self.add(64, attributes.ljust(72, b"\0") + struct.pack("QQ", CALL_STACK, id))
            self.add(78, struct.pack("QQ", 2, id) + padded(name))
        self.add(80, struct.pack("QI", 9, len(padded(cpu_id))) + padded(cpu_id) + bytes(4))
        self.add(3, struct.pack("II", PID, PID) + padded("app") + bytes(24))

    def add(self, kind, body, flags=0):
        self.bytes += struct.pack("IHH", kind, flags, 8 + len(body)) + body

    def map(self, path, start, size=1 << 20):
        place = struct.pack("IIQQQ", PID, PID, start, size, 0)
        self.add(1, place + padded(str(path)) + bytes(24), IN_USER)

    def sample(self, event, ip, period, tid=PID, address=0, calls=(), latency=0, source=0):
        self.time += 1000000
        body = struct.pack("QQIIQ", self.ids[event], ip, PID, tid, self.time)
        body += struct.pack("Q", address) if self.fields & ADDR else b""
        body += struct.pack("Q", period)
        if self.fields & BRANCHES:
            body += struct.pack("Q", len(calls))
            body += b"".join(struct.pack("QQQ", call, 0, 0) for call in calls)
        body += struct.pack("QQ", latency, source) if self.fields & WEIGHT else b""
        self.add(9, body, IN_USER)

    def spread(self, counts, ip=0x1000, samples=1):
        for event, count in counts.items():
            for i in range(samples):
                self.sample(event, ip, count // samples + (i < count % samples))

    def imported(self, user, *options):
        (user.folder / "made.data").write_bytes(self.bytes)
        return import_file(user, "made.data", *options)


def import_file(user, path, *options, **how):
    user.results += 1
    name = f"result{user.results}"
    return Result(user, name, user.dwell("import", path, "-r", name, *options, **how))


def event_counts(result, event, *options, by="Function"):
    counts = {}
    for row in result.rows("hw-events", *options):
        counts[row[by]] = counts.get(row[by], 0) + int(row[f"Hardware Event Count:{event}"])
    return {name: count for name, count in counts.items() if count}
