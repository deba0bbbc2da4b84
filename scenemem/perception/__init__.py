"""From images to masks, and from masks to 3D points."""
