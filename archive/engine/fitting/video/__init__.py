"""From one fixed camera's landmarks to a dancer on a level floor."""
