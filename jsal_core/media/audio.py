"""Copying or re-encoding a video's sound into an MP4."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, groupby
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition

from .frame import Sound

_RATE = 48000
_LEAD_IN = 0.05  # seconds before the start, which a decoder needs and a player skips


class Soundtrack:
    """The main audio stream, if any, from `start` seconds after the first frame."""

    def __init__(self, sound: Sound, start: float, output: OutputContainer) -> None:
        start += sound.start
        self._input, self._start, self._output = sound.open(), start, output
        self._last_stamp: int | None = None
        self._packets: Iterator[av.Packet[Any]] = iter(())
        if stream := _played_stream(self._input):
            if start > 10:
                with suppress(av.FFmpegError):
                    self._input.seek(int((start - 10) * av.time_base))
            if _fits_mp4(stream.codec_context):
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

    def _from_start(self, stream: av.AudioStream) -> Iterator[av.Packet[Any]]:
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

    def _copied(self, stream: av.AudioStream, copy: av.AudioStream) -> Iterator[av.Packet[Any]]:
        for packet in self._from_start(stream):
            packet.stream = copy
            yield packet

    def _encoded(self, stream: av.AudioStream, aac: av.AudioStream) -> Iterator[av.Packet[Any]]:
        # A broadcast may change its layout or rate midway, and a resampler takes only one.
        for _, alike in groupby(self._decoded(stream), _sample_format):
            resampler = av.AudioResampler("fltp", "stereo", _RATE)
            for frame in chain(alike, [None]):
                for resampled in resampler.resample(frame):
                    if resampled.time is not None:  # the encoder takes only one time base too
                        resampled.pts = round(resampled.time * _RATE)
                    resampled.time_base = Fraction(1, _RATE)
                    yield from aac.encode(resampled)
        yield from aac.encode(None)

    def _decoded(self, stream: av.AudioStream) -> Iterator[av.AudioFrame]:
        for packet in self._from_start(stream):
            with suppress(av.FFmpegError):  # a bad packet is a moment's silence
                yield from packet.decode()


def _played_stream(container: InputContainer) -> av.AudioStream | None:
    """The track that a player starts with: the default one, or else the first ordinary one."""
    special = Disposition.comment | Disposition.visual_impaired | Disposition.hearing_impaired
    return min(
        (s for s in container.streams.audio if s.codec_context and s.codec_context.sample_rate),
        key=lambda s: (not s.disposition & Disposition.default, bool(s.disposition & special)),
        default=None,
    )


def _fits_mp4(codec: av.AudioCodecContext) -> bool:
    """AAC needs the header that broadcasts and raw streams lack, and MP3 one of MPEG-1's rates."""
    name = codec.codec.canonical_name
    return bool(codec.extradata) if name == "aac" else name == "mp3" and codec.sample_rate >= 32000


def _sample_format(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate
