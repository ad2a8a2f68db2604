"""Operations that make a version from a file."""
