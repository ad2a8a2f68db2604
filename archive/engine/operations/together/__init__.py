"""The forms of the operations that work on an ensemble, and keep its dancers together."""
