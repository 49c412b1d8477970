"""Reads a Perfetto trace, with Google's protobuf library and Perfetto's own schema for events.

Debian has no trace processor. Its Chromium holds Perfetto's schema of TrackEvent, though not that
of the packets round it; the numbers used for those are tried on a trace that Chromium wrote.
"""
import functools
import mmap
import re
from pathlib import Path
from types import SimpleNamespace

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from saved import fields, number, varint

CHROMIUM = Path("/usr/lib/chromium/chromium")
SCHEMA_FILE = rb"\n[\x80-\xff]*[\x00-\x7f]\n.protos/perfetto/trace/track_event/"
FIRST_SCHEMA_FILE = b"protos/perfetto/trace/track_event/debug_annotation.proto\x12\x0fperfetto"
REALTIME = 1
STATE_CLEARED, NEEDS_STATE = 1, 2


@functools.cache
def track_event_class():
    """The binary has a FileDescriptorSet, in which each file follows those that it imports."""
    pool = descriptor_pool.DescriptorPool()
    with CHROMIUM.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as binary:
        at, name = binary.find(FIRST_SCHEMA_FILE) - 6, ""
        while not name.endswith("/track_event.proto"):
            size, at = varint(binary, re.compile(SCHEMA_FILE, re.S).search(binary, at).start() + 1)
            name = descriptor_pb2.FileDescriptorProto.FromString(binary[at:at + size]).name
            pool.AddSerializedFile(binary[at:at + size])
            at += size
    return message_factory.MessageFactory(pool).GetPrototype(
        pool.FindMessageTypeByName("perfetto.protos.TrackEvent"))


def text(message, field):
    return b"".join(message[field]).decode()


def read_track(descriptor):
    process, thread = (fields(b"".join(descriptor[field])) for field in (3, 4))
    return SimpleNamespace(name=text(thread, 5) or text(process, 6) or text(descriptor, 2),
                           pid=number(thread, 1) or number(process, 1), tid=number(thread, 2),
                           parent=number(descriptor, 5))


def read_trace(data):
    """`events` are in the file's order, each with the strings interned before it."""
    trace = SimpleNamespace(tracks={}, clocks={}, primary_clock=0, events=[], cleared=set())
    strings = {}
    for packet in map(fields, fields(data)[1]):
        sequence = number(packet, 10)
        if number(packet, 13) & STATE_CLEARED:
            trace.cleared.add(sequence)
        for snapshot in map(fields, packet[6]):
            trace.primary_clock = number(snapshot, 2) or trace.primary_clock
            trace.clocks |= {number(row, 1): number(row, 2) for row in map(fields, snapshot[1])}
        for descriptor in map(fields, packet[60]):
            track, uuid = read_track(descriptor), number(descriptor, 1)
            # Chromium repeats its descriptors, some of them without the name.
            if track.name or uuid not in trace.tracks:
                trace.tracks[uuid] = track
        for row in map(fields, fields(b"".join(packet[12]))[29]):
            strings[sequence, number(row, 1)] = text(row, 2)
        for message in map(track_event_class().FromString, packet[11]):
            trace.events.append(SimpleNamespace(
                message=message, ns=number(packet, 8), clock=number(packet, 58),
                track=trace.tracks.get(message.track_uuid),
                has_state=sequence in trace.cleared and bool(number(packet, 13) & NEEDS_STATE),
                arguments={row.name: strings[sequence, row.string_value_iid] if row.string_value_iid
                           else getattr(row, row.WhichOneof("value") or "name")
                           for row in message.debug_annotations}))
    return trace
