"""Operations that change the body's pose, or what it carries."""
