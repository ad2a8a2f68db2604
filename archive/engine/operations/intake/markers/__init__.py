"""The part of `import` that fits a skeleton to a file of markers."""
