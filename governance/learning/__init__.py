"""What an operator does about learning: count it, repeat it, and take it back."""
