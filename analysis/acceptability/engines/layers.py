"""Matrix products at the processor's full rate."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import torch
from torch import nn
from torch.nn import functional
from transformers.activations import NewGELUActivation
from transformers.models.gpt2.modeling_gpt2 import GPT2MLP
from transformers.pytorch_utils import Conv1D

# oneDNN and torch each keep 1,024 compiled products, one for each size of batch: 600 MB seldom reused.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")

_VOCABULARY_SLICE = 1024
Gelu = Literal["none", "tanh"]
"""Which approximation of GELU, in torch's words."""


def has_fast_bfloat16(device: torch.device) -> bool:
    """Emulated, bfloat16 is many times slower than 32 bits."""
    if device.type == "cpu":
        abilities = torch.cpu.get_capabilities()
        return _has_onednn(device) and any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def _has_onednn(device: torch.device) -> bool:
    return (
        device.type == "cpu"
        and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    )


class Dense(nn.Module):
    """A linear layer, with its GELU if it has one. oneDNN gets the weights in the order it reads them."""

    def __init__(
        self, weight: torch.Tensor, bias: torch.Tensor | None, dtype: torch.dtype, gelu: Gelu | None = None
    ) -> None:
        super().__init__()
        self.dtype, self.gelu = dtype, gelu
        self.packed = _has_onednn(weight.device)
        self.weight = weight.detach().to(dtype).contiguous()
        self.bias = None if bias is None else bias.detach().to(dtype)
        if self.packed:
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, 512)

    def product(self, inputs: torch.Tensor) -> torch.Tensor:
        """The result in this layer's own precision."""
        inputs = inputs.to(self.dtype)
        if self.packed:
            activation: Any = ("gelu", [], self.gelu) if self.gelu else ("none", [], "")
            result: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
                inputs, self.weight, self.bias, *activation
            )
            return result
        result = functional.linear(inputs, self.weight, self.bias)
        return functional.gelu(result, approximate=self.gelu) if self.gelu else result

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.product(inputs) if self.gelu else self.product(inputs).to(inputs.dtype)


class OutputLayer:
    """Log probabilities without the logits: a slice of the vocabulary at a time stays in the cache."""

    def __init__(self, layer: nn.Linear, dtype: torch.dtype) -> None:
        self.weight = layer.weight.detach()
        self.bias = self.weight.new_zeros(len(self.weight)) if layer.bias is None else layer.bias.detach()
        # Taking the mean out changes no probability, and leaves logits small enough for bfloat16 to hold.
        self.centre = self.weight.mean(0)
        size = _VOCABULARY_SLICE if self.weight.device.type == "cpu" else 16 * _VOCABULARY_SLICE
        slices = zip(self.weight.split(size), self.bias.split(size), strict=True)  # type: ignore[no-untyped-call]
        self.slices = [Dense(weight - self.centre, bias, dtype) for weight, bias in slices]
        self.dtype = dtype

    def __call__(self, hidden: torch.Tensor, rows: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        """The log probability of `targets[i]` after `hidden[rows[i]]`."""
        inputs = hidden.to(self.dtype)
        totals = []
        for layer in self.slices:
            logits = layer.product(inputs).float()
            peak = logits.amax(-1, keepdim=True)
            totals.append(logits.sub_(peak).exp_().sum(-1).log_().add_(peak[:, 0]))
        target_logits = (hidden[rows] * (self.weight[targets] - self.centre)).sum(-1) + self.bias[targets]
        return target_logits - torch.stack(totals).logsumexp(0)[rows]


def replace_linear_layers(module: nn.Module, dtype: torch.dtype) -> None:
    """Swap the linear layers inside a module for `Dense` ones."""
    for parent in list(module.modules()):
        if type(parent) is GPT2MLP and type(parent.act) is NewGELUActivation:
            fused: Any = Dense(parent.c_fc.weight.T, parent.c_fc.bias, dtype, gelu="tanh")
            parent.c_fc, parent.act = fused, nn.Identity()
        for name, layer in list(parent.named_children()):
            if type(layer) is nn.Linear:
                setattr(parent, name, Dense(layer.weight, layer.bias, dtype))
            elif type(layer) is Conv1D:
                setattr(parent, name, Dense(layer.weight.T, layer.bias, dtype))


@contextmanager
def without_output_layer(model: Any) -> Iterator[None]:
    """Make the model's logits the input of its output layer."""
    layer = model.get_output_embeddings()
    name = next(name for name, module in model.named_modules() if module is layer)
    model.set_submodule(name, nn.Identity())
    try:
        yield
    finally:
        model.set_submodule(name, layer)
