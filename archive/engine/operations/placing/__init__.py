"""Operations that move a take over the floor."""
