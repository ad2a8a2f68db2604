"""What all kinds of entry share: their fields, their events, and how they are found."""
