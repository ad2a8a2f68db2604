"""What a correction wishes for, one module a wish. Each scale is a miss that just matters."""
