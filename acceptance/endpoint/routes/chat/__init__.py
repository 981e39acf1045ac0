"""The chat-completions API, as OpenAI defined it and as other hosts vary it."""
