"""The evidence from which `roles` finds a body among the joints of a rig."""
