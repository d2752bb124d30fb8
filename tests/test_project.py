"""The project as a whole: its examples, its environment files, its layers and its kernel cache."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
import yaml
from packaging.requirements import Requirement

import srmgp

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = [PROJECT["optional-dependencies"][name] for name in ("lab", "cluster", "dev")]
REQUIRED = sorted(sum(EXTRAS, PROJECT["dependencies"]))


def examples():
    """Every Python example in the docs, and every folded answer in the notebooks."""
    texts = {
        path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    }
    for path in ROOT.glob("notebooks/*.ipynb"):
        texts[path.stem] = "\n".join(cell.source for cell in nbformat.read(path, 4).cells)
    for name, text in sorted(texts.items()):
        for k, code in enumerate(re.findall(r"```python\n(.*?)```", text, re.S)):
            yield pytest.param(code, id=f"{name}-{k}")


@pytest.mark.parametrize("code", list(examples()))
def test_examples_run_and_their_assertions_hold(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(code, {})


def test_the_conda_environment_matches_pyproject():
    listed = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    names = [entry.replace("matplotlib-base", "matplotlib") for entry in listed[1:-1]]
    assert sorted(names) == REQUIRED
    assert listed[0] == "python" + PROJECT["requires-python"]


def test_every_requirement_is_pinned_within_its_range():
    pins = re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text())
    for requirement in map(Requirement, REQUIRED):
        versions = [version for name, version in pins if name == requirement.name]
        assert versions, requirement
        assert all(version in requirement.specifier for version in versions)


def test_each_package_imports_only_from_those_above_it():
    layers = ["gp", "risk", "bundles", "regressor", "study", "cli"]
    for k, layer in enumerate(layers[:-1]):
        for source in ROOT.glob(f"lib/srmgp/{layer}/*.py"):
            imported = set(re.findall(r"from srmgp\.(\w+)", source.read_text("utf-8")))
            assert not imported & set(layers[k + 1 :]), source


def test_the_public_names_resolve():
    assert [getattr(srmgp, name).__name__ for name in srmgp.__all__] == srmgp.__all__


def test_the_kernel_cache_sees_a_changed_callee_and_is_optional(tmp_path):
    shutil.copytree(ROOT / "lib" / "srmgp", tmp_path / "srmgp")

    def bound(cache):
        code = "import srmgp; print(srmgp.risk_bound(1, 2, 20))"
        env = os.environ | {"SRMGP_CACHE": str(cache), "PYTHONPATH": str(tmp_path)}
        return float(subprocess.check_output([sys.executable, "-c", code], env=env))

    assert bound(tmp_path / "cache") == pytest.approx(2.75, abs=0.01)
    assert list((tmp_path / "cache").rglob("*.nbi"))
    callee = tmp_path / "srmgp" / "gp" / "elementary.py"
    callee.write_text(callee.read_text().replace("return first(log(full(x)))", "return 0.0"))
    changed = pytest.approx(1 / (1 - 0.1**0.5))
    assert bound(tmp_path / "cache") == changed
    assert bound(callee / "no folder can be here") == changed
