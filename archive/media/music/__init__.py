"""The music that a sequence is danced to: its sound, its loudness and its beat."""
