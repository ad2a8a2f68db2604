"""Operations that cut, join and retime takes."""
