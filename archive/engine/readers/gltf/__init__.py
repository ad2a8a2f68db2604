"""glTF 2.0, as JSON with buffers beside it or as one binary GLB file."""
