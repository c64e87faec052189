"""The tagger: RWKV-7 without the value residual. Its names are the Hugging Face layout's."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, LAYERS, HEAD_SIZE = 256, 6, 64
HEADS = WIDTH // HEAD_SIZE
DECAY_RANK, RATE_RANK, GATE_RANK = 32, 32, 64
PIECES = 4  # WordPiece pieces that one step sums
LOOKAHEAD = 6  # each step also labels this many earlier words
MARKS, CASES = 4, 3
CHUNK = 32  # steps that the recurrence takes as one set of matrix products
NO_PIECE = -1
DROPOUT = 0.05

LayerState = tuple[Tensor, Tensor, Tensor]  # the heads' matrices and the two token shifts


def recurrence(inputs: list[Tensor], state: Tensor, keep: Tensor) -> tuple[Tensor, Tensor]:
    """S = S diag(w) + (S a) b' + v k' and y = S r, for inputs r, log w, k, v, a, b.

    With the running decay divided out, a chunk's vectors u = S a obey a triangular system.
    """
    streams, steps, _ = inputs[0].shape
    r, log_w, k, v, a, b = (
        x.float().view(streams, -1, CHUNK, HEADS, HEAD_SIZE).permute(1, 0, 3, 2, 4) for x in inputs
    )
    log_decay = log_w.cumsum(-2)
    decay, growth = log_decay.exp(), (-log_decay).exp()
    r, a, k, b = r * decay, a * (log_decay - log_w).exp(), k * growth, b * growth
    identity = torch.eye(CHUNK, device=r.device)
    solution = torch.linalg.solve_triangular(
        identity - (a @ b.mT).tril(-1),
        identity.expand(*a.shape[:-1], CHUNK),
        upper=False,
        unitriangular=True,
    )
    u_from_state, u_from_values = solution @ a, solution @ ((a @ k.mT).tril(-1) @ v)
    y_from_u, y_from_values = (r @ b.mT).tril(), (r @ k.mT).tril() @ v
    written = v.mT @ k
    outputs = []
    for chunk in range(steps // CHUNK):
        state = state * keep[:, chunk, None, None, None]
        u = u_from_state[chunk] @ state.mT + u_from_values[chunk]
        outputs.append(r[chunk] @ state.mT + y_from_u[chunk] @ u + y_from_values[chunk])
        state = (state + u.mT @ b[chunk] + written[chunk]) * decay[chunk, ..., -1:, :]
    return torch.stack(outputs).permute(1, 0, 3, 2, 4).reshape(streams, steps, WIDTH), state


def towards_previous(x: Tensor, last: Tensor, keep: Tensor) -> Tensor:
    """The previous step's row less this one's. Before a cleared chunk stands a zero row."""
    follows = functional.pad(keep[..., None], (0, CHUNK - 1), value=1.0).view(len(x), -1, 1)
    return torch.cat([last, x[:, :-1]], 1) * follows - x


def _by_head(x: Tensor) -> Tensor:
    return x.reshape(*x.shape[:-1], HEADS, HEAD_SIZE)


class LowRank(nn.Module):
    def __init__(self, rank: int, activation: nn.Module, bias: bool) -> None:
        super().__init__()
        self.lora = nn.Sequential(
            nn.Linear(WIDTH, rank, bias=False), activation, nn.Linear(rank, WIDTH, bias=bias)
        )

    def forward(self, x: Tensor) -> Tensor:
        result: Tensor = self.lora(x)
        return result.float()


class TimeMix(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.x_r, self.x_w, self.x_k, self.x_v, self.x_a, self.x_g = (
            nn.Parameter(torch.rand(WIDTH)) for _ in range(6)
        )
        self.r_proj, self.k_proj, self.v_proj, self.o_proj = (
            nn.Linear(WIDTH, WIDTH, bias=False) for _ in range(4)
        )
        self.w_lora = LowRank(DECAY_RANK, nn.Tanh(), bias=True)
        self.a_lora = LowRank(RATE_RANK, nn.Identity(), bias=True)
        self.g_lora = LowRank(GATE_RANK, nn.Sigmoid(), bias=False)
        self.k_k, self.k_a, self.r_k = (
            nn.Parameter(torch.full((WIDTH,), value)) for value in (0.85, 1.0, 0.0)
        )
        self.g_norm = nn.GroupNorm(HEADS, WIDTH, eps=HEAD_SIZE * 1e-5)
        # Each head starts with both long and short memories.
        self.w_lora.get_parameter("lora.2.bias").data = torch.linspace(-4, 2, HEAD_SIZE).repeat(
            HEADS
        )
        nn.init.zeros_(self.o_proj.weight)

    def forward(
        self, x: Tensor, shift: Tensor, state: Tensor, keep: Tensor
    ) -> tuple[Tensor, Tensor]:
        r = self.r_proj(x + shift * self.x_r)
        k = self.k_proj(x + shift * self.x_k).float()
        v = self.v_proj(x + shift * self.x_v)
        log_w = -math.exp(-0.5) * self.w_lora(x + shift * self.x_w).sigmoid()
        rate = self.a_lora(x + shift * self.x_a).sigmoid()
        gate = self.g_lora(x + shift * self.x_g)
        erased = functional.normalize(_by_head(k * self.k_k), dim=-1).flatten(-2)
        k = k * (1 + (rate - 1) * self.k_a)
        with torch.autocast(x.device.type, enabled=False):
            y, state = recurrence([r, log_w, k, v, -erased, erased * rate], state, keep)
        bonus = _by_head(r * k * self.r_k).sum(-1, keepdim=True) * _by_head(v)
        y = self.g_norm(y.flatten(0, 1)).view_as(y) + bonus.flatten(-2)
        return self.o_proj(y * gate), state


class ChannelMix(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.x_k = nn.Parameter(torch.rand(WIDTH))
        self.key = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.value = nn.Linear(4 * WIDTH, WIDTH, bias=False)
        nn.init.zeros_(self.value.weight)

    def forward(self, x: Tensor, shift: Tensor) -> Tensor:
        result: Tensor = self.value(self.key(x + shift * self.x_k).relu().square())
        return result


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attn_norm, self.attn = nn.LayerNorm(WIDTH), TimeMix()
        self.ffn_norm, self.ffn = nn.LayerNorm(WIDTH), ChannelMix()
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, x: Tensor, state: LayerState, keep: Tensor) -> tuple[Tensor, LayerState]:
        matrices, last_time, last_channel = state
        time = self.attn_norm(x)
        mixed, matrices = self.attn(time, towards_previous(time, last_time, keep), matrices, keep)
        x = x + self.dropout(mixed)
        channel = self.ffn_norm(x)
        x = x + self.dropout(self.ffn(channel, towards_previous(channel, last_channel, keep)))
        return x, (matrices, time[:, -1:], channel[:, -1:])


class Tagger(nn.Module):
    def __init__(self, vocabulary_size: int) -> None:
        super().__init__()
        self.embeddings = nn.Embedding(vocabulary_size, WIDTH)
        self.piece_scales = nn.Parameter(1 + 0.3 * torch.randn(PIECES, WIDTH))
        self.piece_scales.data[0] = 1
        self.pre_norm, self.norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.classifier = nn.Linear(WIDTH, (LOOKAHEAD + 1) * (MARKS + CASES))

    def empty_state(self, streams: int) -> list[LayerState]:
        zeros = self.piece_scales.new_zeros
        matrices, row = (streams, HEADS, HEAD_SIZE, HEAD_SIZE), (streams, 1, WIDTH)
        return [(zeros(matrices), zeros(row), zeros(row)) for _ in self.layers]

    def forward(
        self, pieces: Tensor, states: list[LayerState], keep: Tensor
    ) -> tuple[Tensor, list[LayerState]]:
        """Takes streams x steps x PIECES ids; gives the rows that the classifier reads."""
        present = (pieces != NO_PIECE)[..., None]
        x = self.embeddings(pieces.clamp(min=0)) * self.piece_scales * present
        x, after = self.pre_norm(x.sum(2)), []
        for layer, state in zip(self.layers, states, strict=True):
            x, (matrices, time, channel) = layer(x, state, keep)
            after.append((matrices.detach(), time.detach().clone(), channel.detach().clone()))
        return self.norm(x), after

    @torch.no_grad()
    def label(self, pieces: Tensor) -> Tensor:
        """The logits of one stream from an empty state: steps x words back x (marks, cases)."""
        padded = functional.pad(pieces, (0, 0, 0, -len(pieces) % CHUNK), value=NO_PIECE)
        keep = torch.ones(1, len(padded) // CHUNK, device=pieces.device)
        hidden, _ = self(padded[None], self.empty_state(1), keep)
        logits: Tensor = self.classifier(hidden[0, : len(pieces)])
        return logits.view(len(pieces), LOOKAHEAD + 1, MARKS + CASES)
