// Which of these $categories have not been seen inside?
MATCH (o:Object {scene: $scene})
WHERE o.category IN $categories AND o.seen_inside IS NULL AND NOT EXISTS { MATCH (o)<-[:INSIDE]-() }
RETURN o.category AS category, o.id AS id ORDER BY id
