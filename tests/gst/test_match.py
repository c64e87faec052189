import csv

import numpy as np
import pytest
import soundfile
import soxr

from support import MINILM, data, hub_model, launch, launch_error
from support.audio import RATE, RAW, WHISPER, joined, match_sound, matches_of, noise, read

VOICES = ["jackson", "nicolas", "theo"]
CHIRP = (np.sin(np.arange(8000) ** 2 / 30000 + np.arange(8000) / 8) / 4).astype("f4")


@pytest.fixture
def whisper():
    hub_model(WHISPER)


def label_of(path):
    return path.name[0] if path.suffix == ".wav" else path.name.split("-")[0]


def examples_of(paths, folder):
    for path in paths:
        (folder / label_of(path)).mkdir(parents=True, exist_ok=True)
        (folder / label_of(path) / path.name).symlink_to(path)
    return f"examples={folder}"


def labels_heard(paths, settings, pause):
    """For each clip of one stream, the labels posted, best first."""
    stream, starts = joined([read(path) for path in paths], pause)
    labels = [[] for _ in paths]
    for match in sorted(match_sound(stream, settings), key=lambda match: -float(match["score"])):
        labels[np.searchsorted(starts, match["start"] + 0.1) - 1].append(match["label"])
    return labels


def score_folds(paths, folds, tmp_path):
    """How many clips get the right best label; how many post just that by default; wrong posts."""
    best = posted = wrong = 0
    for fold in folds:
        held_out = [path for path in paths if fold in path.name]
        examples = examples_of(set(paths) - set(held_out), tmp_path / fold)
        any_score = labels_heard(held_out, f"{examples} threshold=0", 2.5)
        by_default = labels_heard(held_out, examples, 1)
        for path, ranked, labels in zip(held_out, any_score, by_default, strict=True):
            best += ranked[:1] == [label_of(path)]
            posted += set(labels) == {label_of(path)}
            wrong += sum(label != label_of(path) for label in labels)
            assert path.suffix != ".wav" or len(labels) <= 1
    print(f"of {len(paths)}: {best} best, {posted} posted, {wrong} wrong messages")
    return best / len(paths), posted / len(paths)


def test_digits_from_a_new_voice(whisper, tmp_path):
    best, posted = score_folds(sorted(data("speech/digits").glob("*.wav")), VOICES, tmp_path)
    assert best >= 0.75 and posted >= 0.65


@pytest.mark.slow
def test_sounds_from_new_recordings(whisper, tmp_path):
    best, _ = score_folds(sorted(data("sounds").glob("*.ogg")), ["-1-", "-2-", "-3-"], tmp_path)
    assert best >= 0.5


@pytest.mark.parametrize("pattern", ["speech/digits/*.wav", "sounds/*-1-*.ogg"])
def test_silence_noise_and_unrelated_talk_post_nothing(whisper, tmp_path, pattern):
    examples = examples_of(data("").glob(pattern), tmp_path)
    talk = [data("speech/jfk.wav"), *sorted(data("speech/ljspeech").glob("*.flac"))]
    hum = np.sin(np.arange(3 * RATE) * 0.02) / 5
    clips = [*map(read, talk), noise(3), noise(3, 1), noise(3, 2), noise(0.4), hum]
    assert match_sound(joined(clips, 2.5)[0], examples) == []


def test_one_example_serves_in_a_noisy_room(whisper, tmp_path):
    def in_room(names):
        stream, starts = joined([read(data(f"speech/digits/{name}.wav")) for name in names], 2.5)
        return stream + noise(len(stream) / RATE + 1, 1, 0.002)[: len(stream)], starts

    (tmp_path / "seven").mkdir()
    soundfile.write(tmp_path / "seven/take.wav", in_room(["7_jackson_0"])[0], RATE)
    stream, starts = in_room(["2_jackson_0", "7_jackson_1", "3_jackson_1"])
    best = max(match_sound(stream, f"examples={tmp_path}"), key=lambda match: match["score"])
    assert best["start"] == pytest.approx(starts[1], abs=0.15)


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("a.wav", 22050, 6), ("a.flac", 96000, 2), ("a.ogg", 44100, 2), ("a b.mp3", 48000, 1)],
)
def test_examples_come_in_any_format(whisper, tmp_path, name, rate, channels):
    (tmp_path / "a chirp").mkdir()
    (tmp_path / "a chirp/.DS_Store").write_bytes(b"\0")
    samples = np.repeat(soxr.resample(CHIRP, RATE, rate)[:, None], channels, 1)
    soundfile.write(tmp_path / "a chirp" / name, samples, rate)
    (match,) = match_sound(joined([CHIRP / 3], 1)[0], f"examples={tmp_path}")
    assert (match["label"], match["start"], match["duration"]) == ("a chirp", 1, "500000000")


