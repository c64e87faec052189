from support import BUILD, launch, run


def test_an_installation_finds_its_library_and_model_wherever_it_lies(tmp_path):
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path)
    (plugin,) = tmp_path.rglob("libgstrlx.so")
    (command,) = tmp_path.rglob("bin/rlx")
    env = {"GST_PLUGIN_PATH": plugin.parent, "GST_REGISTRY": tmp_path / "registry"}
    assert launch("fdsrc ! rlxrwkv ! fdsink", input="thank you", env=env, cwd="/") == "Thank you."

    (weights,) = tmp_path.rglob("model.safetensors")
    weights.unlink()
    assert str(tmp_path) in run(command, "bench", "punctuate-en", "1x1", check=False).errors
