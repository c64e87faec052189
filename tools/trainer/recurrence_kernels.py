"""recurrence.py and its gradient as Triton kernels, for training on a GPU in bf16.

A chunk has as many steps as a head has channels, so every matrix is one 64 x 64 tile. With R, A, K
and B scaled by the running decay, D the decay of the whole chunk, and the masks left out:

    T = (I - A B')^-1        U = T (A S' + (A K') V)
    Y = R S' + (R B') U + (R K') V        next S = (S + U' B + V' K) D

The forward kernel keeps each chunk's S, T and U. One backward kernel carries the state's gradient
through the chunks, last first, and a second then takes all chunks at once.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from .recurrence import CHUNK, HEAD_SIZE

N = tl.constexpr(HEAD_SIZE)
assert CHUNK == HEAD_SIZE


@triton.jit
def _tile(row, head, heads: tl.constexpr):
    """Where a head's tile lies in streams x steps x width. A row is a chunk of a stream."""
    at = tl.arange(0, N)
    return (row * N + at[:, None]) * (heads * N) + head * N + at[None, :]


@triton.jit
def _masks(resets, row):
    at = tl.arange(0, N)
    text = tl.cumsum(tl.load(resets + row * N + at).to(tl.int32), 0)
    last = tl.max(text, 0)
    same = text[:, None] == text[None, :]
    so_far, before = same & (at[:, None] >= at[None, :]), same & (at[:, None] > at[None, :])
    return (text == 0)[:, None], (text == last)[:, None], last == 0, so_far, before


@triton.jit
def _decays(log_ws, tile):
    """The log of the decay up to each step, that up to the step before, and D."""
    log_w = tl.load(log_ws + tile)
    at = tl.arange(0, N)
    running = tl.dot((at[:, None] >= at[None, :]).to(log_w.dtype), log_w)
    return running, running - log_w, tl.exp(tl.sum(log_w.to(tl.float32), 0))[None, :]


@triton.jit
def _scaled(pointer, tile, log_scale):
    x = tl.load(pointer + tile)
    return (x * tl.exp(log_scale)).to(x.dtype)


@triton.jit
def _masked_product(mask, left, right):
    return tl.where(mask, tl.dot(left, tl.trans(right)), 0.0).to(left.dtype)


@triton.jit
def _inverse(lower):
    """(I - lower)^-1, by joining the inverses of ever larger diagonal blocks.

    A power series would be shorter, but it loses all precision when a word repeats.
    """
    at = tl.arange(0, N)
    distance = at[:, None] ^ at[None, :]
    inverse = tl.where(distance == 0, 1.0, tl.where(distance == 1, lower, 0.0)).to(lower.dtype)
    for level in tl.static_range(1, 6):
        corners = tl.where(distance >> level == 1, lower, 0.0).to(lower.dtype)
        joined = tl.dot(tl.dot(inverse, corners).to(lower.dtype), inverse)
        inverse = (inverse + joined).to(lower.dtype)
    return inverse


@triton.jit
def _forward(
    rs, log_ws, ks, vs, as_, bs, resets, first_states, ys, last_states, states, inverses, us,
    chunks: tl.constexpr, heads: tl.constexpr,
):  # fmt: skip
    stream, head = tl.program_id(0), tl.program_id(1)
    own_state = _tile(stream * heads + head, 0, 1)
    state = tl.load(first_states + own_state)
    for chunk in range(chunks):
        tile = _tile(stream * chunks + chunk, head, heads)
        reads, writes, keeps, so_far, before = _masks(resets, stream * chunks + chunk)
        running, earlier, decay = _decays(log_ws, tile)
        r, a = _scaled(rs, tile, running), _scaled(as_, tile, earlier)
        k, b = _scaled(ks, tile, -running), _scaled(bs, tile, -running)
        v = tl.load(vs + tile)
        s = state.to(v.dtype)
        inverse = _inverse(_masked_product(before, a, b))
        z = tl.where(reads, tl.dot(a, tl.trans(s)), 0.0)
        z += tl.dot(_masked_product(before, a, k), v)
        u = tl.dot(inverse, z.to(v.dtype)).to(v.dtype)
        y = tl.where(reads, tl.dot(r, tl.trans(s)), 0.0)
        y += tl.dot(_masked_product(so_far, r, b), u)
        y += tl.dot(_masked_product(so_far, r, k), v)
        tl.store(ys + tile, y)
        tl.store(states + tile, s)
        tl.store(inverses + tile, inverse)
        tl.store(us + tile, u)
        state = tl.where(keeps, state, 0.0)
        state += tl.dot(tl.trans(tl.where(writes, u, 0.0).to(v.dtype)), b)
        state += tl.dot(tl.trans(tl.where(writes, v, 0.0).to(v.dtype)), k)
        state *= decay
    tl.store(last_states + own_state, state)


