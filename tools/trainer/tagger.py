"""The tagger: RWKV-7 without the value residual. Its names are the Hugging Face layout's."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from .recurrence import CHUNK, HEAD_SIZE, recurrence

DECAY_RANK, RATE_RANK, GATE_RANK = 32, 32, 64
PIECES = 4  # WordPiece pieces that one step sums
LOOKAHEAD = 6  # each step also labels this many earlier words
MARKS, CASES = 4, 3
NO_PIECE = -1

LayerState = tuple[Tensor, Tensor, Tensor]  # the heads' matrices and the two token shifts
Recurrence = Callable[[list[Tensor], Tensor, Tensor], tuple[Tensor, Tensor]]


def _previous(x: Tensor, last: Tensor, resets: Tensor) -> Tensor:
    """Each step's previous row, which is zero after a reset."""
    return torch.cat([last, x[:, :-1]], 1) * ~resets[..., None]


def _by_head(x: Tensor) -> Tensor:
    return x.reshape(*x.shape[:-1], -1, HEAD_SIZE)


class LowRank(nn.Module):
    def __init__(self, width: int, rank: int, activation: nn.Module, bias: bool) -> None:
        super().__init__()
        self.lora = nn.Sequential(
            nn.Linear(width, rank, bias=False), activation, nn.Linear(rank, width, bias=bias)
        )

    def up(self, narrow: Tensor) -> Tensor:
        result: Tensor = self.lora[2](self.lora[1](narrow))
        return result.float()


