// Which three things have the largest boxes?
MATCH (o:Object {scene: $scene}) WHERE o.x IS NOT NULL
RETURN o.category AS category, o.size_x * o.size_y * o.size_z AS volume ORDER BY volume DESC LIMIT 3
