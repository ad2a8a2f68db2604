"""Motion to a scene, and a scene to something that can be seen."""
