"""The archive itself: transactions, the catalogue, versions, search and audit."""
