"""Weights on the Hugging Face Hub, fetched with the token that `hf auth login` or HF_TOKEN gives."""

from collections.abc import Callable, Iterator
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

from ripeness.errors import InputError

SILENT_SECONDS = 120.0  # the longest wait for the Hub's next bytes


def download(
    repo: str, check: Callable[[Path], object], token: str | None = None, to: Path | None = None
) -> Path:
    """A checkpoint's folder, in the Hub's cache or at `to`. `check` sees it with only config.json in it."""
    api = huggingface_hub.HfApi(token=token)
    with hub_errors(repo):
        try:
            folder = Path(str(api.hf_hub_download(repo, "config.json", local_dir=to))).parent
            check(folder)  # before fetching what may be gigabytes of another model
        except (RemoteEntryNotFoundError, InputError):
            raise InputError(f"{repo} holds no weights that this version of Ripeness Lab reads.") from None
        api.hf_hub_download(repo, "model.safetensors", local_dir=to)
        with suppress(RemoteEntryNotFoundError):
            api.hf_hub_download(repo, "README.md", local_dir=to)
    return folder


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
