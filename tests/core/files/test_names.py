"""No name in a model's files leads outside its folder. What lies outside here would load."""

import json
import os
import shutil

import numpy as np
import pytest
from safetensors.numpy import save_file

from support import embed, launch_error
from support.small_models import small_bert

SHARD = "shard.safetensors"
MODULES = {"Pooling": "1_Pooling", "Dense": "2_Dense"}


def name_shard(folder, name):
    index = {"weight_map": {"any": str(name)}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def name_modules(folder, **paths):
    modules = [{"type": f"models.{k}", "path": str(v)} for k, v in (MODULES | paths).items()]
    (folder / "modules.json").write_text(json.dumps(modules))


@pytest.fixture
def model(tmp_path):
    """Beside it is a copy, whose name starts with its own."""
    folder = small_bert(tmp_path / "model")
    (folder / "model.safetensors").rename(folder / SHARD)
    name_shard(folder, SHARD)
    name_modules(folder)
    configs = [{"pooling_mode": "mean"}, {"in_features": 8, "out_features": 4, "bias": False}]
    for name, config in zip(MODULES.values(), configs, strict=True):
        (folder / name).mkdir()
        (folder / name / "config.json").write_text(json.dumps(config))
    save_file({"linear.weight": np.eye(4, 8, dtype="f4")}, folder / "2_Dense/model.safetensors")
    shutil.copytree(folder, tmp_path / "model-2")
    return folder


def vector_of(folder):
    (result,) = embed(["some words"], f"model={folder} device=cpu")
    return result["embedding"]


def assert_refused(folder, file):
    error = launch_error(f"fdsrc ! rlxembed model={folder} device=cpu ! fakesink", input="a\n")
    assert f"{file} in {folder}" in error and "links out of" in error


def replace_by_link(path, target):
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    path.symlink_to(target)


@pytest.mark.parametrize("outside", ["../model-2", "2_Dense/../../model-2", "{}/model-2"])
def test_a_path_to_the_outside_is_refused(model, tmp_path, outside):
    outside = outside.format(tmp_path)
    for kind, name in MODULES.items():
        name_modules(model, **{kind: f"{outside}/{name}"})
        assert_refused(model, "modules.json")
    name_modules(model)
    name_shard(model, f"{outside}/{SHARD}")
    assert_refused(model, "model.safetensors.index.json")


def test_the_parent_folder_is_no_module(model, tmp_path):
    shutil.copy(model / "1_Pooling/config.json", tmp_path)
    name_modules(model, Pooling="..")
    assert_refused(model, "modules.json")


@pytest.mark.parametrize(
    "name",
    [SHARD, *MODULES.values(), "1_Pooling/config.json", "2_Dense/model.safetensors"],
)
def test_a_link_to_the_outside_is_refused(model, tmp_path, name):
    replace_by_link(model / name, tmp_path / "model-2" / name)
    assert_refused(model, "index.json" if name == SHARD else "modules.json")


def test_a_dense_modules_shards_stay_in_its_folder(model):
    (model / "2_Dense/model.safetensors").unlink()
    name_shard(model / "2_Dense", "../../model-2/2_Dense/model.safetensors")
    assert_refused(model, "index.json")


def test_links_within_the_folder_and_to_the_folder_are_followed(model, tmp_path):
    expected = vector_of(model)
    (model / "store").mkdir()
    for name in (SHARD, "2_Dense", "1_Pooling/config.json"):
        (model / name).rename(model / "store" / name.replace("/", "-"))
        (model / name).symlink_to(model / "store" / name.replace("/", "-"))
    (tmp_path / "link").symlink_to(model)
    assert vector_of(tmp_path / "link") == expected


def test_the_hub_caches_links_lead_to_its_blobs_and_no_further(model, tmp_path):
    blobs, snapshot = tmp_path / "models--a--b/blobs", tmp_path / "models--a--b/snapshots/0a"
    shutil.copytree(model, snapshot)
    blobs.mkdir()
    for number, path in enumerate([path for path in snapshot.rglob("*") if path.is_file()]):
        path.rename(blobs / str(number))
        path.symlink_to(os.path.relpath(blobs / str(number), path.parent))
    assert vector_of(snapshot) == vector_of(model)

    replace_by_link(snapshot / SHARD, f"../../blobs/../../model/{SHARD}")
    assert_refused(snapshot, "index.json")
