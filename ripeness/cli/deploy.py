"""Publishing the app as a Hugging Face Space."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware, get_token
from huggingface_hub.errors import HfHubHTTPError

from ripeness import paths
from ripeness.errors import InputError
from ripeness.hub import hub_errors
from ripeness.training.catalog import CHECKPOINT_FILES

# Only what these name goes up, so a run, a data set or a token left in the checkout never does.
PACKAGE_FILES = [
    "**/*.py",
    "py.typed",
    "apples/recipe/*.json",
    "examples/*.csv",
    "examples/*/synthetic-*.jpg",
    "studies/measured/*.json",
]
ROOT_FILES = [
    *("app.py", "requirements.txt", "README.md", "LICENSE", "docs/*.md", "docs/slider.gif"),
    *(f"pages/**/*.{suffix}" for suffix in ("py", "css", "html", "js", "svg")),
    *(f"checkpoints/*/{name}" for name in CHECKPOINT_FILES),
]
ZERO_GPU = SpaceHardware.ZERO_A10G
ZERO_GPU_PINS = b"\n# ZeroGPU takes no later torch.\ntorch<2.12\n"
NEW_SPACE_FILES = {".gitattributes", "README.md"}
REFUSALS = {
    401: "The Hub does not accept your token. Run `hf auth login`, or set HF_TOKEN.",
    402: "That Space needs a paid plan or a payment method. "
    f"A free account can try `--hardware {ZERO_GPU.value}` (ZeroGPU).",
    403: "Your token may not make or change that Space. It needs write access to that user or organisation.",
    409: "That name is taken. Choose another.",
}


def space_files() -> dict[str, Path]:
    """Each file of the Space, by its path there."""
    found = {}
    places = ("", paths.ROOT, ROOT_FILES), ("ripeness/", paths.PACKAGE, PACKAGE_FILES)
    for prefix, folder, patterns in places:
        for file in (file for pattern in patterns for file in folder.glob(pattern)):
            name = file.relative_to(folder).as_posix()
            hidden = "/." in f"/{name}" or name.startswith(f"{paths.BUNDLED.name}/")
            if file.is_file() and not hidden and file.resolve() == file:  # a link could lead anywhere
                found[prefix + name] = file
    return dict(sorted(found.items()))


def check_request(repo: str, hardware: str | None) -> SpaceHardware | None:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repo, re.ASCII):
        raise InputError(f"'{repo}' is not a Space's name. Write it as USER/NAME.")
    try:
        return SpaceHardware(hardware.lower()) if hardware else None
    except ValueError:
        known = ", ".join(each.value for each in SpaceHardware)
        raise InputError(f"There is no hardware '{hardware}'. Choose from: {known}.") from None


def deploy(repo: str, private: bool = False, hardware: str | None = None) -> str:
    """Make the Space, or update it if it already holds this app. Returns its address."""
    wanted = check_request(repo, hardware)
    if not (token := get_token()):
        raise InputError("Deploying needs a Hugging Face token with write access. Run `hf auth login`.")
    api = HfApi(token=token)
    files: dict[str, Path | bytes] = dict(space_files())
    with hub_errors(repo), _refusals():
        if api.repo_exists(repo, repo_type="space"):
            there, running_on = _take_over(api, repo, private, wanted)
        else:
            api.create_repo(
                repo, repo_type="space", space_sdk="gradio", private=private, space_hardware=wanted
            )
            there, running_on = set(), wanted
        if running_on == ZERO_GPU:
            files["requirements.txt"] = (paths.ROOT / "requirements.txt").read_bytes() + ZERO_GPU_PINS
        # Old code goes. Weights stay, as the owner may have added some on the Hub.
        stale = [name for name in there - set(files) if name.startswith(("ripeness/", "pages/"))]
        changes = [*map(CommitOperationDelete, stale), *map(CommitOperationAdd, files, files.values())]
        api.create_commit(repo, changes, repo_type="space", commit_message="Deploy Ripeness Lab")  # type: ignore[arg-type]
    return f"{api.endpoint}/spaces/{repo}"


def _take_over(
    api: HfApi, repo: str, private: bool, hardware: SpaceHardware | None
) -> tuple[set[str], str | None]:
    """Ready an existing Space for an update. Returns its files and its hardware."""
    there = set(api.list_repo_files(repo, repo_type="space"))
    if "ripeness/__init__.py" not in there and not there <= NEW_SPACE_FILES:
        raise InputError(f"The name {repo} is taken by another app, which was left as it is. Choose another.")
    if private:
        api.update_repo_settings(repo, repo_type="space", private=True)
    if hardware:
        api.request_space_hardware(repo, hardware)
    return there, hardware or api.get_space_runtime(repo).requested_hardware


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        if error.response.status_code not in REFUSALS:
            raise
        said = f" The Hub said: {error.server_message}" if error.server_message else ""
        raise InputError(REFUSALS[error.response.status_code] + said) from None
