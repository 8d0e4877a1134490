"""Copying or re-encoding a video's sound into an MP4."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
from av.container import OutputContainer

from .decoding import open_container

_PLAYS_EVERYWHERE = {"aac", "mp3"}
_RATE = 48000
_LEAD_IN = 0.05  # seconds before the start, which a decoder needs and a player skips


class Soundtrack:
    """The first audio stream of `source`, if any, from `start` seconds of the file's clock."""

    def __init__(self, source: Path, start: float, output: OutputContainer) -> None:
        self._input, self._start, self._output = open_container(source), start, output
        self._last_stamp: int | None = None
        self._packets: Iterator[av.Packet[Any]] = iter(())
        stream = next((s for s in self._input.streams.audio if s.codec_context), None)
        if stream is not None and stream.codec_context.sample_rate:
            if start > 10:
                with suppress(av.FFmpegError):
                    self._input.seek(int((start - 10) * av.time_base))
            if stream.codec_context.codec.canonical_name in _PLAYS_EVERYWHERE:
                self._packets = self._copied(stream, output.add_stream_from_template(stream))
            else:
                encoder = output.add_stream("aac", rate=_RATE, layout="stereo")
                self._packets = self._encoded(stream, encoder)
        self._next: av.Packet[Any] | None = None

    def write_until(self, time: float) -> None:
        """Write the sound that starts before `time`, in seconds of the output."""
        while (packet := self._next or next(self._packets, None)) is not None:
            assert packet.dts is not None and packet.time_base is not None
            if packet.dts * packet.time_base >= time:
                self._next = packet
                return
            self._next = None
            if self._last_stamp is None or packet.dts > self._last_stamp:
                self._last_stamp = packet.dts
                self._output.mux(packet)

    def close(self) -> None:
        self._input.close()

    def _from_start(self, stream: av.AudioStream) -> "Iterator[av.Packet[Any]]":
        """The stream's packets, on the output's clock."""
        time_base = Fraction(str(stream.time_base))
        shift, expected = round(self._start / time_base), None
        with suppress(av.FFmpegError):  # the picture's reader reports a damaged file
            for packet in self._input.demux(stream):
                if packet.dts is None or packet.is_corrupt:
                    continue
                if expected is not None and (expected - packet.dts + shift) * time_base > 0.5:
                    shift = packet.dts - expected  # two recordings joined end to end
                packet.pts = packet.dts = packet.dts - shift
                expected = packet.dts + (packet.duration or 0)
                if expected * time_base > -_LEAD_IN:
                    yield packet

    def _copied(self, stream: av.AudioStream, copy: av.AudioStream) -> "Iterator[av.Packet[Any]]":
        for packet in self._from_start(stream):
            packet.stream = copy
            yield packet

    def _encoded(self, stream: av.AudioStream, aac: av.AudioStream) -> "Iterator[av.Packet[Any]]":
        for packet in self._from_start(stream):
            with suppress(av.FFmpegError, ValueError):  # a bad packet is a moment's silence
                for frame in packet.decode():
                    yield from aac.encode(frame)
        yield from aac.encode(None)
