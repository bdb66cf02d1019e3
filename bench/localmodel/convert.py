"""Convert a SmolLM2 checkpoint to a GGUF file, without torch.

Usage: convert.py CHECKPOINT_DIR {Q8_0,BF16} OUT.gguf
"""

import argparse
import json
from pathlib import Path
from typing import Any, TypeAlias

import gguf
import numpy as np
import safetensors
from numpy.typing import NDArray

Weights: TypeAlias = NDArray[np.float32]


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def add_architecture(out: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    out.add_vocab_size(config["vocab_size"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_block_count(config["num_hidden_layers"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])


def add_tokenizer(out: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = read_json(checkpoint / "tokenizer.json")
    settings = read_json(checkpoint / "tokenizer_config.json")
    ids: dict[str, int] = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.__getitem__)
    special = {t["content"] for t in tokenizer["added_tokens"] if t["special"]}

    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(
        [gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens]
    )
    out.add_token_merges(tokenizer["model"]["merges"])
    out.add_bos_token_id(ids[settings["bos_token"]])
    out.add_eos_token_id(ids[settings["eos_token"]])
    out.add_unk_token_id(ids[settings["unk_token"]])
    out.add_pad_token_id(ids[settings["pad_token"]])
    # The chat template writes the opening token itself.
    out.add_add_bos_token(False)
    out.add_chat_template(settings["chat_template"])


def widen(tensor: dict[str, Any]) -> Weights:
    """Read bfloat16, which numpy lacks: it is the top half of a float32."""
    if tensor["dtype"] != "BF16":
        raise SystemExit(f"the checkpoint holds {tensor['dtype']} weights; only BF16 is read")
    bits = np.frombuffer(tensor["data"], dtype="<u2").astype(np.uint32) << 16
    return bits.view(np.float32).reshape(tensor["shape"])


def interleave(weights: Weights, heads: int) -> Weights:
    """Reorder each head's rows for llama.cpp's rotary embedding.

    Transformers rotates row i with row i + half; llama.cpp rotates neighbours.
    """
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_tensors(out: gguf.GGUFWriter, checkpoint: Path, config: dict[str, Any], form: str) -> None:
    out.add_file_type(gguf.LlamaFileType[f"MOSTLY_{form}"])
    out.add_quantization_version(gguf.GGML_QUANT_VERSION)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = dict(safetensors.deserialize((checkpoint / "model.safetensors").read_bytes()))
    for source in sorted(tensors):
        name = names.get_name(source, try_suffixes=[".weight"])
        if name is None:
            raise SystemExit(f"{source} is not a tensor of the llama architecture")
        weights = widen(tensors[source])
        if source.endswith("q_proj.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        elif source.endswith("k_proj.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        # llama.cpp needs the norms, which are the only vectors, in full precision.
        kind = gguf.GGMLQuantizationType["F32" if weights.ndim == 1 else form]
        out.add_tensor(name, gguf.quantize(weights, kind), raw_dtype=kind)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("form", choices=["Q8_0", "BF16"])
    parser.add_argument("out", type=Path)
    args = parser.parse_args()

    config = read_json(args.checkpoint / "config.json")
    partial = args.out.with_suffix(".partial")
    out = gguf.GGUFWriter(partial, "llama")
    add_architecture(out, config)
    add_tokenizer(out, args.checkpoint)
    add_tensors(out, args.checkpoint, config, args.form)
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()
    partial.replace(args.out)


if __name__ == "__main__":
    main()
