import importlib.metadata
import json
import os
import re
import shutil
import sys

import pytest
import torch
from helpers import ROOT, TEXTS, assert_same_entities, free_port, python, toy_flags
from loopback_hub import loopback_hub
from safetensors.torch import load_file, save_file
from transformers import AutoModelForTokenClassification, AutoTokenizer

from hf_fewshot_ner import Example, NerPipeline
from hf_fewshot_ner.models import checkpoint_saving


@pytest.fixture
def folder(tagger_dir, tmp_path):
    return shutil.copytree(tagger_dir, tmp_path / "tagger")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def edit_config(folder, **changes):
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | changes))


@pytest.mark.parametrize("name", ["tagger", "gru_tagger"])
def test_a_whole_checkpoint_loads_by_the_auto_classes_and_adapts_again(name, request, examples, tmp_path):
    tagger = request.getfixturevalue(name)
    tagger.save_pretrained(tmp_path)
    edit_config(tmp_path, encoder_name="/gone")
    loaded = NerPipeline(
        AutoModelForTokenClassification.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    )
    assert_same_entities(loaded(TEXTS), tagger(TEXTS), 0)
    assert_same_entities(loaded.adapt(examples)(TEXTS), tagger(TEXTS))
    assert len({file.stat().st_mode for file in tmp_path.iterdir()}) == 1


def test_thin_checkpoints_share_an_encoder_and_check_it(tagger, encoder_dir, folder, tmp_path):
    tagger.save_pretrained(folder, thin=True)
    assert sorted(contents(folder)) == ["README.md", "config.json", "model.safetensors"]
    first, second = (NerPipeline.from_pretrained(folder) for _ in range(2))
    assert first.model.encoder is second.model.encoder
    assert_same_entities(first(TEXTS), tagger(TEXTS), 0)
    edit_config(folder, encoder_digest="0" * 64)
    with pytest.raises(OSError, match="not the weights"):
        NerPipeline.from_pretrained(folder)
    edit_config(folder, encoder_name=str(tmp_path / "gone"))
    with pytest.raises(OSError, match="no such folder"):
        NerPipeline.from_pretrained(folder)


def drop_a_weight(folder):
    weights = load_file(folder / "model.safetensors")
    del weights["encoder.embeddings.word_embeddings.weight"]
    save_file({name: value.clone() for name, value in weights.items()}, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (drop_a_weight, "weights are missing"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"\x10" * 50), "damaged"),
        (lambda folder: (folder / "model.safetensors").unlink(), "model.safetensors"),
        (lambda folder: (folder / "config.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "config.json").unlink(), "not a checkpoint"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (lambda folder: (folder / "config.json").write_text('{"model_type": "resnet"}'), "resnet"),
        (lambda folder: edit_config(folder, format_version=99), "version 99.*Upgrade"),
    ],
)
def test_a_bad_checkpoint_is_an_error_never_random_weights(folder, damage, message):
    damage(folder)
    with pytest.raises(OSError, match=message) as caught:
        NerPipeline.from_pretrained(folder)
    assert str(folder) in str(caught.value)


