"""Write tiny random GLA and RWKV-7 models, with the logits that fla computes for them.

No GPU is needed: fla's own kernels run in Triton's interpreter. The folders beside this file
were made with these versions:

    pip install torch==2.16.0 triton==3.9.0 transformers==5.27.1 einops==0.8.2
    pip install --no-deps flash-linear-attention==0.6.2 fla-core==0.6.2
    TRITON_INTERPRET=1 python tests/core/models/fla/make.py
"""

from pathlib import Path

import numpy as np
import torch
from fla.models import GLAConfig, GLAForCausalLM, RWKV7Config, RWKV7ForCausalLM
from triton.runtime.autotuner import Autotuner

TOKENS = 48  # below 64, fla takes its recurrent kernels
SIZE = {"vocab_size": 64, "hidden_size": 48, "intermediate_size": 96}
MODELS = {
    "gla": (GLAForCausalLM, GLAConfig(**SIZE, num_hidden_layers=2, num_heads=2)),
    "gla-grouped": (
        GLAForCausalLM,
        GLAConfig(
            **SIZE,
            num_hidden_layers=2,
            num_heads=4,
            num_kv_heads=2,
            expand_k=1,
            expand_v=2,
            fuse_norm=False,
            clamp_min=-0.5,
            tie_word_embeddings=True,
        ),
    ),
    "rwkv7": (
        RWKV7ForCausalLM,
        RWKV7Config(
            **SIZE,
            num_hidden_layers=3,
            head_dim=16,
            decay_low_rank_dim=12,
            gate_low_rank_dim=20,
            a_low_rank_dim=8,
            v_low_rank_dim=4,
        ),
    ),
}


def draw(name: str, shape: torch.Size) -> torch.Tensor:
    """Draw a parameter large enough that a wrong formula shows in the logits."""
    noise = torch.randn(shape)
    if ".x_" in name:
        return torch.rand(shape)
    if name.endswith(".bias"):
        return noise * (0.2 if "norm" in name else 1.0)
    if "norm" in name:
        return 1 + 0.2 * noise
    if name.endswith((".k_k", ".k_a")):
        return 0.7 + 0.3 * noise
    # GLA divides its log decay by 16, so only large gate logits spread the decays.
    gain = 3.5 if "gk_proj" in name else 1.5
    return noise * gain / shape[-1] ** 0.5


def main() -> None:
    # Timing a launch configuration needs a GPU. With all times equal, the first is taken.
    Autotuner._bench = lambda *args, **kwargs: [0.0, 0.0, 0.0]
    for seed, (name, (kind, config)) in enumerate(MODELS.items()):
        folder = Path(__file__).parent / name
        model = kind(config).eval()
        torch.manual_seed(seed)
        for key, parameter in model.named_parameters():
            parameter.data = draw(key, parameter.shape)
        model.bfloat16().save_pretrained(folder)
        (folder / "generation_config.json").unlink(missing_ok=True)

        ids = torch.randint(config.vocab_size, (1, TOKENS))
        with torch.no_grad():
            logits = model.float()(ids).logits[0]
        assert logits.isfinite().all() and logits.std() > 1
        np.save(folder / "ids.npy", ids[0].numpy().astype(np.uint32))
        np.save(folder / "logits.npy", logits.numpy())
        print(f"{name}: logits have a standard deviation of {logits.std():.2f}")


if __name__ == "__main__":
    main()
