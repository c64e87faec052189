#!/usr/bin/python3
"""Sends standard input to a caption-host.py and prints the captions; see docs/hosts.md.

SIGUSR1 moves the stream to the next host. This needs GStreamer, but neither rlx nor a model.
"""

import argparse
import base64
import contextlib
import itertools
import os
import select
import signal
import sys
import threading

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gio, GLib, Gst  # noqa: E402

# With a segment in bytes, the sink would try to seek.
PIPELINE = (
    "appsrc name=input format=time block=true ! giostreamsink name=sink sync=false async=false"
    " socketsrc name=source ! appsink name=replies sync=false async=false"
)


class Link:
    """Both ways of one connection."""

    def __init__(self, host: str) -> None:
        self.host, self.is_moving = host, False
        self.last_reply = b"error the connection broke"
        self.heard, self.state, self.sound = 0, b"", b""
        client = Gio.SocketClient(enable_proxy=False)
        self.connection = client.connect_to_host(host, 5000)
        self.pipeline = Gst.parse_launch(PIPELINE)
        self.pipeline.get_by_name("source").props.socket = self.connection.get_socket()
        sink = self.pipeline.get_by_name("sink")
        sink.props.stream = self.connection.get_output_stream()
        sink.sinkpads[0].add_probe(Gst.PadProbeType.EVENT_DOWNSTREAM, self.shut_at_end)
        self.pipeline.set_state(Gst.State.PLAYING)
        self.reader = threading.Thread(target=self.read_replies, daemon=True)
        self.reader.start()

    def shut_at_end(self, _: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        if info.get_event().type == Gst.EventType.EOS:
            with contextlib.suppress(GLib.Error):
                self.connection.get_socket().shutdown(False, True)
        return Gst.PadProbeReturn.OK

    def read_replies(self) -> None:
        rest = b""
        while sample := self.pipeline.get_by_name("replies").emit("pull-sample"):
            buffer = sample.get_buffer()
            *lines, rest = (rest + buffer.extract_dup(0, buffer.get_size())).split(b"\n")
            for line in lines:
                if line.startswith(b"\0state "):
                    _, heard, *parts = line.split(b" ")
                    self.heard, self.state, self.sound = int(heard), *map(base64.b64decode, parts)
                elif line.startswith(b"\0"):
                    self.last_reply = line[1:]
                # What follows the state is in it too, and will come from the next host.
                elif not (self.state and self.is_moving):
                    print(line.decode(), flush=True)
        # This also frees a send that waits for a host that has gone.
        self.pipeline.set_state(Gst.State.NULL)

    def send(self, data: bytes) -> None:
        self.pipeline.get_by_name("input").emit("push-buffer", Gst.Buffer.new_wrapped(data))

    def finish(self) -> None:
        self.pipeline.get_by_name("input").emit("end-of-stream")
        self.reader.join()
        self.connection.close()
        if self.last_reply != b"end":
            sys.exit(f"{self.host}: {self.last_reply.decode().removeprefix('error ')}")


def move(old: Link, host: str, kind: str) -> Link:
    try:
        new = Link(host)
    except GLib.Error as error:
        print(f"staying on {old.host}: {error.message}", file=sys.stderr)
        return old
    old.is_moving = True
    old.finish()
    new.send(f"{kind} {len(old.state)} {old.heard}\n".encode() + old.state + old.sound)
    print(f"moved to {host}", file=sys.stderr)
    return new


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["text", "sound"], help="sound is mono S16LE at 16 kHz")
    parser.add_argument("hosts", nargs="+", metavar="HOST[:PORT]")
    options = parser.parse_args()
    hosts = itertools.cycle(options.hosts)
    signals, signalled = os.pipe()
    signal.signal(signal.SIGUSR1, lambda *_: os.write(signalled, b"."))
    Gst.init(None)

    link = Link(next(hosts))
    link.send(f"{options.kind} 0 0\n".encode())
    while link.reader.is_alive():
        ready = select.select([signals, 0], [], [], 1)[0]
        if signals in ready:
            os.read(signals, 1)
            link = move(link, next(hosts), options.kind)
        elif ready:
            if not (block := os.read(0, 4096)):
                break
            link.send(block)
    link.finish()


if __name__ == "__main__":
    try:
        main()
    except GLib.Error as error:
        sys.exit(error.message)
