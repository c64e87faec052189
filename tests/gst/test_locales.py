"""The user's locale changes nothing."""

import pytest

from support import data, embed, hub_model, launch, punctuate
from support.audio import WAV2VEC2

TURKISH = {"LC_ALL": "tr_TR.UTF-8"}


def test_a_model_loads_where_the_decimal_point_is_two_bytes(small_bert):
    results = embed(["a line"], f"model={small_bert}", env={"LC_ALL": "ps_AF"})
    assert results == embed(["a line"], f"model={small_bert}", env={"LC_ALL": "C"})


def test_a_transcribed_i_keeps_its_dot_in_turkish():
    hub_model(WAV2VEC2)
    pipeline = f"filesrc location={data('speech/jfk.wav')} ! wavparse ! audioconvert"
    pipeline += f" ! rlxtranscribe model={WAV2VEC2} ! fdsink sync=false"
    assert "americans" in launch(pipeline, env=TURKISH)


@pytest.mark.parametrize("env", [TURKISH, {"LC_ALL": "C"}])
def test_a_number_in_capitals_gets_no_dotted_i(env):
    text = punctuate("TWELVE MILLION PEOPLE", "numbers=true restore=never", env=env)
    assert text == "12 MILLION PEOPLE"
