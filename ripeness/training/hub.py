"""Sharing weights through the Hugging Face Hub, with the token that `hf auth login` or HF_TOKEN gives."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    LocalEntryNotFoundError,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
)

from ripeness import checkpoints, paths
from ripeness.errors import InputError
from ripeness.files import free_name
from ripeness.training import catalog
from ripeness.training.run import Run, Spec, Status, copy_checkpoint

SILENT_SECONDS = 120.0  # the longest wait for the Hub's next bytes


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
    api = huggingface_hub.HfApi(token=token)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with hub_errors(repo), suppress(RemoteEntryNotFoundError):
            api.hf_hub_download(repo, "config.json", local_dir=folder)
        try:
            checkpoints.read_config(folder)  # before fetching what may be gigabytes of another model
        except InputError:
            raise InputError(f"{repo} holds no weights that this version of Ripeness Lab reads.") from None
        with hub_errors(repo):
            api.hf_hub_download(repo, "model.safetensors", local_dir=folder)
            with suppress(RemoteEntryNotFoundError):
                api.hf_hub_download(repo, "README.md", local_dir=folder)
        config, _ = checkpoints.load(folder)
        spec = Spec(task=config.task, preset="hub", data=Path(repo), options={})
        run = catalog.create(catalog.folder_for(free_name(Path(repo).name, paths.runs_folder())), spec)
        copy_checkpoint(folder, run.checkpoint)
    run.write_status(Status(state="finished", progress=1, message=f"Loaded from {repo}."))
    return run


@contextmanager
def hub_errors(repo: str) -> Iterator[None]:
    huggingface_hub.get_session().timeout = SILENT_SECONDS  # by default it waits for ever
    try:
        yield
    except (RepositoryNotFoundError, GatedRepoError):
        raise InputError(f"The Hub has no model '{repo}' that your token may use.") from None
    except HfHubHTTPError as error:
        raise InputError(f"The Hub refused: {error.server_message or error.response.status_code}") from None
    except LocalEntryNotFoundError as error:  # its own words are about a cache, and hide the cause
        raise InputError(f"The Hub cannot be reached: {error.__cause__ or error}") from None
    except ValueError as error:
        raise InputError(str(error)) from None
    except Exception as error:  # the HTTP library, and so its errors, change with the Hub client's version
        raise InputError(f"The Hub cannot be reached: {error}") from None
