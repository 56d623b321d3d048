"""Page text to threads of turns."""
