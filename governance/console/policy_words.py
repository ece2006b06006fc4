"""The policy's fields as the console names and explains them. One that is not here is shown as its schema has it."""

SECTIONS: dict[str, dict[str, tuple[str, str]]] = {
    "Switches": {
        "memory": ("Runs may use memory", "Off, no run reads, writes or learns. Nothing is deleted."),
        "default_memory": ("Memory starts on", "For a person who has not chosen."),
        "default_learning": ("Learning starts on", "For a person who has not chosen."),
        "time_zone": ("Time zone", "For a person who has not set one. An IANA name, such as Europe/Lisbon."),
    },
    "Learning": {
        "learning": ("Mode", "Shadow only makes candidates. Automatic also activates what passes every check."),
        "keep_conversations": (
            "Keep what people write",
            "In the mode automatic, each message also becomes an episode.",
        ),
        "keep_replies": ("Keep the assistant's replies", "A language model is then also shown what a message answers."),
        "builtin_activates": ("The built-in proposer may activate", "Off, all that it finds waits for review."),
        "corrections": (
            "Changes of mind",
            "Automatic ends a learned memory at once. What a person stated always waits.",
        ),
        "review_topics": ("Topics that always need review", "One a line, such as health."),
        "model_calls_per_day": ("Model calls a day", "Once they are spent, learning waits for the next day in UTC."),
        "source_days": ("Days to keep a source", "What a person said is kept this long, so learning can be retried."),
        "candidate_days": ("Days that a candidate waits", "If nobody has decided by then, it expires."),
    },
    "Upkeep": {
        "merging": (
            "Merging",
            "Equal merges texts that are the same. Propose also asks about similar ones.",
        ),
        "summary_episodes": ("Episodes before a summary", "It needs a model and automatic learning. Empty: never."),
        "fade_days": ("Days unused before a memory fades", "A faded memory can be brought back. Empty: never."),
        "max_memories": ("Most active memories in an account", "Past this, the longest unused fade. Empty: no limit."),
        "delete_days": ("Days before a faded or expired memory is deleted", "That cannot be undone. Empty: never."),
        "max_age_days": (
            "Days before a memory is deleted, used or not",
            "From when it was said or first stored. It also takes pinned ones and those stored already, and cannot be "
            "undone. A summary outlasts its episodes unless it has a limit too. Empty: never.",
        ),
        "vectors": ("Vectors", "Encrypted ones are shredded with their text. Masked ones stay in older backups."),
    },
    "Runs": {
        "research_kinds": ("What a research run may see", ""),
        "direct_kinds": ("What a direct run may see", ""),
        "context_budget": ("Characters in a context", "Unless the request names a budget."),
        "max_context_budget": ("Most characters in a context", "A larger budget is cut to this."),
        "context_fill": ("Fill the room that is left", "With the next best memories, but never with sensitive ones."),
        "profile_preferences": ("Preferences in every context", "The most that it carries whatever the query."),
        "search_results": ("Results for a query", "The most that a query adds to a context, or a tool returns."),
        "min_score": ("Lowest score for a result", "From 0 to 1. A weaker match is left out of contexts and tools."),
        "tool_writes": ("A model's write needs", "Choose intent for agents that read untrusted text."),
        "quoted_commits": ("Quoted commits in a run", "How many one run may make on the strength of a quote."),
        "run_seconds": ("Seconds that a run stays open", ""),
        "token_seconds": ("Seconds that a run's token is good", ""),
    },
    "The person's page": {
        "application_name": ("Application name", "What the page calls your application."),
        "application_url": ("Way back", "An address that starts with http:// or https://."),
        "self_erasure": ("People may erase everything themselves", ""),
        "mcp_links": ("Models may be given a link", "Through MCP, or to confirm a large forget. They could open it."),
        "portal_link_seconds": ("Seconds that a link is good", "How long it may wait to be opened."),
    },
}
WORDS = {name: words for fields in SECTIONS.values() for name, words in fields.items()}
SECTION_OF = {name: title for title, fields in SECTIONS.items() for name in fields}
