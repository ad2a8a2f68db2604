"""What users say to an operation: times, points, contacts and steps."""
