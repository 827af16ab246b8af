"""The manual's commands run, and its reference is whole."""

import re
import shlex

from helpers import ROOT, TEXTS
from mixture_corpus import MEMBERS, sentences
from servers import call, labelling, running, wait_for

import hf_fewshot_ner
from hf_fewshot_ner import NerPipeline, read_examples
from hf_fewshot_ner.cli.model_flags import load_tagger
from hf_fewshot_ner.web.serving import serving_app


def test_the_reference_has_every_public_name():
    documented = re.findall(r"^::: hf_fewshot_ner\.(\w+)$", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(hf_fewshot_ner.__all__)
    assert all(getattr(hf_fewshot_ner, name).__doc__ for name in documented)


def test_the_tutorial_runs(cli, tiny_starter_dir, write, tmp_path, monkeypatch):
    pushed, served = [], []
    for name in ("starter", "starter-small"):
        (tmp_path / name).symlink_to(tiny_starter_dir)
    monkeypatch.setattr("hf_fewshot_ner.models.checkpoint_assembly.STARTERS_FOLDER", tmp_path)
    monkeypatch.setattr("hf_fewshot_ner.models.pipeline_ner.push", lambda model, name, **_: pushed.append(name))
    monkeypatch.chdir(tmp_path)
    lines = sentences(80, list(MEMBERS)[:2], 3, str.title).splitlines()
    write("test.txt", "\n".join(lines[:10]))
    gold = {example.text: example for example in read_examples(write("gold.txt", "\n".join(lines[10:])))}
    write("abstracts/a.txt", "\n\n".join(gold))

    def label(arguments):
        with labelling(
            NerPipeline.from_pretrained(), *arguments.inputs, arguments.output, arguments.types.split(",")
        ) as page:
            for _ in range(6):
                passage = wait_for(lambda: call(page.url, "GET", "/api/next").json["passage"])
                call(page.url, "PUT", f"/api/answers/{passage['id']}", {"entities": gold[passage["text"]].entities})

    def serve(arguments):
        with running(serving_app(load_tagger(arguments))) as url:
            served.extend(call(url, "POST", "/", {"inputs": TEXTS[0]}).json)

    monkeypatch.setattr("hf_fewshot_ner.cli.label.run", label)  # these two would go on until Ctrl+C
    monkeypatch.setattr("hf_fewshot_ner.cli.serve.run", serve)
    page = (ROOT / "docs" / "tutorial.md").read_text()
    for line in re.findall(r"^hf-fewshot-ner (.+)", page, re.MULTILINE):
        cli(*shlex.split(line))
    exec(page.split("```python\n")[1].split("```")[0], {})
    assert pushed == ["me/my-tagger"]
    assert NerPipeline.from_pretrained("my-tagger").model.config.card["adaptation"]["sentences"] == 6
    assert ("Aspirin", "Drug") in [(entity["word"], entity["entity_group"]) for entity in served]
