kind: llm
model: llama-3.1-8b/
phase: train
prompt: {batch: 24, length: 8192}
recompute: true
