MATCH (a:SceneMem {scene: $scene})-[r]->(b:SceneMem)
WHERE a.id IS NOT NULL AND b.scene = $scene AND r.family IS NOT NULL AND type(r) IN $own_types
RETURN a.id AS subject, toLower(type(r)) AS predicate, b.id AS object, r.confidence AS confidence
