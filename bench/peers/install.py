"""Each peer's own environment, and the model files that let it run without a network."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from vault.settings import Settings

ENVIRONMENTS = Path(__file__).parents[2] / ".envs"
# Telemetry, update checks and downloads are all off.
QUIET = {
    "MEM0_TELEMETRY": "False",
    "BASIC_MEMORY_NO_PROMOS": "1",
    "BASIC_MEMORY_AUTO_UPDATE": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "HF_HUB_OFFLINE": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "ORT_DISABLE_TELEMETRY": "1",
}
_REVISION = "0" * 40
# Run by mem0's Python: fastembed wants a stop-word file for each language, and English is the one in use.
_WRITE_STOP_WORDS = """
import pathlib
from fastembed.sparse.bm25 import supported_languages
from spacy.lang.en import STOP_WORDS
for language in supported_languages:
    pathlib.Path(f"{language}.txt").write_text("\\n".join(STOP_WORDS) if language == "english" else "", "utf-8")
pathlib.Path("config.json").write_text("{}")
"""


class Peer(NamedTuple):
    """A system to compare with, and what it is installed from."""

    name: str
    version: str
    pip: tuple[str, ...]
    conda: tuple[str, ...] = ()

    @property
    def python(self) -> Path:
        """The interpreter of its environment."""
        return ENVIRONMENTS / self.name / "bin" / "python"

    def install(self) -> None:
        """Create its environment unless that was done. conda-forge's Python can load SQLite extensions."""
        prefix = ENVIRONMENTS / self.name
        done = prefix / f"installed-{self.version}"
        if done.exists():
            return
        conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        if conda is None:
            raise SystemExit(
                "Installing the peers needs micromamba, mamba or conda. --no-peers runs without."
            )
        shutil.rmtree(prefix, ignore_errors=True)
        create = ["create", "-qy", "-p", str(prefix), "--override-channels", "-c", "conda-forge"]
        subprocess.run(
            [conda, *create, "python=3.12", "pip", *self.conda], check=True, stdout=subprocess.DEVNULL
        )
        wanted = [requirement.format(self.version) for requirement in self.pip]
        subprocess.run([self.python, "-m", "pip", "install", "-qq", *wanted], check=True)
        done.touch()


MEM0 = Peer("mem0", "2.2.1", ("mem0ai[nlp]=={}", "fastembed==0.10.1"), ("spacy-model-en_core_web_sm",))
BASIC_MEMORY = Peer("basic-memory", "0.24.1", ("basic-memory=={}", "fastembed==0.10.1"))


def lend_model(cache: Path) -> None:
    """Lay out memvault's model as fastembed's cache, so that all three systems run the very same weights."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    folder = _snapshot(cache, "Qdrant/all-MiniLM-L6-v2-onnx")
    configs = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
    for name, source in {
        "model.onnx": "onnx/model_quantized.onnx",
        **{name: name for name in configs},
    }.items():
        shutil.copyfile(hf_hub_download(Settings().embedding_model, source), folder / name)
    # Padding every text to 128 tokens, as the file asks, would slow the peers several times over.
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer | {"padding": None}), "utf-8")
    stop_words = _snapshot(cache, "Qdrant/bm25")
    subprocess.run([MEM0.python, "-c", _WRITE_STOP_WORDS], cwd=stop_words, env=os.environ | QUIET, check=True)


def _snapshot(cache: Path, model: str) -> Path:
    repository = cache / f"models--{model.replace('/', '--')}"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text(_REVISION)
    (repository / "snapshots" / _REVISION).mkdir(parents=True)
    return repository / "snapshots" / _REVISION