@triton.jit
def _backward_states(
    rs, log_ws, ks, as_, bs, resets, inverses, dys, dvs, dzs, es,
    chunks: tl.constexpr, heads: tl.constexpr,
):  # fmt: skip
    """Z is what T multiplies, and E is the gradient of the next state before its decay."""
    stream, head = tl.program_id(0), tl.program_id(1)
    d_state = tl.zeros((N, N), tl.float32)
    for done in range(chunks):
        row = (stream + 1) * chunks - 1 - done
        tile = _tile(row, head, heads)
        reads, writes, keeps, so_far, before = _masks(resets, row)
        running, earlier, decay = _decays(log_ws, tile)
        r, a = _scaled(rs, tile, running), _scaled(as_, tile, earlier)
        k, b = _scaled(ks, tile, -running), _scaled(bs, tile, -running)
        dy = tl.load(dys + tile)
        d_state *= decay
        e = d_state.to(dy.dtype)
        du = tl.where(writes, tl.dot(b, tl.trans(e)), 0.0)
        du += tl.dot(tl.trans(_masked_product(so_far, r, b)), dy)
        dz = tl.dot(tl.trans(tl.load(inverses + tile)), du.to(dy.dtype)).to(dy.dtype)
        dv = tl.where(writes, tl.dot(k, tl.trans(e)), 0.0)
        dv += tl.dot(tl.trans(_masked_product(so_far, r, k)), dy)
        dv += tl.dot(tl.trans(_masked_product(before, a, k)), dz)
        tl.store(dvs + tile, dv)
        tl.store(dzs + tile, dz)
        tl.store(es + tile, e)
        d_state = tl.where(keeps, d_state, 0.0)
        d_state += tl.dot(tl.trans(tl.where(reads, dy, 0.0).to(dy.dtype)), r)
        d_state += tl.dot(tl.trans(tl.where(reads, dz, 0.0).to(dy.dtype)), a)


@triton.jit
def _backward_inputs(
    rs, log_ws, ks, vs, as_, bs, resets, states, us, dys, dzs, es, drs, dlog_ws, dks, das, dbs,
    heads: tl.constexpr,
):  # fmt: skip
    row, head = tl.program_id(0), tl.program_id(1)
    tile = _tile(row, head, heads)
    reads, writes, keeps, so_far, before = _masks(resets, row)
    running, earlier, _ = _decays(log_ws, tile)
    r, a = _scaled(rs, tile, running), _scaled(as_, tile, earlier)
    k, b = _scaled(ks, tile, -running), _scaled(bs, tile, -running)
    s, e = tl.load(states + tile), tl.load(es + tile)
    u, v = tl.load(us + tile), tl.load(vs + tile)
    dy, dz = tl.load(dys + tile), tl.load(dzs + tile)
    d_rb, d_rk = _masked_product(so_far, dy, u), _masked_product(so_far, dy, v)
    d_ab, d_ak = _masked_product(before, dz, u), _masked_product(before, dz, v)

    db = tl.where(writes, tl.dot(u, e), 0.0)
    d_whole = tl.where(keeps, e.to(tl.float32) * s, 0.0) + db * b
    db += tl.dot(tl.trans(d_rb), r)
    db += tl.dot(tl.trans(d_ab), a)
    tl.store(dbs + tile, db * tl.exp(-running))
    d_running = -db * b

    dk = tl.where(writes, tl.dot(v, e), 0.0)
    d_log_decay = tl.sum(d_whole + dk * k, 0)[None, :]
    dk += tl.dot(tl.trans(d_rk), r)
    dk += tl.dot(tl.trans(d_ak), a)
    tl.store(dks + tile, dk * tl.exp(-running))
    d_running -= dk * k

    dr = tl.where(reads, tl.dot(dy, s), 0.0)
    dr += tl.dot(d_rb, b)
    dr += tl.dot(d_rk, k)
    tl.store(drs + tile, dr * tl.exp(running))
    d_running += dr * r

    da = tl.where(reads, tl.dot(dz, s), 0.0)
    da += tl.dot(d_ab, b)
    da += tl.dot(d_ak, k)
    tl.store(das + tile, da * tl.exp(earlier))
    d_running += da * a

    # A step's decay acts on all later steps. Their terms mostly cancel, so they are summed as a
    # rounded part and its remainder.
    at = tl.arange(0, N)
    later = (at[:, None] <= at[None, :]).to(v.dtype)
    rounded = d_running.to(v.dtype)
    d_log_w = d_log_decay - da * a + tl.dot(later, rounded)
    tl.store(dlog_ws + tile, d_log_w + tl.dot(later, (d_running - rounded).to(v.dtype)))


