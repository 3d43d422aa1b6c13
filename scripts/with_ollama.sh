#!/bin/sh
# Runs a command while an Ollama of its own serves a model on a free loopback port, whose URL is in LLM_URL.
# The model is named LLM_NAME, or after its file. It must take ChatML, as SmolLM2 does.
#
#     scripts/with_ollama.sh OLLAMA MODEL.gguf COMMAND...
set -eu

program=$1 model=$2
shift 2
folder=$(mktemp -d)
HOME=$folder OLLAMA_MODELS=$folder/models OLLAMA_HOST=127.0.0.1:0 OLLAMA_NO_CLOUD=1 OLLAMA_CONTEXT_LENGTH=2048 \
    OLLAMA_KEEP_ALIVE=-1 "$program" serve >"$folder/log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || true; rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM

until address=$(grep -so 'Listening on 127[0-9.:]*' "$folder/log"); do
    if ! kill -0 "$server" 2>/dev/null; then
        cat "$folder/log" >&2
        echo "BLOCKED: Ollama stopped before it was ready." >&2
        exit 2
    fi
    sleep 1
done
cat >"$folder/Modelfile" <<END
FROM $model
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
END
export LLM_URL="http://${address##* }"
OLLAMA_HOST=$LLM_URL "$program" create "${LLM_NAME:-$(basename "$model" .gguf)}" --file "$folder/Modelfile" 2>"$folder/created" ||
    { cat "$folder/created" >&2; exit 2; }
"$@"
