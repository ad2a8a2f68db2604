"""One view model, the bundle, and each way to show or write it."""
