"""RWKV-7's recurrence in plain PyTorch. It is the specification of recurrence_kernels.py."""

import torch
from torch import Tensor

HEAD_SIZE = 64
CHUNK = 64  # steps that are taken as one set of matrix products


def recurrence(inputs: list[Tensor], state: Tensor, resets: Tensor) -> tuple[Tensor, Tensor]:
    """S = S diag(w) + (S a) b' + v k' and y = S r, for inputs r, log w, k, v, a, b.

    Inputs are streams x steps x width, and the state is streams x heads x values x keys. It is
    cleared before each step that `resets` marks. With the running decay divided out, a chunk's
    vectors u = S a obey a triangular system.
    """
    streams, steps, width = inputs[0].shape
    shape = (streams, steps // CHUNK, CHUNK, width // HEAD_SIZE, HEAD_SIZE)
    r, log_w, k, v, a, b = (x.float().reshape(shape).permute(1, 0, 3, 2, 4) for x in inputs)
    log_decay = log_w.cumsum(-2)
    decay, growth = log_decay.exp(), (-log_decay).exp()
    r, a, k, b = r * decay, a * (log_decay - log_w).exp(), k * growth, b * growth

    # Resets part a chunk into texts. Only the first reads the state, and only the last writes it.
    text = resets.reshape(streams, -1, 1, CHUNK, 1).transpose(0, 1).cumsum(-2)
    reads, writes = text == 0, text == text[..., -1:, :]
    so_far, before = (text == text.mT).tril(), (text == text.mT).tril(-1)

    identity = torch.eye(CHUNK, device=r.device)
    inverse = torch.linalg.solve_triangular(
        identity - a @ b.mT * before,
        identity.expand(*a.shape[:-1], CHUNK),
        upper=False,
        unitriangular=True,
    )
    u_from_state, u_from_values = inverse @ (a * reads), inverse @ ((a @ k.mT * before) @ v)
    y_from_u, y_from_values = r @ b.mT * so_far, (r @ k.mT * so_far) @ v
    r, b, written = r * reads, b * writes, v.mT @ (k * writes)
    outputs = []
    for chunk in range(steps // CHUNK):
        u = u_from_state[chunk] @ state.mT + u_from_values[chunk]
        outputs.append(r[chunk] @ state.mT + y_from_u[chunk] @ u + y_from_values[chunk])
        state = state * reads[chunk, ..., -1:, :] + u.mT @ b[chunk] + written[chunk]
        state = state * decay[chunk, ..., -1:, :]
    return torch.stack(outputs).permute(1, 0, 3, 2, 4).reshape(streams, steps, width), state
