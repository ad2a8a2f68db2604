"""What a dancer does with a ball. Each settles its motion first, and makes the body serve it."""
