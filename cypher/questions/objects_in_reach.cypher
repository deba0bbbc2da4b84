UNWIND $squares AS square
MATCH (o:Object {scene: $scene, grid_square: square})
WHERE abs(o.x - $x) <= $radius + (o.size_x + o.size_y) / 2 AND abs(o.y - $y) <= $radius + (o.size_x + o.size_y) / 2
RETURN properties(o) AS thing
