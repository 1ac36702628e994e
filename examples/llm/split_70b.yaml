kind: llm
model: llama-3.1-70b/
prompt: {batch: 8, length: 256}
generate: 2