class TimeMix(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        heads = width // HEAD_SIZE
        self.x_r, self.x_w, self.x_k, self.x_v, self.x_a, self.x_g = (
            nn.Parameter(torch.rand(width)) for _ in range(6)
        )
        self.r_proj, self.k_proj, self.v_proj, self.o_proj = (
            nn.Linear(width, width, bias=False) for _ in range(4)
        )
        self.w_lora = LowRank(width, DECAY_RANK, nn.Tanh(), bias=True)
        self.a_lora = LowRank(width, RATE_RANK, nn.Identity(), bias=True)
        self.g_lora = LowRank(width, GATE_RANK, nn.Sigmoid(), bias=False)
        self.k_k, self.k_a, self.r_k = (
            nn.Parameter(torch.full((width,), value)) for value in (0.85, 1.0, 0.0)
        )
        self.g_norm = nn.GroupNorm(heads, width, eps=HEAD_SIZE * 1e-5)
        # Each head starts with both long and short memories.
        memories = torch.linspace(-4, 2, HEAD_SIZE).repeat(heads)
        self.w_lora.get_parameter("lora.2.bias").data = memories
        nn.init.zeros_(self.o_proj.weight)

    def _project(self, x: Tensor, previous: Tensor) -> tuple[Tensor, ...]:
        """Six products, each of its own mix of the two rows.

        Mixing the weights, and not the rows, makes them one product and saves much memory traffic.
        """
        pairs = [(self.r_proj, self.x_r), (self.k_proj, self.x_k), (self.v_proj, self.x_v)]
        weights = [(linear.weight, mix) for linear, mix in pairs]
        for branch, mix in (
            (self.w_lora, self.x_w),
            (self.a_lora, self.x_a),
            (self.g_lora, self.x_g),
        ):
            weights.append((next(branch.parameters()), mix))
        joined = torch.cat([torch.cat([w * (1 - mix), w * mix], 1) for w, mix in weights])
        products = functional.linear(torch.cat([x, previous], -1), joined)
        return torch.split(products, [len(w) for w, _ in weights], -1)

    def forward(
        self, x: Tensor, previous: Tensor, state: Tensor, resets: Tensor, recur: Recurrence
    ) -> tuple[Tensor, Tensor]:
        r, k, v, decay, rate, gate = self._project(x, previous)
        log_w = -math.exp(-0.5) * self.w_lora.up(decay).sigmoid()
        rate = self.a_lora.up(rate).sigmoid()
        erased = functional.normalize(_by_head(k * self.k_k), dim=-1).flatten(-2)
        k = k * (1 + (rate - 1) * self.k_a)
        with torch.autocast(x.device.type, enabled=False):
            y, state = recur([r, log_w, k, v, -erased, erased * rate], state, resets)
        y = functional.layer_norm(_by_head(y.float()), [HEAD_SIZE], eps=self.g_norm.eps)
        bonus = _by_head(r * k * self.r_k).sum(-1, keepdim=True) * _by_head(v)
        y = y.flatten(-2) * self.g_norm.weight + self.g_norm.bias + bonus.flatten(-2)
        return self.o_proj(y * self.g_lora.up(gate)), state


class ChannelMix(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.x_k = nn.Parameter(torch.rand(width))
        self.key = nn.Linear(width, 4 * width, bias=False)
        self.value = nn.Linear(4 * width, width, bias=False)
        nn.init.zeros_(self.value.weight)

    def forward(self, x: Tensor, previous: Tensor) -> Tensor:
        inner = self.key(x + (previous - x) * self.x_k).relu()
        result: Tensor = self.value(inner * inner)
        return result


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attn_norm, self.attn = nn.LayerNorm(width), TimeMix(width)
        self.ffn_norm, self.ffn = nn.LayerNorm(width), ChannelMix(width)

    def forward(
        self, x: Tensor, state: LayerState, resets: Tensor, recur: Recurrence
    ) -> tuple[Tensor, LayerState]:
        matrices, last_time, last_channel = state
        time = self.attn_norm(x)
        mixed, matrices = self.attn(
            time, _previous(time, last_time, resets), matrices, resets, recur
        )
        x = x + mixed
        channel = self.ffn_norm(x)
        x = x + self.ffn(channel, _previous(channel, last_channel, resets))
        # The gradient stops at the batch's edge.
        last_time, last_channel = time[:, -1:].detach().clone(), channel[:, -1:].detach().clone()
        return x, (matrices.detach(), last_time, last_channel)


class Tagger(nn.Module):
    def __init__(self, vocabulary_size: int, width: int, layer_count: int) -> None:
        super().__init__()
        self.width = width
        self.embeddings = nn.Embedding(vocabulary_size, width)
        self.piece_scales = nn.Parameter(1 + 0.3 * torch.randn(PIECES, width))
        self.piece_scales.data[0] = 1
        self.pre_norm, self.norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.layers = nn.ModuleList(Layer(width) for _ in range(layer_count))
        self.classifier = nn.Linear(width, (LOOKAHEAD + 1) * (MARKS + CASES))

    def empty_state(self, streams: int) -> list[LayerState]:
        zeros, heads = self.piece_scales.new_zeros, self.width // HEAD_SIZE
        matrices, row = (streams, heads, HEAD_SIZE, HEAD_SIZE), (streams, 1, self.width)
        return [(zeros(matrices), zeros(row), zeros(row)) for _ in self.layers]

    def embed(self, pieces: Tensor) -> Tensor:
        """Takes streams x steps x PIECES ids."""
        present = pieces != NO_PIECE
        # If all absent pieces read one row, their gradients of zero would queue up to reach it.
        spare = torch.arange(pieces.numel(), device=pieces.device) % len(self.embeddings.weight)
        rows = self.embeddings(torch.where(present, pieces, spare.view_as(pieces)))
        result: Tensor = self.pre_norm((rows * self.piece_scales * present[..., None]).sum(2))
        return result

    def forward(
        self, x: Tensor, states: list[LayerState], resets: Tensor, recur: Recurrence = recurrence
    ) -> tuple[Tensor, list[LayerState]]:
        """Runs the layers on embedded words. A stream starts afresh at each step in `resets`."""
        after = []
        for layer, state in zip(self.layers, states, strict=True):
            x, state = layer(x, state, resets, recur)
            after.append(state)
        return x, after

    def classify(self, normed: Tensor) -> Tensor:
        """The logits: streams x steps x words back x (marks, cases)."""
        logits: Tensor = self.classifier(normed).float()
        return logits.view(*logits.shape[:2], LOOKAHEAD + 1, MARKS + CASES)

    @torch.no_grad()
    def label(self, pieces: Tensor) -> Tensor:
        """The logits of one stream from an empty state: steps x words back x (marks, cases)."""
        padded = functional.pad(pieces, (0, 0, 0, -len(pieces) % CHUNK), value=NO_PIECE)[None]
        resets = torch.zeros(padded.shape[:2], dtype=torch.bool, device=pieces.device)
        hidden, _ = self(self.embed(padded), self.empty_state(1), resets)
        return self.classify(self.norm(hidden))[0, : len(pieces)]
