// What has its centre within $radius of $x, $y on the floor plan, and between the heights $low and $high?
MATCH (o:Object {scene: $scene})
WHERE (o.x - $x) ^ 2 + (o.y - $y) ^ 2 <= $radius ^ 2 AND o.z >= $low AND o.z <= $high
RETURN o.category AS category, o.id AS id ORDER BY id
