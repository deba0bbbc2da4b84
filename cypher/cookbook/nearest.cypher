// Which $category has its centre nearest to the point $x, $y, $z?
MATCH (o:Object {scene: $scene, category: $category}) WHERE o.x IS NOT NULL
WITH o, sqrt((o.x - $x) ^ 2 + (o.y - $y) ^ 2 + (o.z - $z) ^ 2) AS metres
RETURN o.id AS id, metres ORDER BY metres LIMIT 1
