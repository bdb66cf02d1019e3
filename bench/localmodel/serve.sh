#!/usr/bin/env bash
# Serves SmolLM2-360M-Instruct on loopback with llama.cpp, in the
# foreground. The first run downloads the model (720 MB) and converts it.
#
#   JUDGEFIT_BENCH_WORK     folder for the model and a Python environment (bench/work)
#   JUDGEFIT_BENCH_PORT     port (8091); the base URL is http://127.0.0.1:PORT/v1
#   JUDGEFIT_BENCH_THREADS  threads (1); raise it only when that many cores are
#                           idle, as llama.cpp's threads spin waiting for each other
#   JUDGEFIT_BENCH_WEIGHTS  Q8_0 (the default) or BF16, which serves four calls at
#                           once faster where llama.cpp is built with AVX-512 BF16
#
# Arguments are passed on to llama-server. conda-forge's x86-64 build uses
# nothing newer than SSE3; one built for your processor is several times faster.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
work=${JUDGEFIT_BENCH_WORK:-$here/../work}
name=SmolLM2-360M-Instruct
weights=${JUDGEFIT_BENCH_WEIGHTS:-Q8_0}
threads=${JUDGEFIT_BENCH_THREADS:-1}
model=$work/$name-$weights.gguf
slots=4
slot_tokens=8192

if ! command -v llama-server >/dev/null; then
	echo "error: llama-server is not on the PATH" >&2
	echo "hint: conda install -c conda-forge llama.cpp, or brew install llama.cpp" >&2
	exit 1
fi

if [ ! -f "$model" ]; then
	python3 -m venv "$work/venv"
	"$work/venv/bin/pip" install --quiet -r "$here/requirements.txt"
	"$work/venv/bin/hf" download "HuggingFaceTB/$name" --local-dir "$work/$name" \
		config.json model.safetensors tokenizer.json tokenizer_config.json
	"$work/venv/bin/python" "$here/convert.py" "$work/$name" "$weights" "$model"
fi

# Builds that use MKL for long prompts would otherwise take every core.
export MKL_NUM_THREADS=$threads
exec llama-server --model "$model" --alias "$name" \
	--host 127.0.0.1 --port "${JUDGEFIT_BENCH_PORT:-8091}" \
	--threads "$threads" \
	--parallel "$slots" --ctx-size $((slots * slot_tokens)) --metrics "$@"
