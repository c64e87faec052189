from support import MINILM, ROOT, hub_model, run

PUNCTUATED = "Good morning, everyone. Can you hear me at the back?"


def test_the_demo_shows_both_jobs():
    hub_model(MINILM)
    output = run(ROOT / "pipelines/demo").stdout.decode()
    assert PUNCTUATED in output
    assert '{"text": "This soup needs more salt.", "embedding": [' in output


def test_the_demo_punctuates_with_no_hub(tmp_path):
    env = {"HF_HUB_CACHE": tmp_path, "HF_ENDPOINT": f"file://{tmp_path}"}
    done = run(ROOT / "pipelines/demo", env=env)
    assert PUNCTUATED in done.stdout.decode() and "could not be fetched" in done.errors
