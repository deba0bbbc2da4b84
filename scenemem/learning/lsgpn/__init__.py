"""The local scene graph prediction network of section 1 of the paper."""
