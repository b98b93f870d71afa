"""Real architectures, with their inputs at any size, and their export to ONNX.

With `published`, those that have a name on the model hub get its weights. Otherwise the weights are random.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import torchvision
import transformers

Sizes = dict[str, int]
Module: Any = torch.nn.Module


@dataclass
class Input:
    axes: tuple[str | int, ...]  # a name, or a fixed size
    kind: str = "real"  # or "ids", "mask" or "zeros"
    ids: int = 1000

    def make(self, sizes: Sizes) -> Any:
        shape = [sizes[axis] if isinstance(axis, str) else axis for axis in self.axes]
        if self.kind == "real":
            return torch.randn(shape)
        if self.kind == "ids":
            return torch.randint(self.ids, shape)
        if self.kind == "zeros":
            return torch.zeros(shape, dtype=torch.int64)
        lengths = torch.randint(1, shape[1] + 1, (shape[0], 1))
        return (torch.arange(shape[1]) < lengths).long()


@dataclass
class Architecture:
    build: Callable[[bool], Any]
    inputs: dict[str, Input]
    sizes: list[Sizes]  # to compare at; the first is that of the export
    exporters: list[str] = field(default_factory=lambda: ["legacy", "dynamo"])

    def make_inputs(self, sizes: Sizes) -> dict[str, Any]:
        return {name: each.make(sizes) for name, each in self.inputs.items()}


class FirstOutput(Module):  # type: ignore[misc]
    """A model of transformers, with its inputs in order and one result."""

    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model = model
        self.names = names

    def forward(self, *inputs: Any) -> Any:
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


class Recurrent(Module):  # type: ignore[misc]
    def __init__(self, kind: Any) -> None:
        super().__init__()
        self.embedding = torch.nn.Embedding(1000, 48)
        self.layers = kind(48, 64, num_layers=2, bidirectional=True, batch_first=True)
        self.head = torch.nn.Linear(128, 10)

    def forward(self, ids: Any) -> Any:
        return self.head(self.layers(self.embedding(ids))[0])


class Dlrm(Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        linear, relu = torch.nn.Linear, torch.nn.ReLU
        self.tables = torch.nn.ModuleList(torch.nn.Embedding(1000, 16) for _ in range(8))
        self.bottom = torch.nn.Sequential(linear(13, 64), relu(), linear(64, 16), relu())
        self.top = torch.nn.Sequential(linear(16 + 36, 64), relu(), linear(64, 1), torch.nn.Sigmoid())
        self.register_buffer("pairs", torch.tril_indices(9, 9, -1))

    def forward(self, dense: Any, sparse: Any) -> Any:
        bottom = self.bottom(dense)
        features = torch.stack([bottom] + [table(sparse[:, i]) for i, table in enumerate(self.tables)], 1)
        products = torch.bmm(features, features.transpose(1, 2))
        return self.top(torch.cat([bottom, products[:, self.pairs[0], self.pairs[1]]], 1))


class Unet(Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        nn = torch.nn
        self.first = nn.Sequential(nn.Conv2d(3, 16, 3, padding=1), nn.InstanceNorm2d(16), nn.LeakyReLU(0.1))
        self.second = nn.Sequential(nn.MaxPool2d(2), nn.Conv2d(16, 32, 3, padding=1), nn.GroupNorm(4, 32))
        self.third = nn.Sequential(nn.AvgPool2d(2), nn.Conv2d(32, 32, 3, padding=1, padding_mode="reflect"))
        self.up = nn.Sequential(nn.PReLU(32), nn.Upsample(scale_factor=2, mode="bilinear"))
        self.up_again = nn.Sequential(nn.ConvTranspose2d(64, 16, 2, stride=2), nn.ELU())
        self.head = nn.Sequential(nn.Conv2d(32, 5, 1), nn.LogSoftmax(1))

    def forward(self, x: Any) -> Any:
        first = self.first(x)
        second = self.second(first)
        wider = self.up_again(torch.cat([self.up(self.third(second)), second], 1))
        return self.head(torch.cat([wider, first], 1))


def from_transformers(
    kind: str, hub_name: str | None, inputs: list[str], part: str = "", **config: Any
) -> Callable[[bool], Any]:
    def build(published: bool) -> Any:
        model_class = getattr(transformers, kind)
        if published and hub_name:
            model = model_class.from_pretrained(hub_name, dtype=torch.float32)
        else:
            model = model_class(model_class.config_class(**config))
        model.config.use_cache = False
        if kind == "BertModel":
            model.pooler = None  # its result is not used
        return FirstOutput(getattr(model, part) if part else model, inputs)

    return build


def from_torchvision(kind: str, hub_name: str | None = None) -> Callable[[bool], Any]:
    def build(published: bool) -> Any:
        model = getattr(torchvision.models, kind)()
        if published and hub_name:
            from huggingface_hub import hf_hub_download
            from safetensors.torch import load_file

            model.load_state_dict(load_file(hf_hub_download(hub_name, "model.safetensors")))
            return model
        # Without real statistics, the values of a deep model shrink to nothing or outgrow f16.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
                torch.nn.init.constant_(layer.bias, 0.3 if kind.startswith("resnet") else 1.0)
                torch.nn.init.uniform_(layer.weight, 0.1, 0.5)
        with torch.no_grad():
            model.train()(torch.randn(4, 3, 224, 224))
        return model

    return build


TOKENS = ("batch", "sequence")
TEXT = {"input_ids": Input(TOKENS, "ids"), "attention_mask": Input(TOKENS, "mask")}
TYPED_TEXT = TEXT | {"token_type_ids": Input(TOKENS, "zeros")}
TEXT_SIZES = [{"batch": 2, "sequence": 16}, {"batch": 1, "sequence": 1}, {"batch": 3, "sequence": 71}]
IMAGE = {"image": Input(("batch", 3, 224, 224))}
ANY_IMAGE = {"image": Input(("batch", 3, "height", "width"))}
BATCHES = [{"batch": 2}, {"batch": 1}]


def image_sizes(*sides: tuple[int, int]) -> list[Sizes]:
    return [{"batch": 2 - i % 2, "height": h, "width": w} for i, (h, w) in enumerate(sides)]


SMALL_ENCODER: dict[str, Any] = {"hidden_size": 384, "num_attention_heads": 12, "intermediate_size": 1536}

ARCHITECTURES = {
    "minilm": Architecture(
        from_transformers(
            "BertModel",
            "sentence-transformers/all-MiniLM-L6-v2",
            list(TYPED_TEXT),
            num_hidden_layers=6,
            **SMALL_ENCODER,
        ),
        TYPED_TEXT,
        TEXT_SIZES,
    ),
    "resnet18": Architecture(
        from_torchvision("resnet18", "timm/resnet18.a1_in1k"), ANY_IMAGE, image_sizes((224, 224), (97, 130))
    ),
    "distilbert": Architecture(
        from_transformers("DistilBertModel", "distilbert/distilbert-base-uncased", list(TEXT)), TEXT, TEXT_SIZES
    ),
    "dinov2": Architecture(
        from_transformers(
            "Dinov2Model",
            "facebook/dinov2-small",
            ["pixel_values"],
            hidden_size=384,
            num_attention_heads=6,
            patch_size=14,
            image_size=518,
        ),
        ANY_IMAGE,
        image_sizes((112, 98), (224, 224)),
    ),
    "whisper": Architecture(
        from_transformers("WhisperModel", "openai/whisper-tiny", ["input_features"], part="encoder"),
        {"features": Input(("batch", 80, 3000))},
        BATCHES,
    ),
    "mobilenet": Architecture(from_torchvision("mobilenet_v2"), ANY_IMAGE, image_sizes((224, 224), (97, 130))),
    "efficientnet": Architecture(
        from_torchvision("efficientnet_b0"), ANY_IMAGE, image_sizes((224, 224), (97, 130))
    ),
    "lstm": Architecture(lambda _: Recurrent(torch.nn.LSTM), {"ids": Input(TOKENS, "ids")}, TEXT_SIZES),
    "gru": Architecture(lambda _: Recurrent(torch.nn.GRU), {"ids": Input(TOKENS, "ids")}, TEXT_SIZES),
    "dlrm": Architecture(
        lambda _: Dlrm(),
        {"dense": Input(("batch", 13)), "sparse": Input(("batch", 8), "ids")},
        [{"batch": 4}, {"batch": 1}, {"batch": 301}],
    ),
    "bert": Architecture(from_transformers("BertModel", None, list(TYPED_TEXT)), TYPED_TEXT, TEXT_SIZES),
    "resnet50": Architecture(from_torchvision("resnet50"), IMAGE, BATCHES),
    "vit": Architecture(
        from_transformers("ViTForImageClassification", "google/vit-base-patch16-224", ["pixel_values"],
                          num_labels=1000),
        IMAGE,
        BATCHES,
    ),
    "gpt2": Architecture(
        from_transformers("GPT2Model", "distilbert/distilgpt2", list(TEXT), n_layer=6), TEXT, TEXT_SIZES
    ),
    "t5": Architecture(from_transformers("T5EncoderModel", "google-t5/t5-small", list(TEXT)), TEXT, TEXT_SIZES),
    "llama": Architecture(
        from_transformers(
            "LlamaModel",
            None,
            list(TEXT),
            num_hidden_layers=3,
            num_key_value_heads=4,
            vocab_size=1000,
            **SMALL_ENCODER,
        ),
        TEXT,
        TEXT_SIZES,
    ),
    "wav2vec2": Architecture(
        from_transformers("Wav2Vec2Model", "facebook/wav2vec2-base-960h", ["input_values"]),
        {"sound": Input(("batch", "samples"))},
        [{"batch": 2, "samples": 8000}, {"batch": 1, "samples": 12345}],
    ),
    "convnext": Architecture(from_torchvision("convnext_tiny"), ANY_IMAGE, image_sizes((96, 96), (64, 130))),
    "swin": Architecture(from_torchvision("swin_t"), IMAGE, BATCHES),
    "unet": Architecture(lambda _: Unet(), ANY_IMAGE, image_sizes((32, 48), (20, 12))),
}  # fmt: skip


def build(name: str, published: bool) -> Any:
    torch.manual_seed(0)
    return ARCHITECTURES[name].build(published).eval()


def export(name: str, model: Any, exporter: str, path: Path) -> None:
    """The inputs take the model's device and floating-point type."""
    architecture = ARCHITECTURES[name]
    weight = next(model.parameters())
    inputs = tuple(
        x.to(weight) if x.is_floating_point() else x.to(weight.device)
        for x in architecture.make_inputs(architecture.sizes[0]).values()
    )
    axes = {
        key: {i: axis for i, axis in enumerate(each.axes) if isinstance(axis, str)}
        for key, each in architecture.inputs.items()
    }
    options: dict[str, Any] = {"dynamo": False, "dynamic_axes": axes}
    if exporter == "dynamo":
        shapes = tuple(axes.values())
        options = {
            "dynamic_shapes": (shapes,) if isinstance(model, FirstOutput) else shapes,
            "verbose": False,
        }
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(model, inputs, path, input_names=list(axes), output_names=["y"], **options)
