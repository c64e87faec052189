"""Muon for the tagger's large matrices, and AdamW for the rest."""

import math
from collections import defaultdict

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
WEIGHT_DECAY = 0.1
NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
ADAM_STEP_SIZE = 0.2  # the usual root mean square of AdamW's steps, which Muon's are scaled to


def orthogonalize(matrices: Tensor) -> Tensor:
    """Brings the singular values of each matrix in a stack near to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalize(matrices.mT).mT
    x = matrices / matrices.square().sum((1, 2), keepdim=True).sqrt().clamp(min=1e-12)
    x = x.bfloat16() if x.is_cuda else x  # many CPUs are very slow in bf16
    linear, cubic, quintic = NEWTON_SCHULZ
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic), x, beta=linear
        )
    return x.float()


class Optimizer:
    """torch.optim.Muon takes one matrix at a time, which leaves a GPU idle. This stacks them."""

    def __init__(self, model: nn.Module, device: torch.device) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        decayed, undecayed = [], []
        for name, parameter in model.named_parameters():
            if name.endswith(("_proj.weight", "key.weight", "value.weight")):
                by_shape[parameter.shape].append(parameter)
            elif parameter.ndim == 2 and name.endswith(".weight") and "embeddings" not in name:
                decayed.append(parameter)
            else:
                undecayed.append(parameter)
        self.parameters = list(model.parameters())
        self.stacks = list(by_shape.values())
        self.momenta = [torch.zeros_like(torch.stack(stack)) for stack in self.stacks]
        groups = [
            {"params": decayed, "weight_decay": WEIGHT_DECAY},
            {"params": undecayed, "weight_decay": 0.0},
        ]
        self.adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=device.type == "cuda")

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Follows the gradients, and clears them."""
        nn.utils.clip_grad_norm_(self.parameters, 1.0)
        for group in self.adam.param_groups:
            group["lr"] = rate
        self.adam.step()
        for stack, momentum in zip(self.stacks, self.momenta, strict=True):
            gradients = torch.stack([p.grad for p in stack if p.grad is not None])
            momentum.lerp_(gradients, 1 - MOMENTUM)
            steps = orthogonalize(gradients.lerp(momentum, MOMENTUM)).contiguous()
            size = rate * ADAM_STEP_SIZE * math.sqrt(max(steps.shape[1:]))
            torch._foreach_mul_(stack, 1 - rate * WEIGHT_DECAY)
            torch._foreach_add_(stack, steps.unbind(), alpha=-size)
        for parameter in self.parameters:
            parameter.grad = None
