"""Files of markers, which hold named points in time and no skeleton."""
