kind: llm
model: llama-3.1-8b/
phase: serve
prompt: {batch: 1, length: 2048}
generate: 2
