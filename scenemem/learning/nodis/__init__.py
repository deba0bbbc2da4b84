"""NODIS (Cong et al., ECCV 2020): a scene graph from one colour image, by neural ODEs."""
