import hashlib
import re
import shutil

import pytest

from support import BUILD, MINILM, ROOT, data, embed, hub_model, launch, packaging, run
from support.audio import WAV2VEC2
from support.builds import introspect
from support.surface import declared_functions, exported_symbols, soname

REFERENCE = (ROOT / "docs/library.md").read_text()
QUESTION, PUNCTUATED = "what time is it\n", "What time is it?\n"
# Meson has this option from 0.63.
IS_RELOCATABLE = any(
    option["name"] == "pkgconfig.relocatable" and option["value"]
    for option in introspect(BUILD, "buildoptions")
)
BUILT_IN = sorted(path.parent.name for path in ROOT.glob("weights/*/config.json"))


def check_installation(prefix, scratch, for_a_board=False):
    """Runs the main job, the command and the reference's example on what lies under a prefix."""
    (plugin,) = prefix.rglob("libgstrlx.so")
    libraries = plugin.parents[1]
    env = {
        "GST_PLUGIN_PATH": plugin.parent,
        "GST_PLUGIN_SYSTEM_PATH": system_core_plugin(scratch),
        "GST_REGISTRY": scratch / "registry",
        "LD_LIBRARY_PATH": None,
    }
    assert launch("fdsrc ! rlxrwkv ! fdsink", input=QUESTION, env=env, cwd="/") == PUNCTUATED
    for model in BUILT_IN:
        pipeline = f"fdsrc ! rlxrwkv model={model} ! fdsink"
        words = "wie spät ist es" if model.endswith("de-es-fr") else "what time is it"
        assert launch(pipeline, input=words, env=env, cwd="/").lower() == words + "?"
    german = "fdsrc ! rlxrwkv language-code=de ! fdsink"
    assert launch(german, input="wie spät ist es", env=env, cwd="/") == "Wie spät ist es?"
    assert b"Unknown" not in run("gst-inspect-1.0", "rlx", env=env).stdout
    assert b"cpu" in run(prefix / "bin/rlx", "devices", env=env, cwd="/").stdout
    assert list(prefix.glob("share/man/man1/rlx.1*"))

    library = libraries / "librlx.so"
    assert (libraries / soname(library)).samefile(library) and soname(library) != library.name
    assert exported_symbols(library) == set(declared_functions())

    if (BUILD / "core/Rlx-0.typelib").exists() and not for_a_board:
        (typelib,) = prefix.rglob("Rlx-0.typelib")
        script = "import gi; gi.require_version('Rlx', '0'); import gi.repository.Rlx as Rlx;"
        paths = {"GI_TYPELIB_PATH": typelib.parent, "LD_LIBRARY_PATH": libraries}
        run("/usr/bin/python3", "-c", script + "Rlx.Punctuator().start()", env=paths, cwd="/")

    (scratch / "example.c").write_text(re.search(r"```c\n(.*?)```", REFERENCE, re.S)[1])
    description = libraries / "pkgconfig/rlx.pc"
    if for_a_board or not IS_RELOCATABLE:
        description.write_text(re.sub("^prefix=.*", f"prefix={prefix}", description.read_text()))
    build = "cc -Wall -Wextra -Werror example.c -o example $(pkg-config --cflags --libs rlx)"
    run("sh", "-c", build, env={"PKG_CONFIG_PATH": description.parent}, cwd=scratch)
    done = run(scratch / "example", input=QUESTION, env={"LD_LIBRARY_PATH": libraries}, cwd="/")
    assert done.stdout.decode() == PUNCTUATED


def check_fetched_models(prefix, scratch):
    """Embeds text and subtitles speech, as the README does."""
    (plugin,) = prefix.rglob("libgstrlx.so")
    env = {"GST_PLUGIN_PATH": plugin.parent, "GST_REGISTRY": scratch / "full-registry"}
    hub_model(MINILM)
    hub_model(WAV2VEC2)
    assert len(embed(["a line"], env=env, cwd="/")[0]["embedding"]) == 384
    pipeline = f"filesrc location={data('speech/jfk.wav')} ! decodebin ! audioconvert"
    pipeline += f" ! audioresample ! rlxtranscribe model={WAV2VEC2} ! rlxrwkv unit=sentence"
    assert "Americans" in launch(pipeline + " ! srtenc ! fdsink sync=false", env=env, cwd="/")


def system_core_plugin(scratch):
    """A folder with fdsrc and fdsink alone, so that no other rlx can be found."""
    folder = run("pkg-config", "--variable=pluginsdir", "gstreamer-1.0").stdout.decode().strip()
    (scratch / "plugins").mkdir()
    shutil.copy(f"{folder}/libgstcoreelements.so", scratch / "plugins")
    return scratch / "plugins"


def install(source, prefix, *options):
    """Installs as docs/installing.md says, but unoptimised to save time, and deletes the source."""
    options = [f"--prefix={prefix}", "-Dtests=false", "-Doptimization=0", *options]
    run("meson", "setup", "build", *options, cwd=source)
    run("meson", "install", "-C", "build", cwd=source)
    shutil.rmtree(source)


