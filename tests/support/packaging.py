"""What the Yocto recipe and the Buildroot package would give Meson."""

import re

from support import ROOT, run

(RECIPE,) = ROOT.glob("packaging/yocto/meta-rlx/recipes-multimedia/rlx/rlx_*.bb")
BUILDROOT = ROOT / "packaging/buildroot"


def recipe_variable(name):
    text = RECIPE.read_text().replace("\\\n", "")
    return re.search(rf'^{re.escape(name)} [?+]*= "(.*)"', text, re.M)[1]


def recipe_sources():
    return re.findall(r"file://([^;]+)", recipe_variable("SRC_URI"))


def recipe_options(features):
    fixed = recipe_variable("EXTRA_OEMESON").replace("${RLX_MODELS}", recipe_variable("RLX_MODELS"))
    switches = re.findall(r'^PACKAGECONFIG\[(\w+)\] = "([^,]*),([^,]*)', RECIPE.read_text(), re.M)
    return fixed.split() + [on if name in features else off for name, on, off in switches]


def buildroot_variable(name, **settings):
    """As make evaluates it, with the defaults of Config.in's strings."""
    config = (BUILDROOT / "package/rlx/Config.in").read_text()
    values = dict(re.findall(r"config (\w+)\n\tstring .*\n\tdefault (.*)", config))
    values |= {f"BR2_PACKAGE_RLX_{key.upper()}": value for key, value in settings.items()}
    makefile = "".join(f"{key} = {value}\n" for key, value in values.items())
    makefile += f'BR2_EXTERNAL_RLX_PATH = {BUILDROOT}\nqstrip = $(strip $(subst ",,$(1)))\n'
    makefile += f"include {BUILDROOT}/external.mk\nall:\n\t@echo $({name})\n"
    return run("make", "-f", "-", input=makefile).stdout.decode().split()
