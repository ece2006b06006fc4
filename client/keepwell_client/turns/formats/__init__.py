"""Where each provider's messages keep text, reasoning, tool calls and results. Each edits a copy of the history."""