@pytest.fixture
def clone(tmp_path):
    """Of the last commit."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a Git checkout")
    run("git", "clone", "--depth=1", ROOT.as_uri(), tmp_path / "clone")
    return tmp_path / "clone"


def test_an_installation_finds_its_library_and_model_wherever_it_lies(tmp_path):
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", tmp_path / "staged")
    (command,) = tmp_path.rglob("bin/rlx")
    check_installation(command.parents[1], tmp_path)

    (weights,) = tmp_path.rglob("punctuate-en/model.safetensors")
    weights.unlink()
    assert str(tmp_path) in run(command, "bench", "punctuate-en", "1x1", check=False).errors


def test_the_reference_has_every_exported_function_and_no_other():
    documented = set(re.findall(r"`(rlx_\w+)`", REFERENCE))
    assert documented == exported_symbols(BUILD / "core/librlx.so")


def test_each_package_has_the_projects_version():
    version = run(BUILD / "tools/rlx", "--version").stdout.decode().split()[1]
    assert (ROOT / "debian/changelog").read_text().startswith(f"rlx ({version}) ")
    assert packaging.RECIPE.name == f"rlx_{version}.bb"
    assert packaging.buildroot_variable("RLX_VERSION") == [version]


def test_the_recipe_has_the_licences_checksum():
    checksum = hashlib.md5((ROOT / "LICENSE").read_bytes()).hexdigest()
    assert packaging.recipe_variable("LIC_FILES_CHKSUM") == f"file://LICENSE;md5={checksum}"


def test_the_packages_for_boards_set_only_real_options_and_install_every_model():
    known = re.findall(r"option\(\s*'(\w+)'", (ROOT / "meson_options.txt").read_text())
    for options in (
        packaging.recipe_options([]),
        packaging.recipe_options(["audio", "fetch", "gstreamer", "vulkan"]),
        packaging.buildroot_variable("RLX_CONF_OPTS"),
        packaging.buildroot_variable("RLX_CONF_OPTS", audio="y", fetch="y", vulkan_prefix='"/a"'),
    ):
        values = dict(option.removeprefix("-D").split("=") for option in options)
        assert values.keys() <= {*known, "pkgconfig.relocatable"}
        assert sorted(values["models"].split(",")) == BUILT_IN


@pytest.mark.slow
def test_the_recipes_files_and_options_install(clone, tmp_path):
    (tmp_path / "source").mkdir()
    for name in packaging.recipe_sources():
        (clone / name).rename(tmp_path / "source" / name)
    options = packaging.recipe_options(["audio", "fetch", "gstreamer", "vulkan"])
    install(tmp_path / "source", tmp_path / "prefix", *options)
    check_installation(tmp_path / "prefix", tmp_path, for_a_board=True)


@pytest.mark.slow
def test_the_buildroot_packages_options_install(clone, tmp_path):
    install(clone, tmp_path / "prefix", *packaging.buildroot_variable("RLX_CONF_OPTS", audio="y"))
    check_installation(tmp_path / "prefix", tmp_path, for_a_board=True)


@pytest.mark.slow
def test_a_clone_installs(clone, tmp_path):
    install(clone, tmp_path / "prefix")
    check_installation(tmp_path / "prefix", tmp_path)
    check_fetched_models(tmp_path / "prefix", tmp_path)


@pytest.mark.slow
def test_an_archive_installs(clone, tmp_path):
    run("meson", "setup", "build", "-Dtests=false", cwd=clone)
    run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=clone)
    (archive,) = clone.glob("build/meson-dist/*.tar.gz")
    run("tar", "-xf", archive, "-C", tmp_path)
    shutil.rmtree(clone)
    (source,) = tmp_path.glob("rlx-*")
    install(source, tmp_path / "prefix")
    check_installation(tmp_path / "prefix", tmp_path)
    check_fetched_models(tmp_path / "prefix", tmp_path)


@pytest.mark.slow
def test_the_debian_packages_work_when_unpacked(clone, tmp_path):
    if not shutil.which("dh"):
        pytest.skip("debhelper is not installed")
    run(
        "dpkg-buildpackage",
        "-b",
        "--no-sign",
        env={"DEB_BUILD_OPTIONS": "noopt noautodbgsym", "DPKG_DEB_COMPRESSOR_TYPE": "none"},
        cwd=clone,
    )
    assert not run("git", "status", "--porcelain", cwd=clone).stdout
    shutil.rmtree(clone)
    for name in ("rlx", "librlx-dev"):
        (package,) = tmp_path.glob(f"{name}_*.deb")
        run("dpkg-deb", "--extract", package, tmp_path / "root")
    check_installation(tmp_path / "root/usr", tmp_path)
    check_fetched_models(tmp_path / "root/usr", tmp_path)


@pytest.mark.slow
def test_the_command_builds_without_libcurl_or_gstreamer(clone, tmp_path):
    install(clone, tmp_path / "prefix", "-Dfetch=false", "-Dgstreamer=false", "-Dvulkan=false")
    command = tmp_path / "prefix/bin/rlx"
    assert not re.search(rb"libcurl|libgst", run("ldd", command).stdout)
    done = run(command, "fetch", "team/model", check=False)
    assert done.returncode == 1 and "this build has no downloader" in done.errors
    assert b"1x1" in run(command, "bench", "--device=cpu", "punctuate-en", "1x1").stdout
