"""Making an Ollama model of SmolLM2's own weights, for when Ollama's registry can't be reached."""

import asyncio
import json
from pathlib import Path

from msgspec import Struct

from greenroute.providers.download import sha256
from greenroute.providers.ollama_api import OllamaApi
from greenroute.providers.process import SharedOllama, run_module
from greenroute.providers.programs import private_environment
from greenroute.settings import Settings


class Source(Struct, frozen=True):
    repository: str
    # Rounded, to be told before anything is contacted.
    registry_bytes: int
    weights_bytes: int


DEFAULT_MODEL = "smollm2:1.7b"
SOURCES = {
    "smollm2:135m": Source("HuggingFaceTB/SmolLM2-135M-Instruct", 271_000_000, 271_000_000),
    "smollm2:360m": Source("HuggingFaceTB/SmolLM2-360M-Instruct", 726_000_000, 726_000_000),
    "smollm2:1.7b": Source("HuggingFaceTB/SmolLM2-1.7B-Instruct", 1_800_000_000, 3_400_000_000),
}
FILES = (
    "model.safetensors",
    "config.json",
    "generation_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
)
# The weights, Ollama's 16-bit copy, and three 8-bit copies of about half that size.
DISK_PER_BYTE = 3.6

# ChatML, with the default system line of the model's own template.
_TEMPLATE = """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
_SYSTEM = "You are a helpful AI assistant named SmolLM, trained by Hugging Face"


def blob_store(workshop: Path) -> Path:
    return workshop / "models" / "blobs"


async def convert(
    program: Path, workshop: Path, digests: dict[str, str], settings: Settings
) -> Path:
    """Turn the downloaded files into one 8-bit GGUF file.

    Ollama keeps every intermediate copy for good, about four times the model's size. So this
    uses an Ollama of its own, whose store can be deleted whole.
    """
    converter = SharedOllama(workshop)
    try:
        api = OllamaApi(await converter.join(program, private_environment(workshop)), settings)
        try:
            files = {name: f"sha256:{digest}" for name, digest in digests.items()}
            await api.client.create("draft", files=files, quantize="q8_0")
        finally:
            await api.close()
    finally:
        await converter.leave()
    (manifest,) = (workshop / "models" / "manifests").rglob("draft/latest")
    layers = json.loads(manifest.read_bytes())["layers"]
    weights = max(layers, key=lambda layer: layer["size"])["digest"].replace(":", "-")

    # Ollama's converter doesn't know SmolLM2's pre-tokenizer. The one it falls back on splits
    # quotes and apostrophes differently from how the model was trained.
    fixed = workshop / "model.gguf"
    await run_module(
        "gguf.scripts.gguf_new_metadata",
        *("--force", "--pre-tokenizer", "smollm", blob_store(workshop) / weights, fixed),
        failure="The model's tokenizer could not be corrected",
    )
    return fixed


async def add_to_ollama(api: OllamaApi, name: str, weights: Path) -> None:
    digest = f"sha256:{await asyncio.to_thread(sha256, weights)}"
    await api.upload(weights, digest)
    await api.client.create(
        name,
        files={weights.name: digest},
        template=_TEMPLATE,
        system=_SYSTEM,
        parameters={"stop": ["<|im_start|>", "<|im_end|>"]},
    )
