"""The kinds of account that the clients share: what they believe of each, and what they ask of it next."""
