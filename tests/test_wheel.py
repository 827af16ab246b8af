"""What a user gets from pip, with no checkout."""

import json
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, TEXTS, assert_same_entities, python
from mixture_corpus import starter_flags

from hf_fewshot_ner import NerPipeline, export_onnx

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source = tmp_path_factory.mktemp("source")
    for folder in ("hf_fewshot_ner", "recipes"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / file, source)
    python("-m", "pip", "wheel", "--no-deps", "--wheel-dir", source / "dist", source)
    return next((source / "dist").glob("*.whl"))


def test_a_researcher_trains_a_starter_and_reads_the_configs(wheel, mixture_dir, tmp_path):
    site = tmp_path / "site"
    shutil.unpack_archive(wheel, site, "zip")
    script = f"""
import hf_fewshot_ner
from hf_fewshot_ner.cli.main import main
assert hf_fewshot_ner.__file__.startswith({str(site)!r})
main(["configs", "starters/starter-small"])
main(["meta-train", *{starter_flags(mixture_dir, tmp_path / "mine", max_steps=3)!r}])
"""
    result = python("-c", script, env={"PYTHONPATH": str(site)}, cwd=tmp_path)
    assert result.stdout == (ROOT / "recipes/configs/starters/starter-small.yaml").read_text()
    assert NerPipeline.from_pretrained(tmp_path / "mine").adapt(types=["drug"]).entity_types == ["drug"]
    for folder in ("web/static", "web/templates", "starters"):
        installed, own = ({path.name for path in (top / "hf_fewshot_ner" / folder).iterdir()} for top in (site, ROOT))
        assert installed == own


@pytest.mark.skipif(sys.platform != "linux", reason="sizes and paths differ elsewhere")
def test_an_environment_of_250_mb_runs_an_export(wheel, tagger, tmp_path):
    export_onnx(tagger, tmp_path / "export")
    environment = tmp_path / "environment"
    python("-m", "venv", environment)
    pip = [environment / "bin/python", "-m", "pip", "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, "-r", ROOT / "requirements-runtime.txt", "-c", ROOT / "constraints.txt"], check=True)
    subprocess.run([*pip, "--no-deps", wheel], check=True)
    files = [path for path in environment.rglob("*") if path.is_file() and not path.is_symlink()]
    assert sum(path.stat().st_size for path in files) < 250e6

    def run(*arguments):
        command = [environment / "bin/hf-fewshot-ner", *arguments]
        return subprocess.run(command, input="\n".join(TEXTS), capture_output=True, text=True, cwd=tmp_path)

    records = map(json.loads, run("tag", "export", "-").stdout.splitlines())
    assert_same_entities([record["entities"] for record in records], tagger(TEXTS))
    assert "only an export can be run" in run("adapt", "--types", "drug", "--output", "new").stderr
