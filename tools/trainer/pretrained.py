"""Loads a pretrained text encoder, such as BERT or XLM-R, from the hub or a folder."""

from typing import Any, cast

from tokenizers import Tokenizer
from torch import nn

from . import TrainerError


def load_encoder(name: str) -> tuple[nn.Module, Tokenizer]:
    # Importing transformers takes seconds, and the other steps do without it.
    import transformers

    # Its report on the unused language-model head would look like a fault.
    logging: Any = transformers.logging
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        encoder: nn.Module = transformers.AutoModel.from_pretrained(name)
        tokenizer: Tokenizer = transformers.AutoTokenizer.from_pretrained(name).backend_tokenizer
    except (OSError, ValueError, AttributeError) as error:
        raise TrainerError(
            f'cannot load "{name}"; name a text encoder on huggingface.co, or its folder. '
            + str(error).split("\n")[0]
        ) from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return encoder.float(), tokenizer


def word_embeddings(encoder: nn.Module) -> nn.Module:
    table: nn.Module = cast(Any, encoder).get_input_embeddings()
    return table
