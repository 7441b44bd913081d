"""Writes a first corpus for each fuzz target, into the folder that is named."""

import json
import struct
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "e2e"))

from format_reader import contents  # noqa: E402

PERF_DATA = TESTS.parents[1] / "shared/perf-data"
SCOPE = {"filters": [{"key": "thread", "value": "1", "excludes": True}], "begin": 0, "end": 0.2}
MODES = {"foldsInlined": True, "loopMode": 1, "stackMode": 1, "event": ""}
FUNCTION = {"label": "compute", "module": "marked"}
QUESTIONS = [
    {"ask": "summary", "scope": MODES},
    {"ask": "table", "report": "hotspots", "keys": ["thread"], "scope": SCOPE, "limit": 9},
    {
        "ask": "table",
        "report": "waits",
        "keys": ["holder"],
        "search": "lock",
        "details": ["module"],
    },
    {"ask": "table", "report": "frames", "sort": "Frame Time", "descending": True, "from": 1},
    {"ask": "table", "report": "hotspots", "function": FUNCTION, "keys": ["address"]},
    {"ask": "tree", "toCallers": True, "path": [FUNCTION], "mostChildren": 5, "leastShown": 0.1},
    {"ask": "function", "function": FUNCTION},
    {"ask": "matches", "search": "a", "ofSelfTime": True},
    {"ask": "timeline", "key": "thread", "bins": 20, "from": 0.1, "to": 2, "firstLane": 1},
    {"ask": "utilisation", "scope": SCOPE},
]
JIT_HEADER = struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 1, 0, 0)
JIT_LOAD = struct.pack("<2IQ2I4Q", 0, 59, 1, 1, 1, 4096, 4096, 1, 0) + b"f\0\xc3"


def stored(name):
    return [contents(path.read_bytes()) for path in TESTS.glob(f"stored/*/{name}")]


SEEDS = {
    "recording": stored("data/*.rec"),
    "names": stored("names"),
    "code": stored("code"),
    "cache": [bytes([column, 0, 0, 255]) for column in range(32)],
    "question": [json.dumps(question).encode() for question in QUESTIONS],
    "frame-rules": [bytes.fromhex(text) for text in ("0c07089001", "0f05770806230810100276009001")],
    "perf-data": [path.read_bytes()[:65536] for path in PERF_DATA.glob("*.data")],
    "jitdump": [JIT_HEADER + JIT_LOAD],
    "perf-map": [b"1000 20 first\r\n0x2000 10 second one\n"],
    "settings": [b"\xef\xbb\xbf# a note\r\nsearch-dir = sym:r=.\n\nlast-command = x\n"],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1]) / target
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed-{number}").write_bytes(seed)
