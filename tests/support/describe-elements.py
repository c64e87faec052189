#!/usr/bin/python3
"""Prints what an application sees of the plugin, a fact a line. The argument is a text encoder."""

import json
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

MUTABLE = {
    "playing": Gst.PARAM_MUTABLE_PLAYING,
    "paused": Gst.PARAM_MUTABLE_PAUSED,
    "ready": Gst.PARAM_MUTABLE_READY,
}


def describe_property(element, spec):
    place = f"{element.get_factory().get_name()} property {spec.name}"
    facts = [spec.value_type.name]
    if spec.flags & GObject.ParamFlags.WRITABLE:
        facts.append("default " + default_of(element, spec))
        states = [state for state, flag in MUTABLE.items() if spec.flags & flag]
        facts.append("mutable in " + (states[0] if states else "null"))
    else:
        facts.append("read-only")
    if hasattr(spec, "minimum"):
        facts.insert(1, f"{spec.minimum} to {spec.maximum}")
    print(f"{place}: {', '.join(facts)}")
    if spec.value_type.is_a(GObject.TYPE_ENUM):
        for number, choice in type(spec.default_value).__enum_values__.items():
            print(f"{place} value {choice.value_nick}: {number}")


def default_of(element, spec):
    if spec.value_type.name == "GstValueArray":
        return f"{Gst.util_get_object_array(element, spec.name)[1].n_values} items"
    value = element.get_property(spec.name)
    return getattr(value, "value_nick", None) or json.dumps(value)


def describe_element(factory):
    name, element = factory.get_name(), factory.create()
    print(f"{name} element: {factory.get_metadata('klass')}, rank {factory.get_rank()}")
    for pad in factory.get_static_pad_templates():
        for caps in pad.get_caps().to_string().split("; "):
            print(f"{name} pad {pad.name_template}: {pad.presence.value_nick}, {caps}")
    for spec in element.list_properties():
        if spec.owner_type.name.startswith("GstRlx"):
            describe_property(element, spec)
    kind = element.__gtype__
    while kind.name.startswith("GstRlx"):
        for signal in map(GObject.signal_query, GObject.signal_list_ids(kind)):
            role = "action" if signal.signal_flags & GObject.SignalFlags.ACTION else "signal"
            arguments = ", ".join(argument.name for argument in signal.param_types)
            print(f"{name} {role} {signal.signal_name}: ({arguments}) -> {signal.return_type.name}")
        kind = kind.parent


def describe_fields(place, structure):
    for field in map(structure.nth_field_name, range(structure.n_fields())):
        print(
            f"{place} {structure.get_name()} field {field}: {structure.get_field_type(field).name}"
        )


def text_sample(text):
    buffer = Gst.Buffer.new_wrapped(text)
    buffer.pts, buffer.duration = 0, Gst.SECOND
    return Gst.Sample.new(buffer, Gst.Caps.from_string("text/x-raw,format=utf8"), None, None)


def describe_results(model):
    settings = f"model={model} device=cpu"
    pipeline = Gst.parse_launch(
        f"appsrc name=text format=time ! rlxmatch name=match {settings} ! tee name=tee"
        f" ! rlxembed {settings} ! appsink name=json async=false wait-on-eos=false"
        f" tee. ! rlxembed {settings} ! other/tensors ! appsink name=tensors async=false"
        " wait-on-eos=false"
    )
    text, match, lines, tensors = map(pipeline.get_by_name, ("text", "match", "json", "tensors"))
    match.emit("add-example", "label", text_sample(b"the same words"))
    pipeline.set_state(Gst.State.PLAYING)
    text.emit("push-sample", text_sample(b"the same words"))
    text.emit("end-of-stream")

    message = pipeline.get_bus().timed_pop_filtered(60 * Gst.SECOND, Gst.MessageType.ELEMENT)
    describe_fields("rlxmatch message", message.get_structure())
    line = lines.emit("pull-sample").get_buffer()
    for key in json.loads(line.extract_dup(0, line.get_size())):
        print(f"rlxembed json {key}")
    tensor = tensors.emit("pull-sample").get_buffer()
    describe_fields("rlxembed meta", tensor.get_custom_meta("RlxEmbeddingMeta").get_structure())
    describe_fields("stats", match.get_property("stats"))
    pipeline.set_state(Gst.State.NULL)


Gst.init(None)
for factory in Gst.Registry.get().get_feature_list_by_plugin("rlx"):
    describe_element(factory)
describe_results(sys.argv[1])
