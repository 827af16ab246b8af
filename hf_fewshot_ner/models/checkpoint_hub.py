"""Upload a checkpoint to the Hugging Face Hub."""

import tempfile
from pathlib import Path

from huggingface_hub import CommitInfo, HfApi, get_token

from .checkpoint_files import CheckpointError
from .checkpoint_saving import save
from .forwarded import Forwarded
from .protocols import Model


def create_repository(repo_id: str, *, private: bool | None = None, token: str | bool | None = None) -> str:
    """Return the repository's full name. Call it before long work, to learn early that the push would fail."""
    if not isinstance(token, str) and not get_token():
        raise CheckpointError(f"Pushing to {repo_id} needs a Hugging Face token. Run `hf auth login`, or set HF_TOKEN.")
    api = HfApi(token=token)
    try:
        full_name = api.create_repo(repo_id, private=private, exist_ok=True).repo_id
        # Asking for a private repository changes nothing about one that exists.
        would_publish = private and not api.model_info(full_name).private
    except Exception as error:  # the HTTP client's own errors are not OSErrors
        raise CheckpointError(
            f"The repository {repo_id} cannot be created or reached on the Hugging Face Hub: {error}"
        ) from error
    if would_publish:
        raise CheckpointError(
            f"The repository {full_name} exists and is public, so nothing was pushed. "
            "Make it private in its settings, or choose another name."
        )
    return full_name


def push(
    model: Model,
    repo_id: str,
    *,
    private: bool | None = None,
    token: str | bool | None = None,
    commit_message: str | None = None,
    commit_description: str | None = None,
    revision: str | None = None,
    create_pr: bool = False,
    **save_options: Forwarded,
) -> CommitInfo:
    """Upload in one commit. The inherited `push_to_hub` would replace the model card with a blank one."""
    repo_id = create_repository(repo_id, private=private, token=token)
    api = HfApi(token=token)
    # With the digests, anyone could confirm a guess at a private sentence.
    model = model.derive(sentence_digests=None)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary, "checkpoint")
        save(model, folder, card_name=repo_id, **save_options)
        try:
            if revision and not create_pr and not revision.startswith("refs/pr"):
                api.create_branch(repo_id, branch=revision, exist_ok=True)
            return api.upload_folder(
                repo_id=repo_id,
                folder_path=folder,
                commit_message=commit_message or "Upload tagger",
                commit_description=commit_description,
                revision=revision,
                create_pr=create_pr,
            )
        except Exception as error:
            raise CheckpointError(f"The push to {repo_id} failed, and nothing local has changed: {error}") from error
