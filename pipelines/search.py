#!/usr/bin/python3
"""Pushes bare words into a pipeline, then finds the sentence that means most like a query.

pipelines/search.py "was it expensive" < pipelines/samples/words.txt
"""

import json
import sys
from array import array

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

PIPELINE = (
    "appsrc name=words ! rlxrwkv framing=buffer unit=sentence max-chars=0"
    " ! rlxembed name=embed normalize=on ! appsink name=vectors sync=false wait-on-eos=false"
)


def main(query: str) -> None:
    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    words, embed, vectors = map(pipeline.get_by_name, ("words", "embed", "vectors"))
    pipeline.set_state(Gst.State.PLAYING)
    try:
        for word in sys.stdin.buffer.read().split():
            words.emit("push-buffer", Gst.Buffer.new_wrapped(word))
        words.emit("end-of-stream")
        ends = Gst.MessageType.EOS | Gst.MessageType.ERROR
        end = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
        if end.type == Gst.MessageType.ERROR:
            sys.exit(end.parse_error()[0].message)

        wanted = array("f", embed.emit("embed-text", query).get_data())
        scored = [(-1.0, "nothing was said")]
        while sample := vectors.emit("try-pull-sample", 0):
            buffer = sample.get_buffer()
            line = json.loads(buffer.extract_dup(0, buffer.get_size()))
            cosine = sum(a * b for a, b in zip(wanted, line["embedding"], strict=True))
            scored.append((cosine, line["text"]))
        print("{:.2f} {}".format(*max(scored)))
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
