"""What the console, the API and the commands share when they manage a namespace."""