def _like(x: Tensor, count: int) -> list[Tensor]:
    return [x.new_empty(x.shape) for _ in range(count)]


def _forward_results(inputs: list[Tensor], state: Tensor, resets: Tensor) -> list[Tensor]:
    """Room for Y and the last state, then for each chunk's S, T and U."""
    return [*_like(inputs[0], 1), *_like(state, 1), *_like(inputs[0], 3)]


@torch.library.custom_op("rlx::recurrence", mutates_args=())
def _run_forward(inputs: list[Tensor], state: Tensor, resets: Tensor) -> list[Tensor]:
    streams, steps, width = inputs[0].shape
    results = _forward_results(inputs, state, resets)
    tensors = [x.contiguous() for x in (*inputs, resets, state)]
    heads = width // HEAD_SIZE
    _forward[streams, heads](*tensors, *results, steps // CHUNK, heads, num_stages=1)
    return results


@torch.library.custom_op("rlx::recurrence_gradient", mutates_args=())
def _run_backward(saved: list[Tensor], dy: Tensor) -> list[Tensor]:
    r, log_w, k, v, a, b, resets, states, inverses, us, dy = (x.contiguous() for x in (*saved, dy))
    streams, chunks, heads = len(r), r.shape[1] // CHUNK, r.shape[2] // HEAD_SIZE
    dr, dlog_w, dk, dv, da, db, dz, e = _like(r, 8)
    _backward_states[streams, heads](
        r, log_w, k, a, b, resets, inverses, dy, dv, dz, e, chunks, heads, num_stages=1
    )
    _backward_inputs[streams * chunks, heads](
        r, log_w, k, v, a, b, resets, states, us, dy, dz, e, dr, dlog_w, dk, da, db, heads
    )
    return [dr, dlog_w, dk, dv, da, db]


def _save(ctx: Any, inputs: tuple[list[Tensor], Tensor, Tensor], output: list[Tensor]) -> None:
    ctx.save_for_backward(*inputs[0], inputs[2], *output[2:])


def _gradients(ctx: Any, of_results: list[Tensor]) -> tuple[list[Tensor], None, None]:
    return _run_backward(list(ctx.saved_tensors), of_results[0]), None, None


_run_forward.register_fake(_forward_results)
_run_backward.register_fake(lambda saved, dy: _like(dy, 6))
_run_forward.register_autograd(_gradients, setup_context=_save)


def recurrence(inputs: list[Tensor], state: Tensor, resets: Tensor) -> tuple[Tensor, Tensor]:
    """As recurrence.py's, in the precision of r. No gradient passes through either state."""
    results = _run_forward([x.to(inputs[0].dtype) for x in inputs], state, resets.to(torch.int32))
    return results[0], results[1].detach()
