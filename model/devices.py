"""Picks the device, and how much work it takes at once."""

import torch

from ..schemas.errors import SettingError

# Small enough for the activations to stay in a CPU's cache.
_CPU_BATCH_CHARS = 48_000
# A character costs at most about 4 kB while it is in the network, when each is a token of its own.
_GPU_BYTES_PER_CHAR = 8_000
_MAX_GPU_BATCH_CHARS = 2_000_000


def pick_device(name: str) -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    kind, _, number = name.partition(":")
    if name != "cpu" and not (kind == "cuda" and (name == kind or number.isdecimal())):
        raise SettingError(f"no device {name}: give auto, cpu, cuda or cuda:N")
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise SettingError(f"device {name} was asked for, but torch finds {torch.cuda.device_count()} GPUs")
    return torch.device(name)


def batch_chars(device: torch.device) -> int:
    if device.type == "cpu":
        return _CPU_BATCH_CHARS
    free_bytes, _ = torch.cuda.mem_get_info(device)
    return max(_CPU_BATCH_CHARS, min(_MAX_GPU_BATCH_CHARS, free_bytes // _GPU_BYTES_PER_CHAR))


def has_fast_bfloat16(device: torch.device) -> bool:
    """Where it is only emulated, it is slower than single precision."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
