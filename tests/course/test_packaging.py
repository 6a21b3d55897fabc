"""What an install brings: the same requirements by every route, and the whole course."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from course_files import LECTURES, ROOT, write_notebook
from lab_driver import serve
from nbformat.v4 import new_code_cell
from packaging.requirements import Requirement
from published import PINS

from sspkit.course.notebook_files import read_notebook

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
CONDA_NAMES = {"matplotlib-base": "matplotlib", "nbconvert-core": "nbconvert"}


def test_the_conda_environment_has_the_requirements_of_pyproject():
    environment = yaml.safe_load((ROOT / "environment.yml").read_text(encoding="utf-8"))
    *from_conda, from_pip = environment["dependencies"]
    found = [
        re.sub(r"^[\w-]+", lambda name: CONDA_NAMES.get(name[0], name[0]), requirement)
        for requirement in from_conda + from_pip["pip"]
    ]
    wanted = [*PROJECT["dependencies"], f"python{PROJECT['requires-python']}", "pip", "-e .[test]"]
    assert sorted(found) == sorted(wanted)


def test_the_requirements_admit_what_colab_has():
    requirements = {each.name: each.specifier for each in map(Requirement, PROJECT["dependencies"])}
    assert requirements.keys() - PINS.keys() == {"jupyterlab", "minigrid"}
    for name in requirements.keys() & PINS.keys():
        assert PINS[name] in requirements[name], name


def test_everything_that_the_package_imports_is_a_requirement():
    requirements = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["lecturer"]
    declared = {requirement.split(">=")[0] for requirement in requirements}
    providers = packages_distributions()
    imported = set()
    for path in ROOT.glob("sspkit/**/*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level == 0:
                imported.add(node.module.split(".")[0])
    undeclared = {
        module
        for module in imported - sys.stdlib_module_names - {"sspkit"}
        if not declared & {name.lower().replace("_", "-") for name in providers[module]}
    }
    assert undeclared == set()


def python(*arguments, **options):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def install(source, site):
    """Install sspkit alone into `site`, and return an environment that prefers it."""
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    python("-m", "pip", "install", *offline, "--target", site, source)
    return os.environ | {"PYTHONPATH": str(site)}


def files(folder):
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {path.as_posix() for path in found if not any(part[0] == "." for part in path.parts)}


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    python("-m", "hatchling", "build", "--target=wheel", f"--directory={folder}", cwd=ROOT)
    return install(next(folder.glob("*.whl")), folder / "site")


def test_a_wheel_carries_the_course(from_wheel, tmp_path):
    python("-m", "sspkit", "copy", "mine", cwd=tmp_path, env=from_wheel)
    for top in ("notebooks", "data"):
        public = {name for name in files(ROOT / top) if not name.startswith("solutions/")}
        assert files(tmp_path / "mine" / top) == public

    python("-m", "sspkit", "slides", "0", cwd=tmp_path, env=from_wheel)
    assert (tmp_path / "build/slides/00_start_here.html").is_file()


def test_a_wheel_holds_no_answers(from_wheel, tmp_path):
    site = Path(from_wheel["PYTHONPATH"])
    assert not [name for name in files(site) if "solutions/" in name or "answers_" in name]
    texts = [path for path in site.rglob("*") if path.suffix in (".py", ".ipynb")]
    everything = "".join(path.read_text("utf-8") for path in texts)
    assert not re.search(r"Worked solution|EXERCISES = |def _dead_ends", everything)
    for arguments in (
        ["copy", "mine", "--solutions"],
        ["homework", "06"],
        ["publish", "https://example.org"],
    ):
        command = [sys.executable, "-m", "sspkit", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=from_wheel, capture_output=True, text=True)
        assert done.returncode == 1
        assert "in a clone" in done.stderr


COPYING = """
from sspkit.course import Homework
for number in range(1, 13):
    hw = Homework(number)
    for name, check in hw._checks.items():
        globals()[name] = getattr(check, "truth", None) or next(iter(check.wants), None)
    hw.progress()
"""


def test_what_a_student_can_copy_out_of_the_checks_earns_nothing(from_wheel, tmp_path):
    shown = python("-c", COPYING, cwd=tmp_path, env=from_wheel)
    assert re.findall(r"Homework \d+: (\S+) of", shown) == ["0"] * 12


def test_a_wheel_reads_its_own_data_except_in_a_students_copy(from_wheel, tmp_path):
    name = min(files(ROOT / "data"))
    ask = f"import sspkit; print(sspkit.data_path({name!r}))"
    answer = Path(python("-c", ask, cwd=tmp_path, env=from_wheel).strip())
    assert answer.is_relative_to(from_wheel["PYTHONPATH"])
    assert answer.read_bytes() == (ROOT / "data" / name).read_bytes()

    python("-m", "sspkit", "copy", tmp_path, cwd=tmp_path, env=from_wheel)
    mine = write_notebook(tmp_path / "notebooks/homework/mine.ipynb", new_code_cell(ask))
    python("-m", "sspkit", "rerun", mine, cwd=tmp_path, env=from_wheel)
    assert Path(read_notebook(mine).cells[0].outputs[0].text.strip()) == tmp_path / "data" / name


def test_a_wheel_serves_the_course_in_jupyterlab(from_wheel, tmp_path):
    with serve(tmp_path / "mine", from_wheel) as address:
        listing = address.replace("?", "api/contents/notebooks?")
        with build_opener(ProxyHandler({})).open(listing) as response:
            names = {entry["name"] for entry in json.load(response)["content"]}
    assert names == {path.name for path in LECTURES} | {"homework"}


def test_a_git_url_carries_the_course(tmp_path):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this needs git, and a clone")
    environment = install(f"git+{ROOT.as_uri()}", tmp_path / "site")
    python("-m", "sspkit", "copy", "mine", cwd=tmp_path, env=environment)
    listing = ["git", "ls-tree", "-r", "--name-only", "HEAD", "notebooks", "data"]
    committed = subprocess.check_output(listing, cwd=ROOT, text=True)
    assert files(tmp_path / "mine") == {n for n in committed.splitlines() if "/solutions/" not in n}