def test_a_long_sound_is_one_event(whisper, tmp_path):
    siren = np.tile(np.concatenate([CHIRP, CHIRP / 5]), 7)
    (tmp_path / "siren").mkdir()
    soundfile.write(tmp_path / "siren/a.wav", siren[: 3 * RATE], RATE)
    stream, starts = joined([siren, siren], 3)
    matches = match_sound(stream, f"examples={tmp_path}")
    assert [match["start"] for match in matches] == pytest.approx(starts, abs=0.02)


@pytest.fixture
def topics(tmp_path):
    hub_model(MINILM)
    lines = (
        'label\tphrase\r\nfire\t"the building is on fire, get out"\r\n\r\ntrain\tthe train is late'
    )
    (tmp_path / "topics").write_bytes(lines.encode("utf-16"))
    return f"examples={tmp_path}/topics"


def test_text_passes_through_and_matches_by_meaning(topics):
    text = 'I like soup.\nOur "train" has been delayed.\nThere is a fire in the house!'
    assert launch(f"fdsrc ! rlxmatch {topics} ! fdsink", input=text) == text
    matches = matches_of(f"fdsrc ! rlxmatch {topics}", text)
    assert [(match["label"], match["text"]) for match in matches] == [
        ("train", 'Our "train" has been delayed.'),
        ("fire", "There is a fire in the house!"),
    ]


def test_overlapping_windows_of_text_post_once(topics):
    text = "we had soup and bread and sadly the train is late so we had more soup and more bread "
    settings = f"{topics} window-words=8 hop-words=1"
    assert len(matches_of(f"fdsrc ! rlxmatch {settings}", text * 2)) == 2


def test_the_default_threshold_parts_paraphrases_from_unrelated_text(tmp_path):
    hub_model(MINILM)
    with data("sts/stsb-en-dev.csv").open() as file:
        pairs = [row for row in csv.reader(file) if float(row[2]) >= 4]
    known, unrelated = pairs[::20], pairs[10::20]
    (tmp_path / "examples").write_text("".join(f"{i}\t{row[0]}\n" for i, row in enumerate(known)))
    text = "".join(row[1] + "\n" for row in known + unrelated)
    matches = matches_of(f"fdsrc ! rlxmatch examples={tmp_path}/examples", text)
    assert [match["label"] for match in matches] == [str(i) for i in range(len(known))]


def test_bad_examples_are_errors_that_say_where(tmp_path, small_whisper):
    def error(examples, source=RAW):
        pipeline = f"{source} ! rlxmatch model={small_whisper} examples={examples} ! fakesink"
        return launch_error(pipeline, input=b"abcd")

    assert "there are none" in error(tmp_path)
    (tmp_path / "list").write_text("a\tb\nno tab here\n")
    assert "line 2: expected a label, a tab" in error(tmp_path / "list")
    assert "in no label's folder" in error(tmp_path)
    (tmp_path / "list").unlink()
    (tmp_path / "bell").mkdir()
    (tmp_path / "bell/a.wav").write_text("not sound")
    assert "bell/a.wav is not a WAV" in error(tmp_path)
    soundfile.write(tmp_path / "bell/a.wav", np.zeros(RATE), RATE)
    assert '"bell": it is silent' in error(tmp_path)
    soundfile.write(tmp_path / "bell/a.wav", CHIRP, RATE)
    assert "embeds sound; choose one that embeds text" in error(tmp_path, "fdsrc")
