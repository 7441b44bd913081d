"""Reads stored files by docs/format.md alone, with the zstd program for the chunks."""

import struct
import subprocess

FILE_HEADER = 12
CHUNK_HEADER = 16


def chunk_spans(data):
    at = FILE_HEADER
    while at + CHUNK_HEADER <= len(data):
        magic, _, stored_size, _ = struct.unpack_from("<4sIII", data, at)
        assert magic == b"DWck"
        yield at, at + CHUNK_HEADER + stored_size
        at += CHUNK_HEADER + stored_size


def contents(data):
    frames = b"".join(data[start + CHUNK_HEADER : end] for start, end in chunk_spans(data))
    return subprocess.run(["zstd", "-dc"], input=frames, capture_output=True, check=True).stdout


def varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def records(data):
    plain, at = contents(data), 0
    while at < len(plain):
        kind, at = varint(plain, at)
        size, at = varint(plain, at)
        yield kind, plain[at : at + size]
        at += size
