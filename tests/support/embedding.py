"""What the tests of text encoders share."""

import functools

from support import hub_model

LEAST_COSINE = {"f32": 0.99999, "f16": 0.9995}
VARIED = [
    "a",
    "The train to Berlin leaves at nine.",
    "Où est passé l'été ? Größe, mañana, Ångström.",
    "今日はいい天気ですね。我们去公园吧。안녕하세요",
    "ship it 🚀🙂 👩‍👩‍👧",
    "Съешь же ещё этих булок; مرحبا بالعالم",
    'She said "a\\b"\tand <i>left</i> & paid $3.50 at https://example.org/?a=1 [MASK]',
    "pneumonoultramicroscopicsilicovolcanoconiosis " + "x" * 120,
]


@functools.cache
def reference(name):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(hub_model(name)), device="cpu").float()


def counting(tokens):
    return " ".join(str(i * i % 97) for i in range(tokens))