def test_a_full_disk_leaves_the_last_checkpoint(base, examples, folder, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    before = contents(folder)
    monkeypatch.setattr(checkpoint_saving.shutil, "copyfile", fail)
    with pytest.raises(OSError, match="No space left"):
        base.adapt(examples[:2]).save_pretrained(folder)
    assert contents(folder) == before and list(folder.parent.iterdir()) == [folder]


def test_a_kill_at_any_moment_of_a_save_leaves_a_whole_tagger(base, tagger, examples, folder, tmp_path):
    """Before each step on the disk, the folder is copied as a kill would leave it."""
    new = base.adapt(examples[:2])
    (folder / "notes.txt").write_text("mine")
    snapshots = []

    def snapshot(event, _):
        if is_watching and event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir"):
            is_watching.clear()
            snapshots.append(shutil.copytree(folder, tmp_path / f"kill{len(snapshots)}", copy_function=os.link))
            is_watching.append(True)

    is_watching = []
    sys.addaudithook(snapshot)
    is_watching.append(True)
    new.save_pretrained(folder)
    is_watching.clear()
    seen = set()
    for killed in {file_sizes(each): each for each in snapshots}.values():
        loaded = NerPipeline.from_pretrained(killed)
        seen.add(len(loaded.entity_types))
        assert_same_entities(loaded(TEXTS), (tagger if len(loaded.entity_types) == 3 else new)(TEXTS))
        new.save_pretrained(killed)
        assert contents(killed).keys() == contents(folder).keys() and contents(killed)["notes.txt"] == b"mine"
    assert seen == {2, 3}


def file_sizes(folder):
    sizes = [(folder / name).stat().st_size for name in ("config.json", "model.safetensors")]
    return *sizes, *sorted(entry.name[:8] for entry in folder.glob(".*"))


def test_saving_leaves_the_folder_its_permissions_and_an_edited_card(tagger, folder, caplog):
    folder.chmod(0o700)
    (folder / "config.json").chmod(0o600)
    before = folder.stat()
    tagger.save_pretrained(folder, card_example="An unedited card is replaced")
    card = (folder / "README.md").read_text()
    assert "unedited card" in card and not caplog.messages
    (folder / "README.md").write_text(card.replace("## Usage", "Mine.\n\n## Usage"))
    tagger.save_pretrained(folder, overwrite=True)
    assert "Mine." in (folder / "README.md").read_text() and "README.generated.md" in caplog.text
    assert (folder.stat().st_ino, folder.stat().st_mode) == (before.st_ino, before.st_mode)
    assert (folder / "config.json").stat().st_mode & 0o777 == 0o600


def test_a_private_push_to_a_public_repository_is_refused(tagger_dir, tmp_path):
    script = f"""
from hf_fewshot_ner import NerPipeline
tagger = NerPipeline.from_pretrained({str(tagger_dir)!r})
tagger.push_to_hub("me/secret", private=True, thin=True)
tagger.push_to_hub("me/open", private=True, thin=True)
"""
    with loopback_hub() as hub:
        hub.repos["me/open"] = {}
        result = python("-c", script, env=hub.env | {"HF_HOME": str(tmp_path / "cache")}, check=False)
    assert "me/open exists and is public" in result.stderr
    assert hub.repos["me/open"] == {} and "config.json" in hub.repos["me/secret"]


def test_other_work_is_kept(tagger, write, tmp_path):
    readme, notes = write("README.md", "mine"), write("notes.txt", "mine")
    with pytest.raises(OSError, match="other work"):
        tagger.save_pretrained(tmp_path)
    assert readme.read_text() == "mine"
    tagger.save_pretrained(tmp_path, overwrite=True)
    assert notes.read_text() == "mine"


def test_the_card_holds_no_sentence_and_no_markup(base, tmp_path):
    tagger = base.adapt([Example.from_text("Patient Zorblatt lives in Oslo", [(8, 16, "<img src=x>|[a](b)")])])
    tagger.save_pretrained(tmp_path)
    card = (tmp_path / "README.md").read_text()
    assert "img src" in card and "<img" not in card and "[a](b)" not in card
    assert not any(b"Zorblatt" in data for data in contents(tmp_path).values())
    tagger.save_pretrained(tmp_path, card_example="Ask Zorblatt")
    assert "Ask Zorblatt" in (tmp_path / "README.md").read_text()


def test_the_card_names_the_transformers_versions_that_the_package_requires(tagger_dir):
    card = (tagger_dir / "README.md").read_text()
    ((oldest, major),) = re.findall(r"needs transformers ([\d.]+) or a later (\d+)\.x", card)
    assert f"transformers<{int(major) + 1},>={oldest}" in importlib.metadata.requires("hf_fewshot_ner")


def test_remote_code_runs_offline_without_the_package(tagger, tagger_dir, gru_tagger, examples, tmp_path):
    gru_tagger.save_pretrained(tmp_path / "gru")
    script = """
import json, sys, transformers
sys.modules["hf_fewshot_ner"] = None
texts, records, *folders = json.load(sys.stdin)
taggers = [transformers.pipeline("ner", folder, trust_remote_code=True) for folder in folders]
taggers[0].adapt(records).save_pretrained("again")
taggers.append(transformers.pipeline("token-classification", "again", trust_remote_code=True))
print(json.dumps([tagger(texts) for tagger in taggers]))
"""
    request = json.dumps([TEXTS, [each.to_dict() for each in examples], str(tagger_dir), str(tmp_path / "gru")])
    env = {"HF_HOME": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    results = json.loads(python("-c", script, stdin=request, env=env, cwd=tmp_path).stdout)
    for result, original in zip(results, (tagger, gru_tagger, tagger), strict=True):
        assert_same_entities(result, original(TEXTS))


def test_a_pushed_checkpoint_tags_identically_in_a_new_process(tagger, tagger_dir, toy_dir, tmp_path):
    push = f"""
import runpy, sys
from hf_fewshot_ner import NerPipeline
tagger = NerPipeline.from_pretrained({str(tagger_dir)!r})
tagger.push_to_hub("me/whole")
tagger.push_to_hub("me/thin", thin=True)
for name in ("meta", "full"):
    sys.argv[1:] = [*{toy_flags(toy_dir, tmp_path)!r}, "--output_dir", name, "--push_to_hub"]
    runpy.run_path({str(ROOT / "recipes" / "meta_train.py")!r}, run_name="__main__")
"""
    load = f"""
import json, transformers
from hf_fewshot_ner import NerPipeline
taggers = [*map(NerPipeline.from_pretrained, ("me/whole", "me/thin"))]
taggers.append(transformers.pipeline("ner", "me/whole", trust_remote_code=True))
print(json.dumps([tagger({TEXTS!r}) for tagger in taggers]))
"""
    with loopback_hub() as hub:
        env = hub.env | {"HF_HOME": str(tmp_path / "cache")}
        pushed = python("-c", push, env=env, cwd=tmp_path, check=False)
        assert "The push to me/full failed" in pushed.stderr and "Traceback" not in pushed.stderr, pushed.stderr
        for result in json.loads(python("-c", load, env=env).stdout):
            assert_same_entities(result, tagger(TEXTS), 1e-6)
    card = hub.repos["me/whole"]["README.md"].decode()
    assert "| Drug | 4 |" in card and 'from_pretrained("me/whole")' in card
    assert json.loads(hub.repos["me/whole"]["config.json"])["sentence_digests"] is None
    assert b"4way_1shot" in hub.repos["me/meta"]["README.md"]
    assert not any("optimizer" in name for name in hub.repos["me/meta"])
    kept, sent = (NerPipeline.from_pretrained(tmp_path / name).model.state_dict() for name in ("full", "meta"))
    torch.testing.assert_close(kept, sent)


def test_an_unreachable_hub_is_one_message(labels_file, tmp_path):
    env = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path / "cache")}
    result = python("-m", "hf_fewshot_ner", "adapt", labels_file, "-o", tmp_path / "out", env=env, check=False)
    assert result.returncode == 1 and "Hub cannot be reached" in result.stderr and "Traceback" not in result.stderr
    assert not (tmp_path / "out").exists()
