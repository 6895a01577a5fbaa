"""Sharing weights through the Hugging Face Hub, with the token that `hf auth login` or HF_TOKEN gives."""

import tempfile
from pathlib import Path

import huggingface_hub

from ripeness import checkpoints, paths
from ripeness.errors import InputError
from ripeness.files import free_name
from ripeness.hub import download, hub_errors
from ripeness.training import catalog
from ripeness.training.run import Run, Spec, Status, copy_checkpoint


def push(run: Run, repo: str, public: bool = False, token: str | None = None) -> str:
    """Upload a run's checkpoint, and none of its photos, samples or logs. Returns the model's address."""
    files = catalog.weight_files(run)
    token = token or huggingface_hub.get_token()
    if not token:
        raise InputError("Pushing needs a Hugging Face token with write access. Run `hf auth login`.")
    api = huggingface_hub.HfApi(token=token)
    with hub_errors(repo):
        address = api.create_repo(repo, private=not public, exist_ok=True)
        uploads = [huggingface_hub.CommitOperationAdd(file.name, file) for file in files]
        api.create_commit(address.repo_id, uploads, commit_message=f"Upload {run.name}")
    return str(address)


def pull(repo: str, token: str | None = None) -> Run:
    """Download a checkpoint as a finished run, which every tab and command can then use."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = download(repo, checkpoints.read_config, token, Path(scratch))
        config, _ = checkpoints.load(folder)
        spec = Spec(task=config.task, preset="hub", data=Path(repo), options={})
        run = catalog.create(catalog.folder_for(free_name(Path(repo).name, paths.runs_folder())), spec)
        copy_checkpoint(folder, run.checkpoint)
    run.write_status(Status(state="finished", progress=1, message=f"Loaded from {repo}."))
    return run
