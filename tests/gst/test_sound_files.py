"""What can go wrong on the way to mono sound at 16 kHz."""

import ctypes
import json
import re
import shutil

import numpy as np
import pytest
import soundfile

from support import BUILD, launch_error, run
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


@pytest.mark.parametrize("section", ["feature_extractor", "audio_processor", "other"])
def test_a_processors_settings_come_before_the_older_files(small_whisper, tmp_path, section):
    model = shutil.copytree(small_whisper, tmp_path / "model")
    (model / "processor_config.json").write_text(json.dumps({section: {"sampling_rate": 8000}}))
    (model / "preprocessor_config.json").write_text('{"hop_length": 1}')
    error = launch_error(f"audiotestsrc ! rlxembed model={model} ! fakesink")
    assert ("hop_length" if section == "other" else "sampling_rate") + " must be" in error
