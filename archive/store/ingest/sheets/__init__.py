"""The catalogue as spreadsheets: ours, and those that an office already keeps."""
