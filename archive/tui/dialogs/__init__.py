"""Small screens that ask one thing, or tell one."""
