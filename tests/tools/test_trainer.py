import lzma
import sys

import numpy as np
import pytest

from support import PUNCTUATOR, ROOT, punctuate, run


@pytest.mark.slow
def test_a_short_training_gives_a_model_that_the_element_runs(tmp_path):
    text = "Where is it? It is here, in Paris. "
    (tmp_path / "talk-00.txt.xz").write_bytes(lzma.compress((text * 300 + "\n").encode() * 9))
    (tmp_path / "tokenizer.json").symlink_to(PUNCTUATOR / "tokenizer.json")
    np.save(tmp_path / "embeddings.npy", np.random.default_rng(0).integers(-60, 60, (27625, 256)))
    command = ["train", tmp_path, tmp_path, tmp_path / "model", "--steps", 60, "--streams", 2]
    run(sys.executable, "-m", "tools.trainer", *command, cwd=ROOT)
    restored = punctuate("where is it it is here in paris " * 3, f"model={tmp_path}/model")
    assert restored == text * 3
