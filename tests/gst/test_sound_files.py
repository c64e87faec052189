"""Recordings that lose something on the way to mono at 16 kHz."""

import ctypes
import re

import numpy as np
import pytest
import soundfile

from support import BUILD, run
from support.audio import RATE, noise


class Sound(ctypes.Structure):
    _fields_ = [("samples", ctypes.POINTER(ctypes.c_float)), ("count", ctypes.c_size_t)]


def read_as_example(path):
    library = ctypes.CDLL(str(BUILD / "core/librlx.so"))
    library.rlx_sound_read.restype = ctypes.POINTER(Sound)
    sound = library.rlx_sound_read(bytes(path), None).contents
    return np.array(sound.samples[: sound.count])


@pytest.mark.parametrize("signs", [[1], [1, 1], [1, -1]], ids=["mono", "stereo", "opposite"])
def test_an_example_keeps_a_tone_of_7_khz(tmp_path, signs):
    tone = 0.5 * np.sin(2 * np.pi * 7000 * np.arange(44100) / 44100)
    soundfile.write(tmp_path / "tone.wav", np.outer(tone, signs), 44100)
    assert read_as_example(tmp_path / "tone.wav").std() == pytest.approx(tone.std(), rel=0.02)


def test_stereo_that_cancels_out_warns_once_with_a_remedy_that_works(tmp_path, small_whisper):
    soundfile.write(tmp_path / "in.wav", np.outer(noise(2), [1, -1]), RATE)

    def messages(*settings):
        pipeline = ["filesrc", f"location={tmp_path}/in.wav", "!", "wavparse", "!", "audioconvert"]
        pipeline += [*settings, "!", "rlxembed", f"model={small_whisper}", "!", "fakesink"]
        done = run("gst-launch-1.0", *pipeline)
        return done.stdout.decode() + done.errors

    (remedy,) = re.findall(r'WARNING.*opposite phase.*(mix-matrix)="(.*)"', messages())
    assert "WARNING" not in messages("=".join(remedy))
