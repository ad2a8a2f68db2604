"""What the keys do to a piece. Each action is a function that takes the screen first.

The action table names one as `do('steps.add')`, by its module here and its own name.
"""
