"""The choice of device and precision."""

import torch

PRECISIONS = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def pick_device(name: str) -> torch.device:
    """Resolve "auto" to CUDA where there is one, and refuse a device that is not there."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (name == kind or index.isdigit())):
        raise ValueError(f"device must be auto, cpu, cuda or cuda:N, got {name!r}")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise ValueError(f"device {name!r} is not available: use cpu or auto")
    return torch.device(name)


def pick_precision(name: str, device: torch.device) -> str:
    """Resolve "auto" to bfloat16 only where it is native: emulated, it is many times slower."""
    if name in PRECISIONS:
        return name
    if name != "auto":
        raise ValueError(f"precision must be auto, float32 or bfloat16, got {name!r}")
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        features = torch.cpu.get_capabilities()
        native = any(features.get(flag) for flag in ("avx512_bf16", "amx_bf16"))
    return "bfloat16" if native else "float32"


def sparse_pays(device: torch.device, dtype: torch.dtype) -> bool:
    """Skipping zeros is bound by the cache, so wider or faster dense products outrun it."""
    narrow = torch.backends.cpu.get_cpu_capability() == "AVX2"
    return narrow and device.type == "cpu" and dtype == torch.float32
