"""A sentence embedding model on ONNX Runtime, read as its own files describe it."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from goalstore.arrays import Array
from goaltext import StorageError

# The smallest and quickest first.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_POOLING, _PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
_MAX_TOKENS = 160


class Encoder:
    """`model` is a folder, or a name on Hugging Face. Any number of threads may use it."""

    def __init__(self, model: str, download: bool) -> None:
        try:
            self._load(Path(model) if Path(model).is_absolute() else _model_folder(model, download))
        except ModuleNotFoundError as error:
            raise StorageError(
                "embedding_model needs the extra `semantic`: "
                "pip install onnxruntime tokenizers huggingface_hub"
            ) from error
        except Exception as error:  # these libraries have no common base for their errors
            cause = str(error).strip().partition("\n")[0].rstrip(".")
            raise StorageError(f"The embedding model {model} cannot be loaded: {cause}.") from error

    def query(self, text: str) -> Array:
        return self._encode(self._prompts.get("query", "") + text)

    def passage(self, text: str) -> Array:
        prompt = self._prompts.get("document") or self._prompts.get("passage", "")
        return self._encode(prompt + text)

    def token_count(self, word: str) -> int:
        """The number of subword tokens. A common word is one."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids)

    def _load(self, folder: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        weights = next(filter(Path.exists, (folder / name for name in _WEIGHTS)), None)
        if weights is None:
            raise FileNotFoundError("there is no onnx/model.onnx")
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 3
        self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
        self._inputs = [one.name for one in self._session.get_inputs()]
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._pooling = _settings(folder / _POOLING)
        self._prompts: dict[str, str] = _settings(folder / _PROMPTS).get("prompts") or {}

    def _encode(self, text: str) -> Array:
        """A unit vector. One text at a time needs no padding, and is as quick on a CPU."""
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.arange(ids.size)[None],
        }
        tokens = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        if self._pooling.get("pooling_mode_cls_token"):
            pooled = tokens[0]
        elif self._pooling.get("pooling_mode_lasttoken"):
            pooled = tokens[-1]
        elif self._pooling.get("pooling_mode_max_tokens"):
            pooled = tokens.max(axis=0)
        else:
            pooled = tokens.mean(axis=0)
        unit: Array = pooled / np.linalg.norm(pooled)
        return unit


def _model_folder(name: str, download: bool) -> Path:
    """The folder in Hugging Face's cache. Once that has the model, nothing is asked of the hub."""
    from huggingface_hub import list_repo_files, snapshot_download, try_to_load_from_cache

    cached = [try_to_load_from_cache(name, file) for file in ("tokenizer.json", *_WEIGHTS)]
    if isinstance(cached[0], str) and any(isinstance(path, str) for path in cached[1:]):
        return Path(cached[0]).parent
    if not download:
        raise FileNotFoundError("it has not been downloaded yet")
    files = list_repo_files(name)
    snapshot_download(name, allow_patterns=["tokenizer.json", _POOLING, _PROMPTS])
    weights = [file for file in _WEIGHTS if file in files]
    return Path(snapshot_download(name, allow_patterns=weights[:1]))


def _settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}
