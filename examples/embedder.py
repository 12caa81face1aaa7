"""Embeds texts with all-MiniLM-L6-v2. It needs `pip install huggingface_hub onnxruntime "tokenizers>=1"`."""

from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
session = InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


def embed(text: str) -> NDArray[Any]:
    """The mean of the vectors of its first 128 tokens."""
    tokens = tokenizer.encode(text)
    ids = np.array([tokens.ids[: sum(tokens.attention_mask)]], dtype=np.int64)
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    return np.asarray(session.run(None, inputs)[0][0].mean(axis=0))
