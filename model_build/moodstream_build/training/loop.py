"""The training loop that every model shares: seeded, in mixed precision, and resumed after a kill."""

import logging
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from moodstream.atomic import atomic_path
from moodstream_build.training.cache import get_or_create_artifact
from moodstream_build.training.device import has_native_bf16

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 240


def train_or_load(network: nn.Module, stage: Path, train: Callable[[Path], None]) -> None:
    """Loads the stage's weights, first calling `train(checkpoint_path)` if they are not cached."""

    def write(path: Path) -> None:
        train(stage / "checkpoint")
        # Copies, since cuDNN keeps a GRU's weights in one buffer.
        weights = {name: weight.cpu().clone() for name, weight in network.named_parameters() if weight.requires_grad}
        save_file(weights, path)

    network.eval().load_state_dict(
        load_file(get_or_create_artifact(stage / "weights.safetensors", write)), strict=False
    )
    (stage / "checkpoint").unlink(missing_ok=True)


def compute_linear_schedule(progress: float, warm_up: float = 0.05) -> float:
    return min(progress / warm_up, (1 - progress) / (1 - warm_up))


def fit[Batch](
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    batches: Sequence[Batch],
    compute_loss: Callable[[Batch], Tensor],
    checkpoint: Path,
    schedule: Callable[[float], float] = compute_linear_schedule,
    log_count: int = 20,
) -> None:
    """Take one step for each batch. `schedule` maps progress, 0 to 1, to a share of each group's learning rate.

    A group of weights with a `unfreeze_at` is frozen until that progress.
    """
    trained = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    first_step = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu")
        network.load_state_dict(saved["weights"], strict=False)
        optimizer.load_state_dict(saved["optimizer"])
        first_step = saved["steps"]
    network.train()
    generators = [torch.default_generator, *torch.cuda.default_generators]
    device = next(network.parameters()).device.type
    mixed = has_native_bf16(device)
    last_saved, losses = time.monotonic(), []
    for step in range(first_step, len(batches)):
        for generator in generators:
            generator.manual_seed(step)  # so a resumed run draws the same dropout
        progress = (step + 0.5) / len(batches)
        for group, peak in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak * schedule(progress)
            for weight in group["params"] if "unfreeze_at" in group else ():
                weight.requires_grad_(progress >= group["unfreeze_at"])
        with torch.autocast(device, torch.bfloat16, enabled=mixed):
            loss = compute_loss(batches[step])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(trained.values(), 1.0)
        optimizer.step()
        losses.append(loss.detach())
        if len(losses) * log_count >= len(batches):
            mean = torch.stack(losses).mean().item()
            log.info("%s: step %d of %d, loss %.4f", checkpoint.parent.name, step + 1, len(batches), mean)
            losses.clear()
        if time.monotonic() - last_saved > CHECKPOINT_SECONDS:
            with atomic_path(checkpoint) as temporary_path:
                torch.save({"weights": trained, "optimizer": optimizer.state_dict(), "steps": step + 1}, temporary_path)
            last_saved = time.monotonic()
    network.eval()
