#!/usr/bin/python3
"""Captions the text or sound of any number of clients; see docs/hosts.md.

There is no authentication and no encryption.
"""

import argparse
import base64
import contextlib
import os
import re
import socket
import socketserver

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gio, GLib, Gst  # noqa: E402

RATE, SAMPLE_SIZE = 16000, 2
CONTEXT = 48000  # bytes of sound that the next host hears again, to know the first word better
LARGEST_STATE = 64 << 20
LONGEST_TIMEOUT = 86400
FRONTS = {
    "text": "",
    "sound": f"rawaudioparse pcm-format=s16le sample-rate={RATE} num-channels=1"
    " ! rlxtranscribe device={device} latency=4000 !",
}
PIPELINE = (
    "socketsrc name=source ! {front} rlxrwkv name=words device={device} unit=sentence {settings}"
    " separator=newline ! giostreamsink name=sink sync=false async=false"
)


def bytes_in(nanoseconds: int) -> int:
    return nanoseconds * RATE // 10**9 * SAMPLE_SIZE


class Stream:
    """One client's pipeline. Its elements share weights and steps with all the others'."""

    def __init__(self, client: socket.socket, description: str, heard: int) -> None:
        self.client = client
        self.heard = heard  # the bytes of sound that have become words
        self.sound, self.forgotten = bytearray(), 0  # the latest of it, and the bytes before that
        self.pipeline = Gst.parse_launch(description)
        self.words = self.pipeline.get_by_name("words")

    def attach(self, undo: contextlib.ExitStack) -> None:
        """Joins the pipeline to the client and to this object, until undo closes."""
        source, sink = map(self.pipeline.get_by_name, ("source", "sink"))
        source.props.socket = Gio.Socket.new_from_fd(os.dup(self.client.fileno()))
        connection = source.props.socket.connection_factory_create_connection()
        undo.callback(connection.close)
        sink.props.stream = connection.get_output_stream()

        entrance = source.srcpads[0].get_peer()
        probes = [(entrance, Gst.PadProbeType.EVENT_DOWNSTREAM, self.offer_state)]
        if entrance.get_parent() != self.words:
            probes += [
                (entrance, Gst.PadProbeType.BUFFER, self.keep_sound),
                (self.words.sinkpads[0], Gst.PadProbeType.DATA_DOWNSTREAM, self.follow_words),
            ]
        # A probe holds this object, which holds the pipeline. Python's garbage collector cannot see
        # a cycle that passes through C, so neither would be freed if a probe stayed.
        for pad, kind, callback in probes:
            undo.callback(pad.remove_probe, pad.add_probe(kind, callback))

    def keep_sound(self, _: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        self.sound += info.get_buffer().extract_dup(0, info.get_buffer().get_size())
        return Gst.PadProbeReturn.OK

    def follow_words(self, _: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        """The transcriber's words and GAPs reach to a point between two words."""
        if info.type & Gst.PadProbeType.BUFFER:
            start, duration = info.get_buffer().pts, info.get_buffer().duration
        elif info.get_event().type == Gst.EventType.GAP:
            start, duration = info.get_event().parse_gap()
        else:
            return Gst.PadProbeReturn.OK
        if bytes_in(start + duration // 2) < self.heard:
            return Gst.PadProbeReturn.DROP  # the last host had it
        self.heard = bytes_in(start + duration)
        old = max(self.heard - CONTEXT - self.forgotten, 0)
        del self.sound[:old]
        self.forgotten += old
        return Gst.PadProbeReturn.OK

    def offer_state(self, _: Gst.Pad, info: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
        """EOS has ended no sentence yet, and holds the stream lock, so no caption can slip by."""
        if info.get_event().type == Gst.EventType.EOS and (state := self.words.emit("save-state")):
            parts = b" ".join(map(base64.b64encode, (state.get_data(), self.sound)))
            with contextlib.suppress(OSError):
                self.client.sendall(b"\0state %d %b\n" % (self.heard - self.forgotten, parts))
        return Gst.PadProbeReturn.OK

    def run(self, state: bytes) -> str:
        """Returns the last line for the client."""
        bus, ends = self.pipeline.get_bus(), Gst.MessageType.EOS | Gst.MessageType.ERROR
        with contextlib.ExitStack() as undo:
            self.attach(undo)
            undo.callback(self.pipeline.set_state, Gst.State.NULL)
            if state and not self.words.emit("load-state", GLib.Bytes.new(state)):
                return "error the state is damaged, or from another model"
            self.pipeline.set_state(Gst.State.PLAYING)
            end = bus.timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
            is_error = end.type == Gst.MessageType.ERROR
            return f"error {end.parse_error()[0].message}" if is_error else "end"


def set_timeout(client: socket.socket, seconds: int) -> None:
    """A client that loses its power or its network says nothing, and would hold a pipeline for
    good. The kernel now probes a quiet one, and breaks the connection if nothing gets through."""
    client.settimeout(seconds)
    client.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    for option in (socket.TCP_KEEPIDLE, socket.TCP_KEEPINTVL):
        client.setsockopt(socket.IPPROTO_TCP, option, max(seconds // 4, 1))
    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, seconds * 1000)


def serve(client: socket.socket, options: argparse.Namespace) -> str:
    # Unbuffered, as all that follows the state is the pipeline's.
    with client.makefile("rb", buffering=0) as reader:
        first = re.fullmatch(rb"(text|sound) (\d+) (\d+)\n", reader.readline(32))
    if not first or (size := int(first[2])) > LARGEST_STATE:
        return 'error the first line must be such as "text 0 0" or "sound 0 0"'
    state = bytearray()
    while len(state) < size:
        if not (block := client.recv(size - len(state))):
            return "error the state is cut off"
        state += block
    front = FRONTS[first[1].decode()].format(device=options.device)
    description = PIPELINE.format(front=front, **vars(options))
    try:
        return Stream(client, description, int(first[3])).run(bytes(state))
    except GLib.Error as error:
        return f"error {error.message}"


def hold_model(options: argparse.Namespace) -> Gst.Pipeline:
    """An idle pipeline that keeps the punctuation model loaded from one client to the next."""
    pipeline = Gst.parse_launch(f"rlxrwkv device={options.device} {options.settings} ! fakesink")
    if pipeline.set_state(Gst.State.PAUSED) == Gst.StateChangeReturn.FAILURE:
        failure = pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR)
        pipeline.set_state(Gst.State.NULL)
        raise failure.parse_error()[0]
    return pipeline


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", default="127.0.0.1", help="to listen on (default: loopback)")
    parser.add_argument("--port", type=int, default=5000, help="default: 5000; 0 takes a free one")
    parser.add_argument("--device", default="auto", help="as the elements' property")
    parser.add_argument("--settings", default="", help='for rlxrwkv, such as "max-chars=42"')
    parser.add_argument(
        "--timeout", type=int, default=60, help="seconds to wait for a lost client (default: 60)"
    )
    options = parser.parse_args()
    if not 1 <= options.timeout <= LONGEST_TIMEOUT:
        parser.error(f"--timeout must be from 1 to {LONGEST_TIMEOUT} seconds")
    Gst.init(None)
    if not Gst.ElementFactory.find("rlxrwkv"):
        parser.error("GStreamer finds no rlxrwkv; set GST_PLUGIN_PATH")
    try:
        holder = hold_model(options)
    except GLib.Error as error:
        parser.error(error.message)

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            set_timeout(self.request, options.timeout)
            with contextlib.suppress(OSError):
                self.request.sendall(f"\0{serve(self.request, options)}\n".encode())
                # Closing with input unread would reset the connection, and could lose that line.
                self.request.shutdown(socket.SHUT_WR)
                while self.request.recv(65536):
                    pass

    class Server(socketserver.ThreadingTCPServer):
        allow_reuse_address = daemon_threads = True
        request_queue_size = 128

    with Server((options.address, options.port), Handler) as server:
        print("listening on {}:{}".format(*server.socket.getsockname()), flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve_forever()
    holder.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
