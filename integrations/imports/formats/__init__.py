"""The formats of other products. A file is of the first that recognises it."""

from integrations.imports.formats import (
    chatgpt,
    claude_conversations,
    claude_memories,
    csv_rows,
    json_rows,
    letta,
    markdown,
    mcp,
    openmemory,
    text,
    zep,
)

FORMATS = {
    "chatgpt": chatgpt.FORMAT,
    "claude-conversations": claude_conversations.FORMAT,
    "claude-memories": claude_memories.FORMAT,
    "openmemory": openmemory.FORMAT,
    "zep": zep.FORMAT,
    "graphiti": zep.FORMAT,
    "mem0": json_rows.FORMAT,
    "jsonl": json_rows.FORMAT,
    "mcp": mcp.FORMAT,
    "letta": letta.FORMAT,
    "csv": csv_rows.FORMAT,
    "markdown": markdown.FORMAT,
    "text": text.FORMAT,
}
