"""The properties. Each is a function of an account's timeline, which yields what broke it and the proof."""
