"""A prop as a rigid body: what touches it, the laws that it obeys, and the load that it is."""
